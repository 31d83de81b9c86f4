/* A command of the program: one file that defines a cli_command, and one row in main.c. */
#ifndef MD_CLI_COMMAND_H
#define MD_CLI_COMMAND_H

#include "base/text.h"
#include "pipeline/options.h"
#include "pipeline/run_options.h"

#include <stddef.h>

/* One run of a command. */
typedef struct cli_call {
    md_arena *arena;  /* Ends after the command. */
    md_strs operands; /* NUL-terminated, and as many as the command allows. */
    void *options;    /* The command's own struct. */
    md_convert_options conversion;
    md_run_options placing;
    md_strs said; /* The warnings that cli_create_devices has given. */
    bool wants_json;
    bool answer_is_no; /* The command sets it, for exit status 3. */
    bool has_written;  /* The command sets it once its files stand, and only its report is left. */
    md_text line;      /* For print.c. */
} cli_call;

/* The tables of options that commands share. */
enum {
    CLI_JSON = 1,      /* --json */
    CLI_LOADS = 2,     /* md_load_options */
    CLI_REWRITES = 4,  /* md_rewrite_options */
    CLI_WRITES = 8,    /* md_write_options */
    CLI_VERIFIES = 16, /* md_verify_options */
    CLI_PLACES = 32,   /* md_placing_options */
};

typedef struct cli_command {
    const char *name;
    const char *usage;    /* What follows the name: "MODEL --inputs DIR -o DIR". */
    const char *summary;  /* One line, for the list of commands. */
    const char *details;  /* NULL, or lines for its own help. */
    const char *examples; /* Lines, each ending in a newline. */
    size_t least_operands, most_operands;
    unsigned shared_options;
    const md_option *options; /* NULL, or its own, with offsets into a struct of this size: */
    size_t options_size;
    const void *defaults; /* NULL, or that struct's first values. */
    /* An error gives exit status 1, or 2 for MD_ERR_USAGE. */
    md_status (*run)(cli_call *call);
} cli_command;

extern const cli_command cli_check;
extern const cli_command cli_compare;
extern const cli_command cli_convert;
extern const cli_command cli_devices;
extern const cli_command cli_diff;
extern const cli_command cli_inspect;
extern const cli_command cli_migrate;
extern const cli_command cli_run;
extern const cli_command cli_review;
extern const cli_command cli_revert;
extern const cli_command cli_ops;
extern const cli_command cli_plan;
extern const cli_command cli_rules;
extern const cli_command cli_shapes;
extern const cli_command cli_show;

#endif
