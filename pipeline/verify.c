#include "pipeline/verify.h"

#include "ir/compare.h"
#include "ir/view.h"
#include "pipeline/convert.h"
#include "pipeline/samples.h"

#include <math.h>

static const double USUAL_TOLERANCE = 1e-3;
static const double HIGH_RISK_TOLERANCE = 1e-2;
/* The least change of rounding can move a quantised value by a whole step. */
static const double QUANTISED_TOLERANCE = 5e-2;
/* Another runtime's rounding does not shrink with a result that cancels to nearly nothing. */
static const double LEAST_RECORDED_SCALE = 1e-2;
/* Below this, an output may be nothing but rounding, as the mean of standardised values is. */
static const double NOISE = 1e-6;
static const char MORE_EFFORT[] =
    "; --shape may ask for less, and --effort allows more work and memory";

typedef struct verifier {
    md_arena *arena;
    const char *path;
    md_convert_options options;
    md_model *source, *result;
    md_model_samples samples;
    md_verification *outcome;
} verifier;

const char *md_proof_name(md_proof proof) {
    static const char *const names[] = {"nothing", "the source as lowered", "the source",
                                        "the recorded outputs"};
    return names[proof];
}

/* Converts the source again, as far as `settings` allow. */
static md_status replay(verifier *verifier, md_arena *arena, md_rewrite_settings settings,
                        md_model **out_model) {
    md_convert_options options = verifier->options;
    MD_TRY(md_model_create_in(arena, out_model));
    MD_TRY(md_convert_load(*out_model, verifier->path, &options));
    if ((*out_model)->is_rewritten) {
        md_metadef_file file;
        MD_TRY(md_metadef_open(arena, verifier->path, &file));
        MD_TRY(md_model_create_in(arena, out_model));
        MD_TRY(md_convert_load_stored(*out_model, &file, &options));
    }
    options.verify = false;
    options.opset = 0; /* So that the check covers the change of opset. */
    options.no_rewrite &= !verifier->result->is_rewritten;
    return md_convert_rewrite_with(*out_model, &options, settings);
}

static bool quantises(const verifier *verifier, const md_node *node) {
    /* Where only weights are quantised, the runtime that made a record may quantise the rest. */
    if (md_node_is(node, "onnx.DequantizeLinear"))
        return node->rewrite && verifier->options.input_folders.count;
    return md_str_ends_with(node->op, "QuantizeLinear") ||
           md_str_starts_with(node->op, "onnx.QLinear");
}

/* Chooses the tolerance by what the source computes in, and finds a node that is random. */
static md_status survey(verifier *verifier, const md_node **out_random) {
    double tolerance = USUAL_TOLERANCE;
    const md_journal *journal = &verifier->result->journal;
    if (md_journal_count(journal, MD_VERDICT_PENDING) ||
        md_journal_count(journal, MD_VERDICT_ACCEPTED))
        tolerance = HIGH_RISK_TOLERANCE;
    md_graphs graphs;
    MD_TRY(md_model_graphs(verifier->source, verifier->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_view *view;
            MD_TRY(md_node_view(&verifier->source->arena, node, &view));
            if (view->is_random && !*out_random)
                *out_random = node;
            if (quantises(verifier, node))
                tolerance = fmax(tolerance, QUANTISED_TOLERANCE);
            if (md_node_output(node, 0))
                tolerance = md_tolerance_for(node->outputs[0]->fact.type->dtype, tolerance);
        }
    }
    verifier->outcome->tolerance =
        verifier->options.tolerance ? verifier->options.tolerance : tolerance;
    return MD_OK;
}

static bool is_noise(const md_tensor *tensor) {
    if (!tensor || tensor->dtype != MD_FLOAT32 || tensor->encoding != MD_ENCODING_RAW)
        return false;
    for (size_t i = 0; i < tensor->count; i++)
        if (!(fabs(md_tensor_float(tensor, i)) < NOISE))
            return false;
    return true;
}

