/* Seeded values for inputs, chosen by how the graph reads them, so that they are valid. */
#ifndef MD_IR_SAMPLE_H
#define MD_IR_SAMPLE_H

#include "base/map.h"
#include "base/random.h"
#include "ir/graph.h"
#include "ir/object.h"

typedef enum md_spread {
    MD_SPREAD_USUAL,    /* Standard normal floats; integers from 0 to 9. */
    MD_SPREAD_POSITIVE, /* Within most operators' domains: floats from 0.1 to 1; 0 and 1. */
    MD_SPREAD_WIDE,     /* Large numbers of either sign, with zeros among them. */
} md_spread;

/* What the dynamic sizes are set to. Each is settled when a sample first needs it. */
typedef struct md_sizing {
    int64_t batch, size; /* For one that is met on a first axis, and for any other. */
    int64_t step;        /* Added for each that was settled before, so that they differ. */
    /* 0, or which of them, from 1, is doubled: a total length is the sum of two others. */
    size_t doubled;
    size_t singled; /* 0, or the only one that gets `size`, as a signal's length. */
    /* For a value whose rank is not known. 0 means a matrix, and `size` for its last axis. */
    int rank;
    int64_t channels;
} md_sizing;

typedef struct md_settled_size {
    md_dim symbol;
    int64_t value;
} md_settled_size;

typedef struct md_range {
    double low, high; /* Both are included. */
} md_range;

/* Start with {arena, {seed}, sizing, spread}. */
typedef struct md_sampler {
    md_arena *arena;
    md_random random;
    md_sizing sizing;
    md_spread spread;
    size_t most_elements; /* Of one sample. A larger one is MD_ERR_LIMIT. 0 for no bound. */
    /* NULL, or the fixed sizes that must stay. Every other large one is then made small. */
    const md_word_map *rigid_sizes;
    MD_VEC(md_settled_size) settled;
    bool has_guessed_rank;
} md_sampler;

/* A tensor of the value's type, in `range` unless that is NULL. Where inference knows its elements,
 * they are those. A value that we cannot make up is MD_ERR_UNSUPPORTED. */
MD_MUST_USE md_status md_sample(md_sampler *sampler, const md_value *value, const md_range *range,
                                md_object *out_object);

/* The sizes settled so far, as "N=2, L=5". */
MD_MUST_USE md_status md_sampler_describe(const md_sampler *sampler, md_str *out_text);

#endif
