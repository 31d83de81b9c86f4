/* Winograd's transforms, with the channels across the lanes.
 *
 * Along an axis, a tile's inputs and the filter are evaluated at the first few of the points 0, 1,
 * -1, 2, -2, 1/2 and -1/2, and at infinity. Their products there give `points - kernel + 1`
 * outputs. */
#ifndef MD_BACKENDS_CPU_LOOPS_WINOGRAD_H
#define MD_BACKENDS_CPU_LOOPS_WINOGRAD_H

#include "backends/cpu/loops/product.h"

enum { MD_MOST_POINTS = 8, MD_MOST_TILE_OUTPUTS = 4, MD_WINOGRAD_FORMS = 6 };

/* Where a tile's results go. `sums` has a row for each pixel of its first line. */
typedef struct md_winograd_tile {
    md_sums sums;
    size_t line_stride, addend_line_stride;
    size_t height, width; /* Less than the form's at the image's edges. */
    size_t columns;
} md_winograd_tile;

typedef struct md_winograd_form {
    int kernel, points;
    bool is_square; /* Otherwise it works along the last axis alone. */
    /* There is one pixel for each point, with at least a vector of channels. Each point's channels
     * go `point_stride` after the last one's. */
    void (*transform_input)(const float *const *pixels, size_t channels, float *points,
                            size_t point_stride);
    /* False, with the tile partly written, if some sum is not finite. */
    bool (*transform_output)(const float *points, size_t point_stride,
                             const md_winograd_tile *tile);
} md_winograd_form;

typedef struct md_winograd_loops {
    md_winograd_form forms[MD_WINOGRAD_FORMS];
    /* Each tap and each point has `count` floats, in whole vectors. The taps lie together. */
    void (*transform_weights)(const md_winograd_form *form, const float *taps, size_t count,
                              float *points, size_t point_stride);
    /* Ends and stores sums that have no bias yet, for the tile's pixel at (y, x). */
    void (*store_pixel)(const md_winograd_tile *tile, size_t y, size_t x, const float *sums);
} md_winograd_loops;

MD_DECLARE_LOOPS(md_winograd_loops, md_winograd);

#endif