static md_status compare_outputs(const verifier *verifier, md_arena *arena,
                                 md_comparison *comparison, const md_object *expected,
                                 const md_object *actual) {
    const md_node *exit = verifier->source->graph->exit;
    for (size_t i = 0; i < exit->input_count; i++) {
        double least_scale = comparison->least_scale;
        if (is_noise(expected[i].tensor))
            comparison->least_scale = fmax(least_scale, NOISE / USUAL_TOLERANCE);
        if (expected[i].kind != MD_TYPE_UNKNOWN)
            MD_TRY(md_compare(arena, comparison, expected[i], actual[i]));
        comparison->least_scale = least_scale;
        if (comparison->disagreement.size)
            return md_error(MD_ERR_MISMATCH, "output '%.*s': %s (tolerance %g)",
                            MD_STR_ARG(exit->inputs[i]->name), comparison->disagreement.data,
                            comparison->tolerance);
    }
    return MD_OK;
}

/* The source has run on this sample, so a model that refuses it disagrees. */
static md_status compare_with_source(const verifier *verifier, md_arena *arena,
                                     const md_model *model, const md_model_sample *sample,
                                     md_comparison *comparison, md_object **out_outputs) {
    const md_graph *source = verifier->source->graph;
    if (model->graph->exit->input_count != source->exit->input_count)
        return md_error(MD_ERR_MISMATCH, "it has %zu outputs, not %zu",
                        model->graph->exit->input_count, source->exit->input_count);
    md_allowance allowance = sample->allowance;
    md_status refusal =
        md_samples_run(arena, source, sample->inputs, model->graph, &allowance, out_outputs);
    if (!refusal)
        return compare_outputs(verifier, arena, comparison, sample->outputs, *out_outputs);
    if (md_status_code(refusal) != MD_ERR_INVALID && md_status_code(refusal) != MD_ERR_NOT_FOUND)
        return refusal;
    md_status mismatch = md_error(MD_ERR_MISMATCH, "it fails: %s", md_status_message(refusal));
    md_status_free(refusal);
    return mismatch;
}

/* Makes the first `count` rewrites. If the sample then disagrees, the last one is the suspect. */
static md_status try_first_rewrites(verifier *verifier, md_arena *arena,
                                    const md_model_sample *sample, size_t count,
                                    md_str *out_suspect) {
    const md_rewrite_settings settings = {
        .decisions = verifier->result->journal, .is_limited = true, .most_rewrites = count};
    md_model *model;
    md_object *outputs;
    md_comparison comparison = {.tolerance = verifier->outcome->tolerance};
    MD_TRY(replay(verifier, arena, settings, &model));
    md_status status = compare_with_source(verifier, arena, model, sample, &comparison, &outputs);
    if (md_status_code(status) != MD_ERR_MISMATCH)
        return status;
    md_status_free(status);
    for (size_t i = model->journal.count; i-- > 0;) {
        const md_rewrite *last = model->journal.items[i];
        if (last->verdict != MD_VERDICT_REJECTED && last->replaced.count &&
            !md_str_starts_with(last->rule, "lower."))
            return md_str_format(verifier->arena, out_suspect,
                                 "the guilty rewrite is %.*s, by the rule %.*s at node '%.*s'",
                                 MD_STR_ARG(last->id), MD_STR_ARG(last->rule),
                                 MD_STR_ARG(last->replaced.items[last->replaced.count - 1]));
    }
    return MD_OK;
}

/* Takes `mismatch`, and adds the first rewrite after which the sample disagrees. */
static md_status blame(verifier *verifier, const md_model_sample *sample, md_status mismatch) {
    md_str verdict =
        verifier->options.opset
            ? MD_STR("no rewrite is guilty: the change of opset is, unless the file was edited")
            : MD_STR("no rewrite is guilty: the file was edited, or the rules have changed");
    md_status status = MD_OK;
    size_t innocent = 0;
    size_t guilty = verifier->result->journal.count + 1;
    while (!status && innocent + 1 < guilty) {
        size_t middle = innocent + (guilty - innocent) / 2;
        md_str suspect = {0};
        md_arena arena;
        md_arena_init(&arena, verifier->arena->allocator);
        status = try_first_rewrites(verifier, &arena, sample, middle, &suspect);
        md_arena_deinit(&arena);
        *(suspect.size ? &guilty : &innocent) = middle;
        verdict = suspect.size ? suspect : verdict;
    }
    md_status failure =
        md_error(MD_ERR_MISMATCH, "the result disagrees with the source (%.*s): %s\n  %s%s",
                 MD_STR_ARG(sample->label), md_status_message(mismatch),
                 status ? "the search for the guilty rewrite failed: " : "",
                 status ? md_status_message(status) : verdict.data);
    md_status_free(status);
    md_status_free(mismatch);
    return failure;
}

