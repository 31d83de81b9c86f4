/* A row at a time meets a piece of the weights that stays in the nearest cache. */
#include "backends/cpu/loops/sparse.h"

#include "backends/cpu/loops/sums.h"

#if defined(MD_FOR_AVX2)

enum { PANEL = 2 * MD_LANES, VECTORS = 8, PANELS = VECTORS / 2, ROWS_AHEAD = 3 };

/* Keeps an address in a register. GCC would otherwise work it out again from its parts. */
MD_INLINE const float *pin(const float *address) {
    __asm__("" : "+r"(address));
    return address;
}

/* A bit for each float of four vectors. NaN is not zero. */
MD_INLINE uint64_t find_32_nonzeros(const float *terms) {
    __m256i masks[4];
    MD_UNROLL
    for (int i = 0; i < 4; i++)
        masks[i] = (__m256i)(md_vec_load(terms + i * MD_LANES) != 0);
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(masks[0], masks[1]),
                                       _mm256_packs_epi32(masks[2], masks[3]));
    /* Packing works within each half of a vector. */
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

MD_INLINE uint64_t find_nonzeros(const float *terms) {
    return find_32_nonzeros(terms) | find_32_nonzeros(terms + 32) << 32;
}

static int count_nonzeros(const float *terms) {
    return __builtin_popcountll(find_nonzeros(terms));
}

MD_INLINE void fetch_lines(const float *first, size_t stride) {
    MD_UNROLL
    for (int i = 0; i < PANELS; i++)
        __builtin_prefetch(first + i * stride, 0, 2);
}

MD_INLINE void add_nonzeros(md_vec *sums, const float *terms, uint64_t nonzeros, const float *b,
                            size_t panel_words) {
    const float *panels[PANELS];
    MD_UNROLL
    for (int i = 0; i < PANELS; i++)
        panels[i] = pin(b + i * panel_words);
    for (; nonzeros; nonzeros &= nonzeros - 1) {
        size_t k = _tzcnt_u64(nonzeros);
        md_vec x = md_vec_splat(terms[k]);
        MD_UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[v] =
                md_vec_fma(x, md_vec_load(panels[v / 2] + k * PANEL + v % 2 * MD_LANES), sums[v]);
    }
}

/* Adds the terms from `term` on to each row's sums. `rows` is padded beyond the last. */
MD_INLINE void add_piece(const md_product *product, const float *const *rows, size_t term,
                         md_vec (*partial)[VECTORS], bool is_last) {
    const md_sums target = product->sums; /* Stores cannot change a copy. */
    size_t start = product->term_starts ? product->term_starts[term] : term;
    size_t panel_words = product->depth * PANEL, row_count = product->rows;
    const float *b = product->b + term * PANEL;
    const float *ahead = !is_last         ? b + MD_SPARSE_TERMS * PANEL
                         : product->ahead ? product->ahead
                                          : b;
    size_t fetched = 0, fetches = (MD_SPARSE_TERMS + row_count - 1) / row_count;
    uint64_t next = find_nonzeros(rows[0] + start);
    for (size_t row = 0; row < row_count; row++) {
        uint64_t nonzeros = next;
        next = find_nonzeros(pin(rows[row + 1] + start));
        fetch_lines(pin(rows[row + ROWS_AHEAD] + start), PANEL);
        for (size_t i = 0; i < fetches && fetched < MD_SPARSE_TERMS; i++)
            fetch_lines(ahead + fetched++ * PANEL, panel_words);
        if (is_last) {
            size_t later = row + ROWS_AHEAD;
            fetch_lines(target.addend ? target.addend + later * target.addend_stride
                                      : target.at + later * target.stride,
                        PANEL);
        }
        md_vec sums[VECTORS];
        const md_vec *before = term ? partial[row] : partial[MD_MOST_SPARSE_ROWS];
        MD_UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[v] = before[v];
        add_nonzeros(sums, pin(rows[row] + start), nonzeros, b, panel_words);
        MD_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            if (is_last)
                md_sums_store(&target, row, (size_t)v * MD_LANES, sums[v], MD_LANES);
            else
                partial[row][v] = sums[v];
        }
    }
}

static void multiply(const md_product *product) {
    md_vec partial[MD_MOST_SPARSE_ROWS + 1][VECTORS]; /* The last holds the bias. */
    const float *rows[MD_MOST_SPARSE_ROWS + ROWS_AHEAD];
    for (size_t row = 0; row < product->rows + ROWS_AHEAD; row++)
        rows[row] = md_product_row(product, row < product->rows ? row : 0);
    for (size_t v = 0; v < VECTORS; v++)
        partial[MD_MOST_SPARSE_ROWS][v] = md_sums_bias(&product->sums, v * MD_LANES, MD_LANES);
    size_t last = product->depth - MD_SPARSE_TERMS;
    for (size_t term = 0; term < last; term += MD_SPARSE_TERMS)
        add_piece(product, rows, term, partial, false);
    add_piece(product, rows, last, partial, true);
}

const md_sparse_loops MD_LOOPS_NAME(md_sparse) = {VECTORS * MD_LANES, multiply, count_nonzeros};

#else

const md_sparse_loops MD_LOOPS_NAME(md_sparse) = {0};

#endif
