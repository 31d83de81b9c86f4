/* The orders in which an array's elements may lie in memory. */
#ifndef MD_BACKENDS_LAYOUT_H
#define MD_BACKENDS_LAYOUT_H

#include "ir/tensor.h"

/* All but the first need a rank of 3 or more, with the channels on axis 1. */
typedef enum md_memory_layout {
    MD_ROW_MAJOR, /* For a picture, NCHW. */
    MD_NHWC,      /* The channels last. */
    /* [N, ceil(C/C0), ..., C0], with the device's C0. What fills the last block is the device's
     * own affair, and the planner neither writes nor relies on it. */
    MD_NC1HWC0,
} md_memory_layout;

/* Row-major is called NCHW at rank 4. */
const char *md_memory_layout_name(md_memory_layout layout, int rank);
bool md_memory_layout_of_name(md_str name, md_memory_layout *out_layout);

/* The distance in elements between neighbours along each axis. With MD_NC1HWC0, that of axis 1 is
 * between blocks of `block` channels. Gives the number of elements that are stored. */
size_t md_memory_strides(const md_tensor *tensor, md_memory_layout layout, int64_t block,
                         int64_t *out_strides);

#endif
