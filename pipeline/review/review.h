/* Reviewing a metadef file: listing its rewrites, and deciding on them. See docs/reviewing.md. */
#ifndef MD_PIPELINE_REVIEW_REVIEW_H
#define MD_PIPELINE_REVIEW_REVIEW_H

#include "importers/metadef/metadef.h"

/* A file as it stood when it was opened. */
typedef struct md_review {
    md_metadef_file file;
    md_journal journal;
    md_journal edited;    /* Accepted, and their nodes have changed since. */
    md_journal unapplied; /* Marked as rejected by hand, and still in the graph. */
} md_review;

/* Needs no weights. The result lives in `arena`; `path` is borrowed. */
MD_MUST_USE md_status md_review_open(md_arena *arena, const char *path, md_review *out_review);
/* Whether nothing is pending, edited or unapplied. */
bool md_review_is_settled(const md_review *review);

/* The same rule for the same reason, which is one question. Each has the largest error first, and
 * so has the list of them; a rewrite with no evidence comes before all. */
typedef MD_VEC(md_journal) md_review_groups;
MD_MUST_USE md_status md_review_group(md_arena *arena, const md_journal *rewrites,
                                      md_review_groups *out_groups);

/* A decision is a rewrite with an id and a verdict, and perhaps a reviewer and a comment. Where it
 * has a reason, an acceptance holds only for that reason, and for evidence close to its own.
 * This reads those of a metadef file, or of a file of saved decisions in YAML or JSON. */
MD_MUST_USE md_status md_decisions_read(md_arena *arena, const char *path,
                                        md_journal *out_decisions);

typedef struct md_review_request {
    md_journal decisions;
    md_str reviewer;          /* For the decisions that name none. */
    bool allows_unknown_ids;  /* Otherwise one is an error, with a suggestion. */
    bool keeps_others_choice; /* Whether to leave what another reviewer has decided. */
} md_review_request;

typedef struct md_review_outcome {
    md_journal decided; /* As they now stand. */
    md_journal undone;  /* Gone, since they were built on what was rejected. */
    md_journal made;    /* New in the file. */
    md_strs notes;      /* What else the reviewer should know. */
    size_t pending_count;
} md_review_outcome;

/* Locks the file, reads it afresh, and applies all the decisions or none. They are on the disk
 * when it returns. Only a rejection, or the reversal of one, needs the weights. */
MD_MUST_USE md_status md_review_decide(md_arena *arena, const char *path,
                                       const md_review_request *request,
                                       md_review_outcome *out_outcome);

/* $MDCONVERT_REVIEWER, or else the user's login name. */
MD_MUST_USE md_status md_review_default_reviewer(md_arena *arena, md_str *out_name);

#endif
