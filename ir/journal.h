/* The record of every rewrite: what it did, why, at what risk, and what was decided. */
#ifndef MD_IR_JOURNAL_H
#define MD_IR_JOURNAL_H

#include "ir/attr.h"

typedef enum md_risk { MD_RISK_EXACT, MD_RISK_LOW, MD_RISK_HIGH, MD_RISK_COUNT } md_risk;

typedef enum md_verdict {
    MD_VERDICT_APPLIED,
    MD_VERDICT_PENDING,
    MD_VERDICT_ACCEPTED,
    MD_VERDICT_REJECTED,
    MD_VERDICT_COUNT,
} md_verdict;

typedef struct md_evidence {
    bool is_measured;
    double max_abs_error;
    double cosine;
    md_str note; /* Why there is none, or why it proves little. */
} md_evidence;

typedef struct md_rewrite {
    md_str id;   /* "gelu-7f3a09c2d41e": the rule's family, and a hash of that and the root's id. */
    md_str rule; /* "lift.gelu.erf" */
    md_risk risk;
    md_verdict verdict; /* `status`, in the YAML. */
    md_str reason;
    md_evidence evidence;
    md_strs replaced; /* The ids of the nodes that it took out, with its root last. */
    md_str was;       /* Those nodes as a term; for high risk only. */
    md_str reviewer, comment;
    md_str seal; /* A hash of the nodes that were accepted. */
    /* For a rejection: whether to list it even while another keeps it from matching. */
    bool stays_listed;
    uint32_t line;
} md_rewrite;

typedef MD_VEC(md_rewrite *) md_journal; /* In the order that they were made. */

const char *md_risk_name(md_risk risk);
const char *md_verdict_name(md_verdict verdict);
bool md_risk_parse(md_str name, md_risk *out_risk);
bool md_verdict_parse(md_str name, md_verdict *out_verdict);

size_t md_journal_count(const md_journal *journal, md_verdict verdict);

#endif
