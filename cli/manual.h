/* The man page, which is made from the same tables as the help. */
#ifndef MD_CLI_MANUAL_H
#define MD_CLI_MANUAL_H

#include "cli/command.h"

void cli_print_manual(const cli_command *const *commands, size_t count);

#endif
