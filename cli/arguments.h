/* Reads a command's arguments, and writes its help, from its tables of options. */
#ifndef MD_CLI_ARGUMENTS_H
#define MD_CLI_ARGUMENTS_H

#include "cli/command.h"

/* A table that commands share, for the part of a cli_call at `offset`. */
typedef struct cli_shared_options {
    unsigned bit;
    const char *title; /* NULL for those that the help lists among the command's own. */
    const md_option *table;
    size_t offset;
} cli_shared_options;

extern const cli_shared_options cli_shared_tables[]; /* It ends with a row that has no table. */

/* Fills in `call`. `arguments` follow the command's name, and end with NULL. */
MD_MUST_USE md_status cli_parse(const cli_command *command, char **arguments, cli_call *call);

bool cli_asks_for_help(char **arguments);
MD_MUST_USE md_status cli_print_help(const cli_command *command, cli_call *call);

#endif
