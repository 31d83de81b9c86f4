/* Attention, a few queries at a time: their scores are made, weighed and spent while they are in
 * the cache, so the matrix of all scores never exists. */
#include "backends/cpu/attention.h"

#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/loops/fold.h"
#include "backends/cpu/loops/move.h"

#include <math.h>

enum {
    KEY_BLOCK = 128, /* Packed apart, so that causal queries can stop early. */
    ROW_UNIT = 6,    /* The packed product's tile. */
    MOST_BLOCK_ROWS = 48,
    BLOCK_SCORES = 32768,
    FEW_QUERIES = 4, /* Below this, even transposing the keys costs more than it saves. */
    LEAST_PACKED_WORK = 65536,
};

typedef struct schedule {
    md_attention attention;
    const md_cpu *cpu;
    const md_attention_loops *loops;
    md_copies joins;
    bool packs;
    size_t head_count, block_rows, block_count;
    size_t score_stride, key_room, value_room; /* The last two are for one block of keys. */
    size_t thread_room;
} schedule;

/* One head, as one thread works on it. */
typedef struct head {
    const float *parts[MD_ATTENTION_PARTS];
    md_scoring scoring;
    float *scores, *keys, *values;
    bool may_skip; /* Whether no value is infinite or NaN, which a weight of 0 would pass on. */
} head;

static md_status accept_attention(md_step *step) {
    md_attention attention;
    MD_TRY(md_floats_accept(step));
    return md_attention_read(step, &attention);
}

static md_status arrange_attention(md_step *step) {
    schedule *own;
    MD_NEW(step->arena, own, 1);
    step->state = own;
    const md_attention *attention = &own->attention;
    MD_TRY(md_attention_read(step, &own->attention));
    for (size_t i = 0; i < step->input_count; i++)
        step->inputs[i].layout = MD_ROW_MAJOR;
    own->cpu = md_step_cpu(step);
    own->loops = MD_LOOPS(own->cpu->isa, md_attending);
    own->head_count = 1;
    for (int axis = 0; axis < attention->rank; axis++)
        own->head_count *= attention->sizes[axis];
    own->packs = attention->queries >= 2 * ROW_UNIT &&
                 attention->queries * attention->keys * attention->depth >= LEAST_PACKED_WORK;
    own->score_stride = md_round_up(attention->keys, MD_MOST_LANES);
    size_t rows = md_least(md_round_up(md_ceil_div(BLOCK_SCORES, own->score_stride), ROW_UNIT),
                           MOST_BLOCK_ROWS);
    own->block_rows = md_least(rows, attention->queries);
    own->block_count = md_ceil_div(attention->queries, own->block_rows);
    own->thread_room = own->block_rows * own->score_stride;
    if (own->packs) {
        own->key_room = md_gemm_packed_count(own->cpu, attention->depth, KEY_BLOCK);
        own->value_room = md_gemm_packed_count(own->cpu, KEY_BLOCK, attention->value_depth);
        own->thread_room +=
            md_ceil_div(attention->keys, KEY_BLOCK) * (own->key_room + own->value_room);
    } else if (attention->queries >= FEW_QUERIES) {
        own->thread_room += attention->depth * own->score_stride;
    }
    md_floats_reserve(step, own->thread_room * (size_t)own->cpu->threads);
    return MD_OK;
}

static md_status prepare_attention(md_step *step) {
    return md_attention_join_past(step, &((schedule *)step->state)->joins);
}

static void find_head(const md_floats *floats, size_t index, head *head) {
    const md_attention *attention = &((const schedule *)floats->step->state)->attention;
    size_t offsets[MD_ATTENTION_PARTS] = {0};
    for (int axis = attention->rank - 1; index > 0; index /= attention->sizes[axis--])
        for (int i = 0; i < MD_ATTENTION_PARTS; i++)
            offsets[i] += index % attention->sizes[axis] * attention->parts[i].heads[axis];
    for (int i = 0; i < MD_ATTENTION_PARTS; i++) {
        const md_head_matrices *part = &attention->parts[i];
        const float *start = part->place < 0   ? NULL
                             : part->is_output ? floats->outputs[part->place]
                                               : floats->inputs[part->place];
        if (i == MD_MASK)
            head->scoring.mask = start ? (const uint8_t *)start + offsets[i] : NULL;
        else
            head->parts[i] = start ? start + offsets[i] : NULL;
    }
}