static md_status check_sample(verifier *verifier, md_arena *arena, const md_model_sample *sample) {
    md_verification *outcome = verifier->outcome;
    md_comparison comparison = {.tolerance = outcome->tolerance};
    md_object *outputs = NULL;
    md_status status =
        compare_with_source(verifier, arena, verifier->result, sample, &comparison, &outputs);
    if (status)
        return md_status_code(status) == MD_ERR_MISMATCH ? blame(verifier, sample, status) : status;
    comparison.least_scale = LEAST_RECORDED_SCALE;
    if (sample->recorded)
        MD_TRY_IN(compare_outputs(verifier, arena, &comparison, sample->recorded, outputs),
                  "the result agrees with the source as run here, but not with the outputs "
                  "recorded in %.*s",
                  MD_STR_ARG(sample->label));
    outcome->max_abs_error = fmax(outcome->max_abs_error, md_comparison_error(&comparison));
    MD_PUSH(verifier->arena, &outcome->samples, sample->label);
    return MD_OK;
}

static bool is_uniform(const md_tensor *tensor) {
    if (tensor->dtype == MD_STRING || md_dtype_is_complex(tensor->dtype))
        return false;
    for (size_t i = 1; i < tensor->count; i++)
        if (md_tensor_bits(tensor, i) != md_tensor_bits(tensor, 0))
            return false;
    return true;
}

/* NULL, or what an output is that a wrong model could give just as well. */
static const char *weakness_of(const verifier *verifier, size_t index) {
    const md_model_sample *samples = verifier->samples.list.items;
    size_t count = verifier->samples.list.count;
    const md_tensor *first = samples[0].outputs[index].tensor;
    bool has_content = false;
    bool is_tiny = true;
    bool is_repeated = first && count > 1;
    bool is_flat = first && first->count > 0;
    for (size_t i = 0; i < count; i++) {
        md_object output = samples[i].outputs[index];
        has_content |= md_object_has_content(output);
        is_tiny = is_tiny && is_noise(output.tensor);
        is_repeated = is_repeated && output.tensor && md_tensor_equal(first, output.tensor);
        is_flat = is_flat && output.tensor && output.tensor->count > 1 &&
                  is_uniform(output.tensor) &&
                  md_tensor_bits(output.tensor, 0) == md_tensor_bits(first, 0);
    }
    if (!has_content)
        return first && first->count ? "all NaN or infinite" : "empty";
    if (is_repeated || is_flat)
        return "constant";
    return is_tiny ? "nearly zero" : NULL;
}

static md_status conclude(verifier *verifier) {
    md_verification *outcome = verifier->outcome;
    const md_node *exit = verifier->source->graph->exit;
    size_t weak_count = 0;
    for (size_t i = 0; i < exit->input_count; i++) {
        const char *weakness = weakness_of(verifier, i);
        if (weakness && weak_count++ == 0)
            MD_TRY(md_str_format(verifier->arena, &outcome->reason, "output '%.*s' is %s",
                                 MD_STR_ARG(exit->inputs[i]->name), weakness));
    }
    if (weak_count > 1)
        MD_TRY(md_str_format(verifier->arena, &outcome->reason, "%s, and %zu more say as little",
                             outcome->reason.data, weak_count - 1));
    if (weak_count == exit->input_count)
        return md_str_format(verifier->arena, &outcome->reason, "the check proves nothing: %s",
                             weak_count ? outcome->reason.data : "there is no output");
    if (!weak_count && verifier->samples.obstacle.size)
        MD_TRY(md_str_format(verifier->arena, &outcome->reason, "another sample did not run: %s",
                             verifier->samples.obstacle.data));
    outcome->proof = verifier->source->journal.count ? MD_PROOF_LOWERED : MD_PROOF_SOURCE;
    for (size_t i = 0; i < verifier->samples.list.count; i++)
        if (verifier->samples.list.items[i].recorded)
            outcome->proof = MD_PROOF_RECORD;
    return MD_OK;
}

