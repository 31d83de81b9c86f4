#include "pipeline/show.h"

#include "cli/print.h"

typedef struct show_options {
    bool is_for_git;
} show_options;

static const md_option options[] = {
    {"textconv", MD_OPTION_FLAG, offsetof(show_options, is_for_git), NULL,
     "for git: where the file is no model, show its hash and do not fail"},
    {0},
};

/* Git gives up the whole diff or log if its textconv fails on one version of one file. */
static md_status show_unread(cli_call *call, const char *path, md_status cause, md_str *out_text) {
    if (md_status_code(cause) == MD_ERR_MEMORY || md_status_code(cause) == MD_ERR_USAGE)
        return cause;
    cli_note(call, "warning: only a hash is shown: %s", md_status_message(cause));
    md_status_free(cause);
    return md_show_bytes(call->arena, path, out_text);
}

static md_status run(cli_call *call) {
    const char *path = call->operands.items[0].data;
    md_str text;
    md_status status = md_show_model(call->arena, path, &call->conversion, &text);
    if (status && ((const show_options *)call->options)->is_for_git)
        status = show_unread(call, path, status, &text);
    MD_TRY(status);
    while (text.size) {
        md_str line = md_str_cut(&text, '\n');
        cli_print(call, "%.*s", MD_STR_ARG(line));
    }
    return MD_OK;
}

const cli_command cli_show = {
    .name = "show",
    .usage = "MODEL",
    .summary = "print a model's graph as YAML, as it stands, and write no file",
    .details = "Large tensors are shown by their hashes. It serves as git's textconv for models.\n",
    .examples = "mdconvert show model.onnx\n"
                "git config diff.model.textconv 'mdconvert show --textconv'\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_LOADS,
    .options = options,
    .options_size = sizeof(show_options),
    .run = run,
};