static bool is_finite(const schedule *own, const float *rows, size_t stride, size_t width) {
    float total = 0;
    for (size_t i = 0; i < own->attention.keys; i++) {
        float sum;
        MD_LOOPS(own->cpu->isa, md_folding)->rows(MD_FOLD_SUM, &sum, rows + i * stride, 1, width);
        total += sum;
    }
    return isfinite(total);
}

/* Whether the keys are read from a copy that has a row for each of their columns. */
static bool turns_keys(const schedule *own) {
    return !own->packs && own->attention.queries >= FEW_QUERIES &&
           own->attention.parts[MD_KEY].row > 1;
}

static void arrange_keys(const schedule *own, head *head) {
    const md_attention *attention = &own->attention;
    const md_head_matrices *key = &attention->parts[MD_KEY], *value = &attention->parts[MD_VALUE];
    if (turns_keys(own)) {
        const md_plane plane = {attention->depth,
                                attention->keys,
                                sizeof(float),
                                (ptrdiff_t)own->score_stride,
                                1,
                                (ptrdiff_t)key->column,
                                (ptrdiff_t)key->row};
        MD_LOOPS(own->cpu->isa, md_move)->plane(head->keys, head->parts[MD_KEY], &plane);
    }
    for (size_t at = 0, block = 0; own->packs && at < attention->keys; at += KEY_BLOCK, block++) {
        size_t count = md_least(KEY_BLOCK, attention->keys - at);
        md_gemm_pack(own->cpu, head->parts[MD_KEY] + at * key->row, attention->depth, count,
                     key->column, key->row, head->keys + block * own->key_room);
        md_gemm_pack(own->cpu, head->parts[MD_VALUE] + at * value->row, count,
                     attention->value_depth, value->row, 1, head->values + block * own->value_room);
    }
    head->may_skip = own->packs && attention->is_causal && attention->keys > KEY_BLOCK &&
                     is_finite(own, head->parts[MD_VALUE], value->row, attention->value_depth);
}

static void score_keys(const schedule *own, const head *head, size_t top, size_t rows,
                       size_t keys) {
    const md_attention *attention = &own->attention;
    const md_head_matrices *key = &attention->parts[MD_KEY];
    size_t stride = attention->parts[MD_QUERY].row;
    const float *queries = head->parts[MD_QUERY] + top * stride;
    md_small_product product = {rows,    attention->depth,    keys,
                                queries, head->parts[MD_KEY], head->scores,
                                stride,  key->column,         own->score_stride};
    if (own->packs) {
        for (size_t at = 0; at < keys; at += KEY_BLOCK)
            md_gemm_run(own->cpu,
                        &(md_gemm){rows, attention->depth, md_least(KEY_BLOCK, keys - at), queries,
                                   stride, head->keys + at / KEY_BLOCK * own->key_room,
                                   head->scores + at, own->score_stride});
    } else if (turns_keys(own)) {
        product.b = head->keys;
        product.b_stride = own->score_stride;
        own->loops->multiply(&product);
    } else if (key->column > 1 || key->row == 1) {
        own->loops->multiply(&product);
    } else {
        product.b_stride = key->row;
        own->loops->multiply_transposed(&product);
    }
}

