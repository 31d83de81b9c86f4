#include "ir/eval/budget.h"

#include "ir/model.h"

#include <math.h>

enum {
    FREE_STEPS = 20000000,
    STEPS_PER_BYTE = 2048,
    STEPS_PER_NODE = 50000,
    FREE_MEMORY_BYTES = 80 << 20,
    MEMORY_PER_BYTE = 64,
    LEAST_BYTES_OF_A_NODE = 8,
    BYTES_IN_A_STEP = 32, /* Of memory that is filled or copied. */
    /* The budgets of a check. */
    LEAST_BUDGETS = 2,
    BYTES_PER_BUDGET = 2048,
    MOST_BUDGETS = 1024,
};

md_budget md_budget_of(size_t stored_bytes, size_t node_count) {
    double steps = (double)stored_bytes * STEPS_PER_BYTE + (double)node_count * STEPS_PER_NODE;
    return (md_budget){FREE_STEPS + steps, FREE_MEMORY_BYTES + MEMORY_PER_BYTE * stored_bytes};
}

static size_t stored_bytes_of(const md_model *model) {
    size_t stored_bytes = 0;
    for (size_t i = 0; i < model->source.files.count; i++)
        stored_bytes += model->source.files.items[i].bytes.size;
    return stored_bytes;
}

/* A YAML merely states how many nodes its source had. */
size_t md_budget_node_count(const md_model *model) {
    size_t most = stored_bytes_of(model) / LEAST_BYTES_OF_A_NODE;
    return model->source_node_count < most ? model->source_node_count : most;
}

md_budget md_budget_of_model(const md_model *model) {
    return md_budget_of(stored_bytes_of(model), md_budget_node_count(model));
}

/* A convolution may use each weight millions of times, which only a tiny file is denied. */
md_budget md_budget_of_check(const md_model *model, size_t given_bytes, int64_t effort) {
    size_t bytes = stored_bytes_of(model) + given_bytes;
    md_budget one = md_budget_of(bytes, md_budget_node_count(model));
    double count = fmin(LEAST_BUDGETS + (double)bytes / BYTES_PER_BUDGET, MOST_BUDGETS);
    count *= effort ? (double)effort : 1;
    double memory_bytes = fmin((double)one.memory_bytes * count, (double)(SIZE_MAX / 4));
    return (md_budget){one.steps * count, (size_t)memory_bytes};
}

static bool take_steps(const md_eval_limits *limits, double steps) {
    if (!limits->steps_left)
        return true;
    if (!(steps <= *limits->steps_left))
        return false;
    *limits->steps_left -= steps;
    return true;
}

md_status md_eval_limits_spend(const md_eval_limits *limits, double steps) {
    if (take_steps(limits, steps))
        return MD_OK;
    return md_error(MD_ERR_LIMIT, "the work passes the limit for a model of this size");
}

typedef struct block_header {
    _Alignas(max_align_t) size_t size_bytes;
} block_header;

static void *metered_resize(void *self, void *block, size_t size_bytes) {
    md_metered_allocator *meter = self;
    block_header *header = block ? (block_header *)block - 1 : NULL;
    size_t others_bytes = meter->live_bytes - (header ? header->size_bytes : 0);
    if (size_bytes > meter->limits->memory_bytes - others_bytes ||
        !take_steps(meter->limits, (double)size_bytes / BYTES_IN_A_STEP)) {
        meter->has_refused = true;
        return NULL;
    }
    header = md_resize(meter->supplier, header, sizeof *header + size_bytes);
    if (!header)
        return NULL;
    header->size_bytes = size_bytes;
    meter->live_bytes = others_bytes + size_bytes;
    return header + 1;
}

static void metered_release(void *self, void *block) {
    md_metered_allocator *meter = self;
    block_header *header = (block_header *)block - 1;
    meter->live_bytes -= header->size_bytes;
    md_release(meter->supplier, header);
}

void md_metered_allocator_init(md_metered_allocator *meter, const md_allocator *supplier,
                               const md_eval_limits *limits) {
    const md_allocator metered = {metered_resize, metered_release, meter};
    *meter = (md_metered_allocator){limits->memory_bytes ? metered : *supplier, supplier, limits};
}

md_status md_metered_allocator_explain(const md_metered_allocator *meter, md_status status) {
    if (!meter->has_refused || md_status_code(status) != MD_ERR_MEMORY)
        return status;
    md_status_free(status);
    return md_error(MD_ERR_LIMIT,
                    "the memory that it needs passes the limit for a model of this size");
}
