#include "backends/cpu/dense/packing.h"

#include "backends/cpu/loops/half.h"
#include "backends/cpu/loops/move.h"

#include <string.h>

enum { COLUMNS_AT_ONCE = 2 * MD_MOST_LANES };

/* One tap of some neighbouring columns. */
typedef struct piece {
    const md_weights *weights;
    const md_matrix_map *map;
    size_t start, column, count;
    float *target;
    size_t width;
} piece;

static void pack_floats(const md_cpu *cpu, piece piece) {
    md_matrix_map map = *piece.map;
    const char *source = (const char *)piece.weights->data + piece.start * sizeof(float);
    md_plane plane = {map.channels,
                      piece.count,
                      sizeof(float),
                      (ptrdiff_t)piece.width,
                      1,
                      (ptrdiff_t)map.channel_stride,
                      (ptrdiff_t)map.column_stride};
    MD_LOOPS(cpu->isa, md_move)->plane(piece.target, source, &plane);
}

static void pack_halves(const md_cpu *cpu, piece piece) {
    const md_matrix_map *map = piece.map;
    const char *source = piece.weights->data;
    for (size_t k = 0; k < map->channels; k++) {
        uint16_t halves[COLUMNS_AT_ONCE];
        size_t start = piece.start + k * map->channel_stride;
        for (size_t j = 0; j < piece.count; j++)
            memcpy(&halves[j], source + (start + j * map->column_stride) * 2, 2);
        MD_LOOPS(cpu->isa, md_half)->widen(piece.target + k * piece.width, halves, piece.count);
    }
}

static void pack_bytes(piece piece) {
    const md_matrix_map *map = piece.map;
    const md_weights *weights = piece.weights;
    const int32_t *zeros = weights->zeros + map->first_zero + piece.column;
    int sign = weights->dtype == MD_INT8 ? 0x80 : 0;
    for (size_t k = 0; k < map->channels; k++) {
        const uint8_t *row = (const uint8_t *)weights->data + piece.start + k * map->channel_stride;
        float *words = piece.target + (weights->in_pairs ? k / 2 : k) * piece.width;
        for (size_t j = 0; j < piece.count; j++) {
            int16_t pair[2] = {(int16_t)((row[j * map->column_stride] ^ sign) - sign - zeros[j])};
            if (!weights->in_pairs)
                words[j] = pair[0];
            else if (k % 2 == 0)
                memcpy(words + j, pair, sizeof pair);
            else
                memcpy((char *)(words + j) + sizeof *pair, pair, sizeof *pair);
        }
    }
}

static size_t tap_count(const md_matrix_map *map) {
    return map->taps[0] * map->taps[1] * map->taps[2];
}

static size_t tap_words(const md_matrix_map *map, bool in_pairs) {
    return in_pairs ? md_ceil_div(map->channels, 2) : map->channels;
}

size_t md_packed_depth(const md_matrix_map *map, bool in_pairs) {
    return tap_count(map) * tap_words(map, in_pairs);
}

static size_t tap_start(const md_matrix_map *map, size_t tap) {
    ptrdiff_t start = (ptrdiff_t)map->start;
    for (int axis = MD_CONV_AXES - 1; tap; tap /= map->taps[axis--])
        start += (ptrdiff_t)(tap % map->taps[axis]) * map->tap_strides[axis];
    return (size_t)start;
}

void md_pack_panel(const md_cpu *cpu, const md_weights *weights, const md_matrix_map *map,
                   size_t column, size_t width, float *panel) {
    size_t count = md_least(width, map->columns - column);
    size_t words = tap_words(map, weights->in_pairs) * width;
    if (count < width)
        memset(panel, 0, tap_count(map) * words * sizeof *panel);
    for (size_t tap = 0; tap < tap_count(map); tap++) {
        for (size_t done = 0; done < count; done += COLUMNS_AT_ONCE) {
            piece piece = {.weights = weights,
                           .map = map,
                           .start = tap_start(map, tap) + (column + done) * map->column_stride,
                           .column = column + done,
                           .count = md_least(COLUMNS_AT_ONCE, count - done),
                           .target = panel + tap * words + done,
                           .width = width};
            if (weights->dtype == MD_FLOAT32)
                pack_floats(cpu, piece);
            else if (weights->dtype == MD_FLOAT16)
                pack_halves(cpu, piece);
            else
                pack_bytes(piece);
        }
    }
}
