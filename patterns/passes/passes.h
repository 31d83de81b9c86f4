/* The passes that passes.c lists. */
#ifndef MD_PATTERNS_PASSES_PASSES_H
#define MD_PATTERNS_PASSES_PASSES_H

#include "patterns/pass.h"

md_status md_pass_lower_while(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_tflite_composite(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_tflite_if(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_case(md_patch *patch, md_pass_memory *memory);
md_status md_pass_lower_grow_list(md_patch *patch, md_pass_memory *memory);
md_status md_pass_drop_unread(md_patch *patch, md_pass_memory *memory);
md_status md_pass_store_constant(md_patch *patch, md_pass_memory *memory);
md_status md_pass_tflite_quantized(md_patch *patch, md_pass_memory *memory);
extern const char md_tflite_quantized_roots[];

#endif
