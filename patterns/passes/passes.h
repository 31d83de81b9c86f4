/* The passes that passes.c lists. */
#ifndef MD_PATTERNS_PASSES_PASSES_H
#define MD_PATTERNS_PASSES_PASSES_H

#include "patterns/pass.h"

md_status md_pass_lower_while(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_tflite_composite(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_tflite_if(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_case(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_grow_list(md_patch *patch, md_pass_memory *memory);
md_status md_pass_gather_row(md_patch *patch, md_pass_memory *memory);
md_status md_pass_drop_unread(md_patch *patch, md_pass_memory *memory);
md_status md_pass_drop_unread_parts(md_patch *patch, md_pass_memory *memory);
md_status md_pass_flatten_concat(md_patch *patch, md_pass_memory *memory);
md_status md_pass_join_reshapes(md_patch *patch, md_pass_memory *memory);
md_status md_pass_drop_expand(md_patch *patch, md_pass_memory *memory);
md_status md_pass_move_transposes(md_patch *patch, md_pass_memory *memory);
md_status md_pass_split_slices(md_patch *patch, md_pass_memory *memory);
md_status md_pass_store_constant(md_patch *patch, md_pass_memory *memory);
md_status md_pass_fold_sizes(md_patch *patch, md_pass_memory *memory);
md_status md_pass_fold_constants(md_patch *patch, md_pass_memory *memory);
md_status md_pass_merge_twins(md_patch *patch, md_pass_memory *memory);
md_status md_pass_reuse_sizes(md_patch *patch, md_pass_memory *memory);
md_status md_pass_choose_branch(md_patch *patch, md_pass_memory *memory);
md_status md_pass_unwrap_loop(md_patch *patch, md_pass_memory *memory);
md_status md_pass_inline_function(md_patch *patch, md_pass_memory *memory);
md_status md_pass_share_weights(md_patch *patch, md_pass_memory *memory);
md_status md_pass_tflite_quantized(md_patch *patch, md_pass_memory *memory);
extern const char md_broadcasting_operators[];
extern const char md_reshaping_operators[];
extern const char md_tflite_quantized_roots[];

/* For a pass whose memory is one table. */
MD_MUST_USE md_status md_pass_table(md_pass_memory *memory, md_word_map **out_table);
/* Whether a tensor is too large to be compared in passing. */
bool md_tensor_is_weight(const md_tensor *tensor);

#endif
