/* The geometry of a window that slides over the spatial axes: those after batch and channels. */
#ifndef MD_IR_OPS_CONVOLUTION_WINDOW_H
#define MD_IR_OPS_CONVOLUTION_WINDOW_H

#include "ir/eval.h"
#include "ir/infer.h"

/* Tap t of the window at position p lies at p * stride + t * dilation - pad_before. */
typedef struct md_window_axis {
    int64_t kernel, stride, dilation;
    int64_t pad_before, pad_after;
    int64_t image;     /* The size of what it slides over. */
    int64_t positions; /* How many places it stops at. */
} md_window_axis;

/* How many taps of a window that starts at `start` lie before `limit`. */
static inline int64_t md_window_taps_before(const md_window_axis *axis, int64_t start,
                                            int64_t limit) {
    int64_t count = limit > start ? (limit - start + axis->dilation - 1) / axis->dilation : 0;
    return count < axis->kernel ? count : axis->kernel;
}

typedef struct md_window {
    int rank;
    md_window_axis axes[MD_MAX_RANK];
    size_t image_count, position_count; /* Over all the axes. */
} md_window;

typedef enum md_window_kind {
    MD_WINDOW_FORWARD,    /* It slides over the input. */
    MD_WINDOW_TRANSPOSED, /* It slides over the output. */
} md_window_kind;

/* The output's shape, with the input's channels. `weights` is NULL for a pool. */
MD_MUST_USE md_status md_infer_window(md_infer *infer, md_window_kind kind, const md_type *weights,
                                      md_shape *out_shape);

/* The window between an input and an output that md_infer_window has sized. */
MD_MUST_USE md_status md_window_init(md_window *window, const md_view *view, md_window_kind kind,
                                     const md_tensor *x, const md_tensor *weights,
                                     const md_tensor *y);

/* Where each of `tap_count` taps lies in the image, at `count` positions from `first`: a row of
 * `count` offsets for each tap, with -1 in the padding. */
void md_window_offsets(const md_window *window, size_t tap_count, size_t first, size_t count,
                       int64_t *offsets);

#endif
