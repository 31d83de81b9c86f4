/* A copy of an input as the inner loops want it: channels last, padded, and as floats or as pairs
 * of int16. A matrix counts as an image whose pixels are its rows. */
#ifndef MD_BACKENDS_CPU_DENSE_STAGING_H
#define MD_BACKENDS_CPU_DENSE_STAGING_H

#include "backends/cpu/dense/packing.h"

typedef struct md_staging {
    md_dtype dtype;
    bool has_channels_first; /* Of the source. */
    bool in_pairs;           /* Each group's channels are then padded to pairs. */
    size_t batch, groups, group_channels;
    size_t sizes[MD_CONV_AXES], before[MD_CONV_AXES], padded[MD_CONV_AXES];
} md_staging;

/* False if the source will do as it is. */
bool md_staging_is_needed(const md_staging *staging);
/* Sizes in the copy. */
size_t md_staging_group_words(const md_staging *staging);
size_t md_staging_words(const md_staging *staging);

/* `zero_point` is taken from bytes. */
void md_staging_run(const md_staging *staging, const md_cpu *cpu, const void *source,
                    int zero_point, float *target);

#endif
