/* Attention as the CPU sees it, whichever operator asked for it. */
#ifndef MD_BACKENDS_CPU_ATTENTION_H
#define MD_BACKENDS_CPU_ATTENTION_H

#include "backends/cpu/copy.h"
#include "backends/cpu/floats.h"
#include "backends/cpu/loops/attention.h"

enum { MD_MOST_HEAD_AXES = 6 };

typedef enum md_attention_part {
    MD_QUERY,
    MD_KEY,
    MD_VALUE,
    MD_BIAS,
    MD_MASK,
    MD_ATTENDED,
    MD_ATTENTION_PARTS,
} md_attention_part;

/* A matrix for each head. A row is a position, and the strides count elements. */
typedef struct md_head_matrices {
    int place; /* Among the step's inputs, or its outputs if `is_output`; -1 if there is none. */
    bool is_output;
    size_t row, column;
    size_t heads[MD_MOST_HEAD_AXES];
} md_head_matrices;

typedef struct md_attention {
    /* The axes before the matrices. Keys and values have a stride of 0 along the last, which counts
     * the queries' heads that share them. */
    int rank;
    size_t sizes[MD_MOST_HEAD_AXES];
    size_t queries, keys, depth, value_depth;
    md_head_matrices parts[MD_ATTENTION_PARTS];
    md_scoring scoring; /* Without what says where a block lies. */
    int fill_place;     /* -1 for minus infinity. */
    bool is_causal;
    size_t past_keys; /* That a causal query sees besides those up to its own. */
} md_attention;

/* Reads nn.Attention or onnx.Attention, or declines. */
MD_MUST_USE md_status md_attention_read(const md_step *step, md_attention *out_attention);
/* For `gather`: takes the transposes that split the heads, which cost nothing here. */
MD_MUST_USE md_status md_attention_gather(md_step *step);
/* The copies that join the past keys and values with the new, into the outputs. */
MD_MUST_USE md_status md_attention_join_past(const md_step *step, md_copies *copies);

#endif
