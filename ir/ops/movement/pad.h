/* Where Pad reads, for the devices that work from tables. */
#ifndef MD_IR_OPS_MOVEMENT_PAD_H
#define MD_IR_OPS_MOVEMENT_PAD_H

#include "base/str.h"

typedef enum md_pad_mode {
    MD_PAD_CONSTANT,
    MD_PAD_REFLECT,
    MD_PAD_EDGE,
    MD_PAD_WRAP,
} md_pad_mode;

/* One axis: the part of the input that is kept, and where it lands in the output. */
typedef struct md_pad_axis {
    int64_t first, length, offset;
} md_pad_axis;

md_pad_mode md_pad_mode_of_name(md_str mode); /* By Pad's `mode`. */
/* Pads of less than zero cut first, so a border repeats only what is left. */
md_pad_axis md_pad_place(int64_t size, int64_t before, int64_t after);
/* The input's index for an index of the output, or -1 for the constant. */
int64_t md_pad_source(md_pad_axis axis, md_pad_mode mode, int64_t index);

#endif
