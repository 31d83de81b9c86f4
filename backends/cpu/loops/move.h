/* Moving elements of 1, 2, 4, 8 or 16 bytes, whatever they mean. */
#ifndef MD_BACKENDS_CPU_LOOPS_MOVE_H
#define MD_BACKENDS_CPU_LOOPS_MOVE_H

#include "backends/cpu/isa.h"

#include <stddef.h>
#include <stdint.h>

/* The strides count elements. Those of the source may be zero or negative. */
typedef struct md_plane {
    size_t rows, columns, element_bytes;
    ptrdiff_t target_row, target_column;
    ptrdiff_t source_row, source_column;
} md_plane;

typedef struct md_move_loops {
    void (*plane)(void *target, const void *source, const md_plane *plane);
    /* Joins the slices at `indices`, which are in range. A slice may have any size. */
    void (*take)(void *target, const void *source, const int64_t *indices, size_t count,
                 size_t slice_bytes);
} md_move_loops;

MD_DECLARE_LOOPS(md_move_loops, md_move);

#endif
