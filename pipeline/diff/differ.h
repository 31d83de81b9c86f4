/* What the parts of a comparison share. */
#ifndef MD_PIPELINE_DIFF_DIFFER_H
#define MD_PIPELINE_DIFF_DIFFER_H

#include "pipeline/diff/diff.h"
#include "pipeline/diff/match.h"

typedef struct md_differ {
    md_arena *arena;
    md_diff_side sides[2];
    md_diff *diff;
    md_word_map reported_weights; /* Many nodes may read one. */
} md_differ;

MD_MUST_USE md_status md_differ_report(md_differ *differ, md_change change);

/* Reports what differs between two graphs, and within their nodes. */
MD_MUST_USE md_status md_differ_compare_graphs(md_differ *differ, const md_graph *const graphs[2]);
/* The same for the nodes alone, once they are matched. */
MD_MUST_USE md_status md_differ_compare_nodes(md_differ *differ, const md_graph *const graphs[2]);

/* These fill in the values of `change`, and report it, if the two differ. */
MD_MUST_USE md_status md_differ_compare_reads(md_differ *differ, md_value_pair pair,
                                              md_change change);
MD_MUST_USE md_status md_differ_compare_tensors(md_differ *differ,
                                                const md_tensor *const tensors[2],
                                                md_change change); /* Either may be NULL. */
/* `views` give the defaults, and may be NULL. The change's field is each attribute's name. */
MD_MUST_USE md_status md_differ_compare_attrs(md_differ *differ, const md_attrs *const attrs[2],
                                              const md_view *const views[2], md_change change);

#endif
