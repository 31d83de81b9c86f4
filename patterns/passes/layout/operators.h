/* Operators that can do their work with the axes in another order. */
#ifndef MD_PATTERNS_PASSES_LAYOUT_OPERATORS_H
#define MD_PATTERNS_PASSES_LAYOUT_OPERATORS_H

#include "ir/builder.h"
#include "patterns/passes/layout/permutation.h"

/* How a node gives the same bits from permuted operands. */
typedef struct md_relayout {
    const md_view *view;
    const struct md_layout_operator *row; /* NULL if it cannot. */
    bool permutes_outputs;                /* If not, they come out as they were. */
} md_relayout;

MD_MUST_USE md_status md_relayout_of(md_node *node, const md_permutation *permutation,
                                     md_relayout *out_relayout);
bool md_relayout_is_elementwise(const md_relayout *relayout);
/* Whether an input is data, which is to be permuted, and not a parameter such as the pads. */
bool md_relayout_permutes_input(const md_relayout *relayout, size_t index);
/* Makes the node anew, under the same id: a patch must set `keeps_ids`, and orphan the old node.
 * `inputs` stand as in the view, with the data permuted. */
MD_MUST_USE md_status md_relayout_build(const md_relayout *relayout,
                                        const md_permutation *permutation, md_builder *builder,
                                        md_value *const *inputs, md_value **out_outputs);

#endif
