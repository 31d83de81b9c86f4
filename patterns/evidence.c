#include "patterns/evidence.h"

#include "ir/compare.h"
#include "ir/sample.h"
#include "patterns/region.h"

enum {
    CHEAP_ELEMENTS = 1 << 14,    /* A larger sample is first tried with its free axes cut short. */
    THOROUGH_ELEMENTS = 1 << 18, /* The same, for a thorough trial. */
    MOST_ELEMENTS = 1 << 23,
    ENOUGH_ELEMENTS = 512, /* Tiny tensors are sampled again and again, up to this many. */
    MOST_REPEATS = 16,
    LARGEST_TENSOR_BYTES = 1 << 28,
    MOST_TRIPS = 10000,
    STEPS_PER_SAMPLE = 3, /* To draw one element. */
};

static const double tolerances[MD_RISK_COUNT] = {1e-4, 1e-4, 1e-2};
/* The first on which the old side runs is used. */
static const md_sizing sizings[] = {{2, 5, 1},         {2, 8}, {1, 32}, {1, 8, .rank = 3},
                                    {1, 8, .rank = 4}, {1, 1}, {1, 512}};

typedef struct tester {
    const md_patch *patch;
    md_trial trial;
    md_eval_limits limits;
    md_region region;
    md_arena arena; /* Ends with each sample. */
    md_sizing sizing;
    const md_word_map *rigid_sizes;
    md_comparison comparison;
} tester;

static md_status run_side(tester *tester, const md_binding *given, bool is_new,
                          md_binding **out_results) {
    const md_patch *patch = tester->patch;
    MD_NEW(&tester->arena, *out_results, patch->swaps.count);
    for (size_t i = 0; i < patch->swaps.count; i++)
        (*out_results)[i].value =
            is_new ? patch->swaps.items[i].new_value : patch->swaps.items[i].old_value;
    return md_eval_values(&tester->arena, given, tester->region.inputs.count, *out_results,
                          patch->swaps.count, &tester->limits);
}

static md_status run_sample(tester *tester, md_spread spread, uint64_t number) {
    md_arena *arena = &tester->arena;
    md_arena_reset(arena);
    md_sampler sampler = {arena,          {tester->trial.seed + number},
                          tester->sizing, spread,
                          MOST_ELEMENTS,  tester->rigid_sizes};
    const md_values *inputs = &tester->region.inputs;
    md_binding *given;
    MD_NEW(arena, given, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        given[i].value = inputs->items[i];
        MD_TRY_IN(md_sample(&sampler, inputs->items[i], NULL, &given[i].object), "sampling '%.*s'",
                  MD_STR_ARG(inputs->items[i]->name));
        const md_tensor *sample = given[i].object.tensor;
        MD_TRY(md_eval_limits_spend(&tester->limits,
                                    sample ? STEPS_PER_SAMPLE * (double)sample->count : 0));
    }
    md_binding *before;
    md_binding *after;
    MD_TRY(run_side(tester, given, false, &before));
    MD_TRY_IN(run_side(tester, given, true, &after), "the result");
    for (size_t i = 0; i < tester->patch->swaps.count; i++)
        MD_TRY(md_compare(tester->patch->scratch, &tester->comparison, before[i].object,
                          after[i].object));
    return MD_OK;
}

static md_status repeat_samples(tester *tester, md_spread spread) {
    size_t enough = tester->comparison.finite_count + ENOUGH_ELEMENTS;
    uint64_t first = (uint64_t)spread * MOST_REPEATS;
    MD_TRY(run_sample(tester, spread, first));
    for (uint64_t i = 1; i < MOST_REPEATS && tester->region.inputs.count &&
                         tester->comparison.finite_count < enough;
         i++)
        MD_TRY(md_status_forgive(run_sample(tester, spread, first + i)));
    return MD_OK;
}

/* A tiny result may cancel to nearly nothing by chance, so a disagreement must also hold against
 * the scale of all the results of its spread. */
static md_status run_spread(tester *tester, md_spread spread) {
    md_comparison *comparison = &tester->comparison;
    comparison->least_scale = comparison->scale_square = 0;
    comparison->scale_count = 0;
    md_comparison before = *comparison;
    MD_TRY(repeat_samples(tester, spread));
    if (before.disagreement.size || !comparison->disagreement.size)
        return MD_OK;
    before.least_scale = md_comparison_scale(comparison);
    *comparison = before;
    return repeat_samples(tester, spread);
}

/* One spread may lie outside an operator's domain, so it is enough that any of them runs. */
static md_status run_samples(tester *tester) {
    md_comparison *comparison = &tester->comparison;
    *comparison = (md_comparison){.tolerance = comparison->tolerance};
    MD_TRY(md_status_forgive(run_spread(tester, MD_SPREAD_USUAL)));
    md_status status = run_spread(tester, MD_SPREAD_POSITIVE);
    if (status && !comparison->finite_count)
        return status;
    MD_TRY(md_status_forgive(status));
    if (tester->trial.is_thorough)
        MD_TRY(md_status_forgive(run_spread(tester, MD_SPREAD_WIDE)));
    /* Where only constants are read, one run is the whole truth, whatever it gives. */
    if (tester->region.inputs.count && !comparison->finite_count && !comparison->disagreement.size)
        return md_error(MD_ERR_INVALID, "its results are empty, or not finite");
    return MD_OK;
}

