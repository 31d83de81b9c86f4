/* Which of an operator's arguments become a node's inputs, and at which positions.
 *
 * PyTorch accepts a number, a symbolic size or a tensor for the same argument. Where a row of the
 * table names an argument, it is an input at that position whichever it is, so that one rule
 * serves every case. Other tensors and symbolic sizes follow in order; the rest are attributes. */
#ifndef MD_IMPORTERS_PYTORCH_OPERANDS_H
#define MD_IMPORTERS_PYTORCH_OPERANDS_H

#include "base/map.h"

typedef struct md_pytorch_operands {
    md_strs names;
    /* Whether the result's type comes from promotion or from a default of the exporting process.
     * The node then gets it as the attribute `dtype`, so that no rule has to work it out. */
    bool states_dtype;
} md_pytorch_operands;

/* Fills `table` with md_pytorch_operands, by operator: "aten.add". */
MD_MUST_USE md_status md_pytorch_operand_table(md_arena *arena, md_map *table);

#endif
