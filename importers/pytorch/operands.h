/* Which of an operator's arguments become a node's inputs, and at which positions.
 *
 * PyTorch accepts a number, a symbolic size or a tensor for the same argument. Where a row of the
 * table names an argument, it is an input at that position whichever it is, so that one rule
 * serves every case. Other tensors and symbolic sizes follow in order; the rest are attributes. */
#ifndef MD_IMPORTERS_PYTORCH_OPERANDS_H
#define MD_IMPORTERS_PYTORCH_OPERANDS_H

#include "base/map.h"

/* Fills `table` so that it gives an md_strs of argument names for an operator such as "aten.add".
 */
MD_MUST_USE md_status md_pytorch_operand_table(md_arena *arena, md_map *table);

#endif
