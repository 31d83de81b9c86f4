/* Strips that take one element at a time, for the values that are held in 64 bits. */
#ifndef MD_BACKENDS_CPU_LOOPS_STRIPS_SCALAR_H
#define MD_BACKENDS_CPU_LOOPS_STRIPS_SCALAR_H

#include "backends/cpu/loops/simd.h"
#include "backends/cpu/loops/strips.h"

MD_INLINE char *md_strip_at(md_strip strip, size_t row, size_t column, size_t element_bytes) {
    return strip.data + (ptrdiff_t)row * strip.row_bytes + column * strip.step * element_bytes;
}

MD_INLINE void md_strip_read(md_strip strip, size_t row, size_t column, void *value,
                             size_t size_bytes) {
    memcpy(value, md_strip_at(strip, row, column, size_bytes), size_bytes);
}

/* Defines the strip `name`, which gives `result` of its first `arity` operands a, b and c. */
#define MD_SCALAR_STRIP(name, result_type, first_type, other_type, arity, result)                  \
    static void name(const md_strip *y, const md_strip *first, const md_strip *second,             \
                     const md_strip *third, size_t rows, size_t columns) {                         \
        const md_strip target = {y->data, y->row_bytes, 1}, as = *first, bs = *second,             \
                       cs = *third;                                                                \
        for (size_t row = 0; row < rows; row++) {                                                  \
            for (size_t i = 0; i < columns; i++) {                                                 \
                first_type a;                                                                      \
                other_type b, c;                                                                   \
                md_strip_read(as, row, i, &a, sizeof a);                                           \
                if ((arity) > 1)                                                                   \
                    md_strip_read(bs, row, i, &b, sizeof b);                                       \
                if ((arity) > 2)                                                                   \
                    md_strip_read(cs, row, i, &c, sizeof c);                                       \
                result_type value = (result_type)(result);                                         \
                memcpy(md_strip_at(target, row, i, sizeof value), &value, sizeof value);           \
            }                                                                                      \
        }                                                                                          \
    }

#endif
