/* Shows near misses. */
#ifndef MD_CLI_EXPLAIN_H
#define MD_CLI_EXPLAIN_H

#include "cli/command.h"
#include "pipeline/convert.h"

/* Those that one condition of one rule stopped stand together, as a model's layers repeat them. */
MD_MUST_USE md_status cli_print_near_misses(cli_call *call, const md_near_misses *misses);

#endif