static void weigh_scores(const schedule *own, const head *head, size_t top, size_t rows,
                         size_t keys, float *out_factors) {
    const md_attention *attention = &own->attention;
    md_scoring scoring = head->scoring;
    scoring.seen = attention->is_causal ? attention->past_keys + top + 1 : keys;
    if (head->parts[MD_BIAS])
        scoring.bias = head->parts[MD_BIAS] + top * scoring.bias_stride;
    if (scoring.mask)
        scoring.mask += top * scoring.mask_stride;
    own->loops->weigh(head->scores, rows, keys, own->score_stride, &scoring, out_factors);
}

static void mix_values(const schedule *own, const head *head, size_t top, size_t rows, size_t keys,
                       const float *factors) {
    const md_attention *attention = &own->attention;
    size_t stride = attention->parts[MD_ATTENDED].row;
    float *y = (float *)head->parts[MD_ATTENDED] + top * stride;
    if (!own->packs)
        own->loops->multiply(&(md_small_product){rows, keys, attention->value_depth, head->scores,
                                                 head->parts[MD_VALUE], y, own->score_stride,
                                                 attention->parts[MD_VALUE].row, stride});
    for (size_t at = 0; own->packs && at < keys; at += KEY_BLOCK)
        md_gemm_run(own->cpu,
                    &(md_gemm){rows, md_least(KEY_BLOCK, keys - at), attention->value_depth,
                               head->scores + at, own->score_stride,
                               head->values + at / KEY_BLOCK * own->value_room, y, stride, NULL,
                               at ? y : NULL, stride});
    own->loops->scale_rows(y, rows, attention->value_depth, stride, factors);
}

static void attend_blocks(void *context, size_t first, size_t end, int thread) {
    const md_floats *floats = context;
    const schedule *own = floats->step->state;
    const md_attention *attention = &own->attention;
    head head = {.scoring = attention->scoring,
                 .scores = floats->work + own->thread_room * (size_t)thread};
    head.keys = head.scores + own->block_rows * own->score_stride;
    head.values = head.keys + md_ceil_div(attention->keys, KEY_BLOCK) * own->key_room;
    head.scoring.bias_step = attention->parts[MD_BIAS].column;
    head.scoring.mask_step = attention->parts[MD_MASK].column;
    head.scoring.bias_stride = attention->parts[MD_BIAS].row;
    head.scoring.mask_stride = attention->parts[MD_MASK].row;
    if (attention->fill_place >= 0)
        head.scoring.fill = *floats->inputs[attention->fill_place];
    size_t index = first / own->block_count, block = first % own->block_count;
    for (size_t i = first; i < end; i++) {
        if (i == first || block == 0) {
            const float *key = head.parts[MD_KEY], *value = head.parts[MD_VALUE];
            find_head(floats, index++, &head);
            if (key != head.parts[MD_KEY] || value != head.parts[MD_VALUE])
                arrange_keys(own, &head);
        }
        size_t top = block * own->block_rows, keys = attention->keys;
        size_t rows = md_least(own->block_rows, attention->queries - top);
        if (head.may_skip)
            keys = md_least(md_round_up(attention->past_keys + top + rows, KEY_BLOCK), keys);
        score_keys(own, &head, top, rows, keys);
        float factors[MOST_BLOCK_ROWS];
        weigh_scores(own, &head, top, rows, keys, factors);
        mix_values(own, &head, top, rows, keys, factors);
        block = block + 1 == own->block_count ? 0 : block + 1;
    }
}

static md_status launch_attention(const md_step *step) {
    const schedule *own = step->state;
    const md_attention *attention = &own->attention;
    double each = 1.5 + (double)(attention->depth + attention->value_depth) / 12;
    md_copies_run(step, &own->joins);
    return md_floats_launch(step, own->head_count * own->block_count,
                            (double)own->block_rows * (40 + each * (double)attention->keys),
                            attend_blocks);
}

const md_kernel md_cpu_attention_kernels[] = {
    {"attention", "nn.Attention onnx.Attention", MD_CPU_FLOATS, .gather = md_attention_gather,
     .accept = accept_attention, .arrange = arrange_attention, .prepare = prepare_attention,
     .launch = launch_attention},
    {0},
};
