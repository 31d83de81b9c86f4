/* Finds the command, runs it, and turns its outcome into an exit status. */
#include "base/file.h"
#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/manual.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <stdio.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_WRONG_USAGE, EXIT_ANSWER_IS_NO };

/* In the order of the help. The first is also what runs when no command is named. */
static const cli_command *const commands[] = {
    &cli_convert, &cli_review,  &cli_revert, &cli_migrate, &cli_inspect,
    &cli_run,     &cli_plan,    &cli_show,   &cli_shapes,  &cli_check,
    &cli_diff,    &cli_compare, &cli_ops,    &cli_rules,   &cli_devices,
};

static const cli_command *find_command(const char *name) {
    for (size_t i = 0; name && i < MD_COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static void print_overview(FILE *stream) {
    fputs("mdconvert reads an exported model, recovers what its author meant, and writes that as\n"
          "YAML to review or as ONNX. Every rewrite is recorded, and can be undone.\n\n"
          "Usage: mdconvert MODEL -o OUT [OPTION...]\n"
          "       mdconvert COMMAND ...\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < MD_COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  mdconvert model.onnx -o model.yaml\n"
          "  mdconvert model.yaml -o slim.onnx\n\n"
          "`mdconvert COMMAND --help` gives a command's options and examples, and\n"
          "`mdconvert --version` the version.\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage, 3 done and the answer is no.\n",
          stream);
}

/* A first word that is neither a command nor a file may be a command that was mistyped. */
static md_status check_spelling(const char *word) {
    if (word[0] == '-' || strpbrk(word, "./") || md_file_kind_of(word) != MD_FILE_ABSENT)
        return MD_OK;
    md_suggestion suggestion = {.typed = md_str_of(word)};
    for (size_t i = 0; i < MD_COUNT_OF(commands); i++)
        md_suggestion_offer(&suggestion, md_str_of(commands[i]->name));
    return suggestion.best.size ? md_suggestion_error(&suggestion, MD_ERR_USAGE, "command") : MD_OK;
}

static md_status dispatch(char **arguments, cli_call *call, const cli_command **out_command) {
    if (strcmp(arguments[0], "--version") == 0) {
        cli_print(call, "mdconvert " MD_VERSION);
        return MD_OK;
    }
    if (strcmp(arguments[0], "--man-page") == 0) {
        cli_print_manual(commands, MD_COUNT_OF(commands));
        return MD_OK;
    }
    if (md_str_is(md_str_of(arguments[0]), "help") || md_str_is(md_str_of(arguments[0]), "-h") ||
        md_str_is(md_str_of(arguments[0]), "--help")) {
        if (find_command(arguments[1]))
            return cli_print_help(find_command(arguments[1]), call);
        print_overview(stdout);
        return MD_OK;
    }
    const cli_command *command = find_command(arguments[0]);
    if (command)
        arguments++;
    else
        MD_TRY(check_spelling(arguments[0]));
    *out_command = command = command ? command : commands[0];
    if (cli_asks_for_help(arguments))
        return cli_print_help(command, call);
    MD_TRY(cli_parse(command, arguments, call));
    return command->run(call);
}

static int report(cli_call *call, const cli_command *command, md_status status) {
    bool is_usage = md_status_code(status) == MD_ERR_USAGE;
    if (md_status_code(status) == MD_ERR_MEMORY)
        fputs("mdconvert: out of memory\n", stderr);
    else
        cli_note(call, "mdconvert: %s", md_status_message(status));
    if (is_usage)
        cli_note(call, "See `mdconvert %s%s--help`.", command ? command->name : "",
                 command ? " " : "");
    md_status_free(status);
    return is_usage ? EXIT_WRONG_USAGE : EXIT_FAILED;
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_WRONG_USAGE;
    }
    cli_handle_signals();

    md_arena arena;
    md_arena_init(&arena, md_system_allocator());
    cli_progress progress;
    cli_progress_start(&progress, &arena);
    cli_call call = {.arena = &arena};
    md_text_init(&call.line, arena.allocator);

    const cli_command *command = NULL;
    md_status status = dispatch(arguments + 1, &call, &command);
    if (!status)
        status = cli_finish_printing(&call);
    int exit_status = call.answer_is_no ? EXIT_ANSWER_IS_NO : EXIT_DONE;
    /* A failure says that no file has changed. */
    if (call.has_written && md_status_code(status) == MD_ERR_MEMORY) {
        fputs("mdconvert: done, but out of memory for the report\n", stderr);
        md_status_free(status);
    } else if (status) {
        exit_status = report(&call, command, status);
    }

    md_text_deinit(&call.line);
    md_arena_deinit(&arena);
    return exit_status;
}
