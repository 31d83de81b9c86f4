/* What the files of the review command share. */
#ifndef MD_CLI_REVIEW_H
#define MD_CLI_REVIEW_H

#include "cli/command.h"
#include "pipeline/review/review.h"

typedef struct cli_review_options {
    bool lists, lists_all, checks;
    md_strs accept, reject, reopen;
    md_str rule, decisions, html, comment, reviewer;
} cli_review_options;

/* A metadef file under review. */
typedef struct cli_reviewed {
    const char *path;
    md_str name; /* Within its migration. Empty for a file on its own. */
} cli_reviewed;

typedef MD_VEC(cli_reviewed) cli_reviewed_files;

/* One question, by the rewrite of it that has the largest error. */
typedef struct cli_review_card {
    cli_reviewed file;
    const md_rewrite *rewrite; /* Needs an id, a rule, a reason and evidence. */
    md_str comment;            /* Empty for the one in the file. */
    size_t number, total, place_count, model_count;
} cli_review_card;

MD_MUST_USE md_status cli_review_print_card(cli_call *call, md_arena *scratch,
                                            const cli_review_card *card);
/* Says what was decided, and what came of it. */
void cli_review_report(cli_call *call, cli_reviewed file, const md_review_outcome *outcome);
/* The decisions that the arguments give. Those for --rule are taken from `journal`. */
MD_MUST_USE md_status cli_review_gather(cli_call *call, md_arena *arena, const md_journal *journal,
                                        md_journal *out_decisions);
/* The rewrites that --rule matches, or all without it. */
MD_MUST_USE md_status cli_review_select(cli_call *call, md_arena *arena, const md_journal *journal,
                                        md_journal *out_selected);

/* Answers --list, --json and --check. */
MD_MUST_USE md_status cli_review_show(cli_call *call, const cli_reviewed_files *files);
/* Asks about each pending rewrite, and saves each answer as it is given. */
MD_MUST_USE md_status cli_review_ask(cli_call *call, const cli_reviewed_files *files,
                                     md_str reviewer);

/* The metadef files of the migration in `folder`. */
MD_MUST_USE md_status cli_review_list_migration(cli_call *call, md_str folder,
                                                cli_reviewed_files *out_files);
/* Applies each decision of the arguments to every model that has its rewrite. */
MD_MUST_USE md_status cli_review_decide_all(cli_call *call, const cli_reviewed_files *files,
                                            md_str reviewer);

#endif