static md_status check(verifier *verifier) {
    md_arena *arena = verifier->arena;
    md_str *reason = &verifier->outcome->reason;
    const md_node *random = NULL;
    MD_TRY(replay(verifier, arena, (md_rewrite_settings){.lowers_only = true}, &verifier->source));
    MD_TRY(survey(verifier, &random));
    if (random)
        return md_str_format(arena, reason, "node '%.*s' (%.*s) draws random numbers",
                             MD_STR_ARG(random->id), MD_STR_ARG(random->op));
    MD_TRY(
        md_samples_collect(arena, verifier->source->graph, &verifier->options, &verifier->samples));
    if (!verifier->samples.list.count)
        return md_str_format(arena, reason, "the source does not run: %s%s",
                             verifier->samples.obstacle.data,
                             verifier->samples.is_beyond_limits ? MORE_EFFORT : "");
    for (size_t i = 0; i < verifier->samples.list.count; i++) {
        md_status status = check_sample(verifier, arena, &verifier->samples.list.items[i]);
        if (md_status_code(status) == MD_ERR_UNSUPPORTED ||
            md_status_code(status) == MD_ERR_LIMIT) {
            md_status noted = md_str_format(
                arena, reason, "the result does not run: %s%s", md_status_message(status),
                md_status_code(status) == MD_ERR_LIMIT ? MORE_EFFORT : "");
            md_status_free(status);
            return noted;
        }
        MD_TRY(status);
    }
    return conclude(verifier);
}

static md_status add_copies(md_arena *arena, md_attrs *record, const char *name, md_strs texts) {
    md_attr *attr;
    if (!texts.count)
        return MD_OK;
    MD_TRY(md_attrs_add(arena, record, md_str_of(name), MD_ATTR_STRING, true, texts.count, &attr));
    for (size_t i = 0; i < texts.count; i++)
        MD_TRY(md_str_copy(arena, texts.items[i], &attr->strings[i]));
    return MD_OK;
}

static md_status record(md_model *model, const md_convert_options *options,
                        const md_verification *outcome) {
    md_arena *arena = &model->arena;
    md_attrs record = {0};
    md_str reason;
    MD_TRY(md_str_copy(arena, outcome->reason, &reason));
    MD_TRY(
        md_attrs_add_string(arena, &record, "against", md_str_of(md_proof_name(outcome->proof))));
    if (reason.size)
        MD_TRY(md_attrs_add_string(arena, &record, "note", reason));
    MD_TRY(add_copies(arena, &record, "samples", outcome->samples));
    MD_TRY(add_copies(arena, &record, "ranges", options->ranges));
    if (!options->input_folders.count)
        MD_TRY(md_attrs_add_int(arena, &record, "seed", options->seed));
    MD_TRY(md_attrs_add_float(arena, &record, "tolerance", (float)outcome->tolerance));
    if (outcome->proof != MD_PROOF_NONE)
        MD_TRY(md_attrs_add_float(arena, &record, "max_abs_error", (float)outcome->max_abs_error));
    md_attrs_remove(&model->meta, "verified");
    return md_attrs_add_record(arena, &model->meta, "verified", record);
}

md_status md_verify_conversion(md_arena *arena, const char *path, md_model *result,
                               const md_convert_options *options,
                               md_verification *out_verification) {
    *out_verification = (md_verification){0};
    verifier verifier = {arena, path, *options, .result = result, .outcome = out_verification};
    MD_TRY(check(&verifier));
    return record(result, options, out_verification);
}
