#include "backends/cpu/loops/move.h"

#include "backends/cpu/loops/simd.h"

enum { LONG_RUN_BYTES = 2048, AHEAD_BYTES = 256 };

/* Two pieces that overlap cover any size from one piece to two. */
MD_INLINE void copy_ends(char *target, const char *source, size_t size_bytes, size_t piece_bytes) {
    memcpy(target, source, piece_bytes);
    memcpy(target + size_bytes - piece_bytes, source + size_bytes - piece_bytes, piece_bytes);
}

/* For short runs, a call of memcpy would cost more than the copy. */
MD_INLINE void copy_run(char *target, const char *source, size_t size_bytes) {
    if (size_bytes >= LONG_RUN_BYTES) {
        memcpy(target, source, size_bytes);
    } else if (size_bytes >= sizeof(md_vec)) {
        size_t last = size_bytes - sizeof(md_vec);
        for (size_t i = 0; i < last; i += sizeof(md_vec))
            md_vec_store(target + i, md_vec_load(source + i));
        md_vec_store(target + last, md_vec_load(source + last));
    } else if (sizeof(md_vec) > 32 && size_bytes >= 32) {
        copy_ends(target, source, size_bytes, 32);
    } else if (size_bytes >= 16) {
        copy_ends(target, source, size_bytes, 16);
    } else if (size_bytes >= 8) {
        copy_ends(target, source, size_bytes, 8);
    } else if (size_bytes >= 4) {
        copy_ends(target, source, size_bytes, 4);
    } else {
        for (size_t i = 0; i < size_bytes; i++)
            target[i] = source[i];
    }
}

MD_INLINE void copy_each(char *target, const char *source, md_plane plane, size_t element_bytes) {
    /* The longer way is the inner loop. */
    if (plane.columns < 4 && plane.rows > plane.columns)
        plane =
            (md_plane){plane.columns,    plane.rows,          element_bytes,   plane.target_column,
                       plane.target_row, plane.source_column, plane.source_row};
    ptrdiff_t size = (ptrdiff_t)element_bytes;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)plane.rows; row++) {
        char *to = target + row * plane.target_row * size;
        const char *from = source + row * plane.source_row * size;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < (ptrdiff_t)plane.columns; i++)
            memcpy(to + i * plane.target_column * size, from + i * plane.source_column * size,
                   element_bytes);
    }
}

MD_INLINE md_vec repeated(const char *source, size_t element_bytes) {
    typedef uint64_t long_vec __attribute__((vector_size(sizeof(md_vec))));
    uint64_t bits = 0;
    memcpy(&bits, source, element_bytes);
    if (element_bytes == 8)
        return (md_vec)((long_vec){0} + bits);
    uint32_t spread = element_bytes == 1 ? 0x01010101 : element_bytes == 2 ? 0x10001 : 1;
    return (md_vec)((md_uvec){0} + (uint32_t)bits * spread);
}

/* Each row is at least a vector long. */
MD_INLINE void fill_rows(char *target, const char *source, md_plane plane, size_t element_bytes) {
    size_t last = plane.columns * element_bytes - sizeof(md_vec);
    for (ptrdiff_t row = 0; row < (ptrdiff_t)plane.rows; row++) {
        char *to = target + row * plane.target_row * (ptrdiff_t)element_bytes;
        md_vec value =
            repeated(source + row * plane.source_row * (ptrdiff_t)element_bytes, element_bytes);
        if (last >= LONG_RUN_BYTES && !md_vec_any((md_ivec)value != 0)) {
            memset(to, 0, last + sizeof(md_vec));
            continue;
        }
        for (size_t i = 0; i < last; i += sizeof(md_vec))
            md_vec_store(to + i, value);
        md_vec_store(to + last, value);
    }
}

/* Transposes a square of 16 bytes a side. Each round weaves its first half with its second. */
MD_INLINE void transpose_square(char *target, ptrdiff_t target_bytes, const char *source,
                                ptrdiff_t source_bytes, size_t element_bytes) {
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint16_t shorts __attribute__((vector_size(16)));
    typedef uint32_t words __attribute__((vector_size(16)));
    const int side = 16 / (int)element_bytes, rounds = __builtin_ctz((unsigned)side);
    bytes lines[16], woven[16];
    MD_UNROLL
    for (int i = 0; i < side; i++)
        memcpy(&lines[i], source + i * source_bytes, 16);
    MD_UNROLL
    for (int round = 0; round < rounds; round++) {
        MD_UNROLL
        for (int i = 0; i < side / 2; i++) {
            bytes a = lines[i], b = lines[i + side / 2], *pair = &woven[2 * i];
            if (element_bytes == 4) {
                pair[0] = (bytes)__builtin_shufflevector((words)a, (words)b, 0, 4, 1, 5);
                pair[1] = (bytes)__builtin_shufflevector((words)a, (words)b, 2, 6, 3, 7);
            } else if (element_bytes == 2) {
                pair[0] =
                    (bytes)__builtin_shufflevector((shorts)a, (shorts)b, 0, 8, 1, 9, 2, 10, 3, 11);
                pair[1] = (bytes)__builtin_shufflevector((shorts)a, (shorts)b, 4, 12, 5, 13, 6, 14,
                                                         7, 15);
            } else {
                pair[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                                  22, 7, 23);
                pair[1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                  29, 14, 30, 15, 31);
            }
        }
        MD_UNROLL
        for (int i = 0; i < side; i++)
            lines[i] = woven[i];
    }
    MD_UNROLL
    for (int i = 0; i < side; i++)
        memcpy(target + i * target_bytes, &lines[i], 16);
}

