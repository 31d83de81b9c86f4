/* Reads a command's arguments, and writes its help, from its tables of options. */
#ifndef MD_CLI_ARGUMENTS_H
#define MD_CLI_ARGUMENTS_H

#include "cli/command.h"

/* Fills in `call`. `arguments` follow the command's name, and end with NULL. */
MD_MUST_USE md_status cli_parse(const cli_command *command, char **arguments, cli_call *call);

bool cli_asks_for_help(char **arguments);
MD_MUST_USE md_status cli_print_help(const cli_command *command, cli_call *call);

#endif
