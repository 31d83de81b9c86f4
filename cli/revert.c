#include "pipeline/revert.h"

#include "cli/print.h"

typedef struct revert_options {
    md_str output;
    bool force;
} revert_options;

static const md_option options[] = {
    {"output", MD_OPTION_TEXT, offsetof(revert_options, output), "DIR",
     "the folder to write them to", .letter = 'o', .is_required = true},
    {"force", MD_OPTION_FLAG, offsetof(revert_options, force), NULL,
     "replace files that are there with other contents"},
    {0},
};

static md_status run(cli_call *call) {
    const revert_options *given = call->options;
    md_strs paths;
    MD_TRY(md_revert(call->arena, call->operands.items[0].data, given->output.data, given->force,
                     &paths));
    for (size_t i = 0; i < paths.count; i++)
        cli_note(call, "Wrote %s", paths.items[i].data);
    return MD_OK;
}

const cli_command cli_revert = {
    .name = "revert",
    .usage = "YAML -o DIR",
    .summary = "write a YAML's source files again, byte for byte",
    .details = "They come from the weights file, whatever rewrites and edits the YAML has had.\n",
    .examples = "mdconvert revert model.yaml -o original\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .options_size = sizeof(revert_options),
    .run = run,
};