/* It works a cache line of the source at a time, and steps back for the last square each way. */
MD_INLINE void transpose(char *target, const char *source, md_plane plane, size_t element_bytes) {
    const ptrdiff_t size = (ptrdiff_t)element_bytes, side = 16 / size, band = 64 / size;
    ptrdiff_t rows = (ptrdiff_t)plane.rows, columns = (ptrdiff_t)plane.columns;
    ptrdiff_t target_bytes = plane.target_row * size, source_bytes = plane.source_column * size;
    for (ptrdiff_t top = 0; top < rows; top += band) {
        for (ptrdiff_t j = 0; j < columns; j += side) {
            ptrdiff_t column = j + side > columns ? columns - side : j;
            /* There are more streams here than the processor's own prefetcher follows. */
            MD_UNROLL
            for (ptrdiff_t i = 0; i < side; i++)
                __builtin_prefetch(source + (column + i) * source_bytes + top * size + AHEAD_BYTES,
                                   0, 2);
            for (ptrdiff_t i = top; i < top + band && i < rows; i += side) {
                ptrdiff_t row = i + side > rows ? rows - side : i;
                transpose_square(target + row * target_bytes + column * size, target_bytes,
                                 source + column * source_bytes + row * size, source_bytes,
                                 element_bytes);
            }
        }
    }
}

/* Every other element of four bytes, as when channels are unshuffled. It reads nothing beyond the
 * last that it needs. */
static void copy_alternate(char *target, const char *source, md_plane plane) {
    typedef uint32_t words __attribute__((vector_size(16)));
    for (ptrdiff_t row = 0; row < (ptrdiff_t)plane.rows; row++) {
        char *to = target + row * plane.target_row * 4;
        const char *from = source + row * plane.source_row * 4;
        for (size_t i = 0; i < plane.columns; i += 4) {
            size_t column = i + 4 > plane.columns ? plane.columns - 4 : i;
            words low, high;
            memcpy(&low, from + 8 * column, 16);
            memcpy(&high, from + 8 * column + 12, 16);
            low = __builtin_shufflevector(low, high, 0, 2, 5, 7);
            memcpy(to + 4 * column, &low, 16);
        }
    }
}

MD_INLINE void move_sized(char *target, const char *source, md_plane plane, size_t element_bytes) {
    size_t row_bytes = plane.columns * element_bytes;
    bool is_dense = plane.target_column == 1;
    if (is_dense && element_bytes <= 8 && plane.source_column == 0 && row_bytes >= sizeof(md_vec))
        fill_rows(target, source, plane, element_bytes);
    else if (is_dense && element_bytes <= 4 && plane.source_row == 1 && row_bytes >= 16 &&
             plane.rows * element_bytes >= 16)
        transpose(target, source, plane, element_bytes);
    else if (is_dense && element_bytes == 4 && plane.source_column == 2 && row_bytes >= 16)
        copy_alternate(target, source, plane);
    else
        copy_each(target, source, plane, element_bytes);
}

static __attribute__((noinline)) void move_strided(char *target, const char *source,
                                                   const md_plane *plane) {
    if (plane->element_bytes == 4)
        move_sized(target, source, *plane, 4);
    else if (plane->element_bytes == 2)
        move_sized(target, source, *plane, 2);
    else if (plane->element_bytes == 1)
        move_sized(target, source, *plane, 1);
    else if (plane->element_bytes == 8)
        move_sized(target, source, *plane, 8);
    else
        move_sized(target, source, *plane, 16);
}

static void move_plane(void *target, const void *source, const md_plane *given) {
    if (given->target_column != 1 || given->source_column != 1) {
        move_strided(target, source, given);
        return;
    }
    const md_plane plane = *given;
    ptrdiff_t size = (ptrdiff_t)plane.element_bytes;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)plane.rows; row++)
        copy_run((char *)target + row * plane.target_row * size,
                 (const char *)source + row * plane.source_row * size,
                 plane.columns * plane.element_bytes);
}

MD_INLINE void take_sized(char *target, const char *source, const int64_t *indices, size_t count,
                          size_t slice_bytes) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * slice_bytes, source + (size_t)indices[i] * slice_bytes, slice_bytes);
}

static void take(void *target, const void *source, const int64_t *indices, size_t count,
                 size_t slice_bytes) {
    if (slice_bytes == 4)
        take_sized(target, source, indices, count, 4);
    else if (slice_bytes == 2)
        take_sized(target, source, indices, count, 2);
    else if (slice_bytes == 1)
        take_sized(target, source, indices, count, 1);
    else
        for (size_t i = 0; i < count; i++)
            copy_run((char *)target + i * slice_bytes,
                     (const char *)source + (size_t)indices[i] * slice_bytes, slice_bytes);
}

const md_move_loops MD_LOOPS_NAME(md_move) = {move_plane, take};
