/* The image filters' windows, as sums of products of a column and a row. */
#ifndef MD_BACKENDS_FILTER_WEIGHTS_H
#define MD_BACKENDS_FILTER_WEIGHTS_H

#include "backends/task.h"

enum { MD_WIDEST_FILTER = 255 };

typedef enum md_border {
    MD_BORDER_CONSTANT,
    MD_BORDER_REFLECT,
    MD_BORDER_REPLICATE,
    MD_BORDER_VALID,
} md_border;

typedef struct md_filter_weights {
    int size;
    md_border border;
    int term_count; /* 2 for a Laplacian, and otherwise 1. */
    float down[2][MD_WIDEST_FILTER], across[2][MD_WIDEST_FILTER];
} md_filter_weights;

/* Whether it is a GaussianBlur, a Laplacian or a Sobel. Accepts NULL. */
bool md_task_is_filter(const md_task *task);
void md_filter_weights_of(const md_task *task, md_filter_weights *out_weights);

/* The index, along an axis of `length`, that tap `tap` reads for the output's `position`; or -1
 * where it reads zero. */
int64_t md_filter_source(const md_filter_weights *filter, int64_t length, int64_t position,
                         int tap);

#endif