static md_status run_at_some_sizing(tester *tester) {
    tester->sizing = sizings[0];
    md_status first = run_samples(tester);
    for (size_t i = 1; i < MD_COUNT_OF(sizings) && md_status_code(first) == MD_ERR_INVALID; i++) {
        tester->sizing = sizings[i];
        md_status status = run_samples(tester);
        bool is_final = !status || md_status_code(status) == MD_ERR_MEMORY;
        md_status_free(is_final ? first : status);
        if (is_final)
            return status;
    }
    return first;
}

static bool has_large_input(const tester *tester) {
    double most = tester->trial.is_thorough ? THOROUGH_ELEMENTS : CHEAP_ELEMENTS;
    for (size_t i = 0; i < tester->region.inputs.count; i++) {
        const md_type *type = tester->region.inputs.items[i]->fact.type;
        double count = 1;
        for (int axis = 0; axis < type->rank; axis++)
            count *= md_dim_is_constant(type->dims[axis]) ? (double)type->dims[axis].value : 2;
        if (count > most)
            return true;
    }
    return false;
}

/* Cuts short the axes that no weight is tied to. The sides may depend on a size in other ways, as
 * a Reshape does, so this counts only if they still run and agree. */
static md_status run_small(tester *tester, bool *out_is_done) {
    md_word_map rigid_sizes = {0};
    for (size_t i = 0; i < tester->region.constants.count; i++) {
        const md_tensor *tensor = tester->region.constants.items[i]->fact.tensor;
        for (int axis = 0; axis < tensor->rank; axis++)
            MD_TRY(md_word_map_put(&rigid_sizes, tester->patch->scratch,
                                   (uint64_t)tensor->dims[axis], tensor));
    }
    tester->rigid_sizes = &rigid_sizes;
    md_status status = run_at_some_sizing(tester);
    tester->rigid_sizes = NULL;
    *out_is_done = !status && !tester->comparison.disagreement.size;
    return md_status_forgive(status);
}

static md_status choose_tolerance(tester *tester) {
    double tolerance = tolerances[tester->patch->doubts.risk];
    for (size_t i = 0; i < tester->region.nodes.count; i++) {
        md_node *node = tester->region.nodes.items[i];
        const md_view *view;
        MD_TRY(md_node_view(tester->patch->builder.arena, node, &view));
        if (view->is_random)
            return md_error(MD_ERR_UNSUPPORTED, "%.*s draws random numbers", MD_STR_ARG(node->op));
        if (md_node_output(node, 0))
            tolerance = md_tolerance_for(node->outputs[0]->fact.type->dtype, tolerance);
    }
    tester->comparison.tolerance = tester->trial.tolerance ? tester->trial.tolerance : tolerance;
    return MD_OK;
}

static md_status measure(tester *tester) {
    MD_TRY(md_region_of_patch(tester->patch->scratch, tester->patch, &tester->region));
    MD_TRY(choose_tolerance(tester));
    bool is_done = false;
    if (has_large_input(tester))
        MD_TRY(run_small(tester, &is_done));
    return is_done ? MD_OK : run_at_some_sizing(tester);
}

md_status md_patch_try(const md_patch *patch, md_trial trial, md_trial_result *out_result) {
    *out_result = (md_trial_result){0};
    md_budget own = md_budget_of(0, 0);
    md_budget *budget = trial.budget ? trial.budget : &own;
    tester tester = {
        patch, trial, {LARGEST_TENSOR_BYTES, MOST_TRIPS, budget->memory_bytes, &budget->steps}};
    md_arena_init(&tester.arena, patch->scratch->allocator);
    md_status obstacle = measure(&tester);
    md_arena_deinit(&tester.arena);
    md_evidence *evidence = &out_result->evidence;
    if (md_status_code(obstacle) == MD_ERR_MEMORY)
        return obstacle;
    if (obstacle) {
        md_status status = md_str_format(patch->scratch, &evidence->note, "no evidence: %s",
                                         md_status_message(obstacle));
        md_status_free(obstacle);
        return status;
    }
    *evidence = (md_evidence){true, md_comparison_error(&tester.comparison),
                              md_comparison_cosine(&tester.comparison)};
    out_result->disagreement = tester.comparison.disagreement;
    if (!out_result->disagreement.size)
        return MD_OK;
    /* An error of 0 would mislead where it is a shape or a NaN that differs. */
    evidence->is_measured = evidence->max_abs_error > 0;
    return md_str_format(patch->scratch, &evidence->note, "the sides disagree on a sample%s: %s",
                         trial.is_thorough ? "" : ", which the model may never produce",
                         out_result->disagreement.data);
}
