/* What the files of the review command share. */
#ifndef MD_CLI_REVIEW_H
#define MD_CLI_REVIEW_H

#include "cli/command.h"
#include "pipeline/review/review.h"

/* Says what was decided, and what came of it. */
void cli_review_report(cli_call *call, const md_review_outcome *outcome);

/* Asks about each pending rewrite, and saves each answer as it is given. */
MD_MUST_USE md_status cli_review_ask(cli_call *call, const char *path, md_str reviewer);

#endif
