#include "pipeline/run.h"

#include "backends/plan/plan.h"
#include "base/clock.h"
#include "importers/importer.h"
#include "ir/infer.h"
#include "ir/walk.h"
#include "pipeline/convert.h"
#include "pipeline/feed.h"

#include <stddef.h>
#include <stdlib.h>

const md_option md_placing_options[] = {
    {"threads", MD_OPTION_INT, offsetof(md_run_options, threads), "N",
     "use at most this many threads of the CPU", .least = 1, .most = 4096},
    {"strict", MD_OPTION_FLAG, offsetof(md_run_options, is_strict), NULL,
     "fail where a device declines a node, and do not fall back"},
    {"max-error", MD_OPTION_NUMBER, offsetof(md_run_options, max_error), "E",
     "keep nodes off the kernels that declare a larger error"},
    {"accumulator", MD_OPTION_TEXT, offsetof(md_run_options, accumulator), "TYPE",
     "what npu-sim sums products in: fp32 or fp16", .choices = "fp32|fp16"},
    {"no-fusion", MD_OPTION_FLAG, offsetof(md_run_options, avoids_fusion), NULL,
     "give each node a launch of its own"},
    {0},
};

md_status md_run_create_devices(md_arena *arena, const md_run_options *options,
                                md_devices **out_devices) {
    md_device_options settings = {.threads = (int)options->threads};
    if (options->accumulator.size)
        settings.accumulator = md_str_is(options->accumulator, "fp16") ? MD_FLOAT16 : MD_FLOAT32;
    return md_devices_create(arena, &settings, out_devices);
}

/* A run skips what no output needs, but an operator that we do not know may have effects. */
static md_status refuse_unread_unknowns(md_arena *arena, const md_model *model) {
    md_graphs graphs = {0};
    MD_TRY(md_graph_collect_nested(model->graph, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (const md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_opdef *def;
            if (md_node_has_readers(node) || md_node_function(node))
                continue;
            MD_TRY(md_opdefs_find(model->opdefs, node->op, &def));
            if (!def)
                return md_error(MD_ERR_UNSUPPORTED,
                                "node '%.*s' (%.*s): the operator is unknown, and may have effects",
                                MD_STR_ARG(node->id), MD_STR_ARG(node->op));
        }
    }
    return MD_OK;
}

static md_status refuse_listing(const md_model *model) {
    const char *obstacle = md_import_why_it_cannot_run(model);
    return obstacle ? md_error(MD_ERR_UNSUPPORTED, "%s", obstacle) : MD_OK;
}

md_status md_run_read_inputs(md_arena *arena, const md_graph *graph, const md_run_files *files,
                             md_object **out_inputs) {
    MD_NEW(arena, *out_inputs, graph->inputs.count);
    if (files->folder.size)
        MD_TRY(md_feed_folder(arena, graph, files->folder.data, *out_inputs));
    for (size_t i = 0; i < files->arguments.count; i++)
        MD_TRY(md_feed_argument(arena, graph, files->arguments.items[i], *out_inputs));
    return MD_OK;
}

/* Where this run replaces no default, the rules may fold them like any other weights. */
static md_status freeze_unfed_defaults(md_arena *arena, md_model *model,
                                       const md_run_files *files) {
    const md_values *inputs = &model->graph->inputs;
    bool has_defaults = false;
    for (size_t i = 0; i < inputs->count; i++)
        has_defaults |= inputs->items[i]->initializer && !md_value_is_frozen(inputs->items[i]);
    if (!has_defaults)
        return MD_OK;
    md_object *fed;
    MD_TRY(md_run_read_inputs(arena, model->graph, files, &fed));
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i]->initializer && fed[i].kind != MD_TYPE_UNKNOWN)
            return MD_OK;
    MD_TRY(md_model_freeze_inputs(model));
    return md_infer_model(model);
}

md_status md_run_load(md_arena *arena, md_model *model, const char *path,
                      const md_convert_options *options, const md_run_files *files) {
    MD_TRY(md_convert_load(model, path, options));
    MD_TRY_IN(refuse_listing(model), "running '%s'", path);
    if (files && !model->is_rewritten && !options->no_rewrite)
        MD_TRY(freeze_unfed_defaults(arena, model, files));
    MD_TRY(md_convert_rewrite(model, options));
    /* A loop that makes no trip takes the shapes of its results from inference. */
    return model->is_rewritten ? MD_OK : md_infer_model(model);
}

md_status md_run_create_session(md_arena *arena, md_devices *devices, const md_model *model,
                                const md_run_options *options, md_session **out_session) {
    const md_session_options settings = {
        .device = options->device,
        .is_strict = options->is_strict,
        .avoids_fusion = options->avoids_fusion,
        .max_error = options->max_error,
        .draws_afresh = options->draws_afresh,
        .profiles = options->profiles,
    };
    MD_TRY(refuse_listing(model));
    MD_TRY(refuse_unread_unknowns(arena, model));
    return md_session_create(arena, devices, model->graph, &settings, out_session);
}

md_status md_run_complete_inputs(md_arena *arena, const md_graph *graph, const md_object *inputs,
                                 md_object **out_inputs) {
    MD_TRY(md_feed_check(arena, graph, inputs));
    MD_NEED(*out_inputs = md_arena_copy(arena, inputs, graph->inputs.count, sizeof *inputs));
    for (size_t i = 0; i < graph->inputs.count; i++) {
        md_object *input = &(*out_inputs)[i];
        if (input->kind == MD_TYPE_UNKNOWN && !graph->inputs.items[i]->initializer)
            input->kind = MD_TYPE_OPTIONAL;
        if (input->kind == MD_TYPE_TENSOR)
            MD_TRY(md_tensor_load(arena, input->tensor, &input->tensor));
    }
    return MD_OK;
}

static int compare_seconds(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

md_status md_run_model(md_arena *arena, md_devices *devices, const md_model *model,
                       const md_object *inputs, const md_run_options *options,
                       md_run_result *out_result) {
    md_run_result result = {.run_count = options->repeat > 1 ? (size_t)options->repeat : 1};
    md_object *completed;
    double *seconds;
    MD_TRY(md_run_create_session(arena, devices, model, options, &result.session));
    MD_TRY(md_run_complete_inputs(arena, model->graph, inputs, &completed));
    MD_NEW(arena, result.outputs, model->graph->exit->input_count);
    MD_NEW(arena, seconds, result.run_count);
    for (size_t i = 0; i < result.run_count; i++) {
        double start = md_clock_seconds();
        MD_TRY(md_session_run(result.session, completed, result.outputs));
        seconds[i] = md_clock_seconds() - start;
        /* The first run meets cold caches, so it counts only if it is the only one. */
        if (options->profiles && (i > 0 || result.run_count == 1))
            MD_TRY(md_profile_add_run(arena, &result.profile, md_session_events(result.session)));
    }
    qsort(seconds, result.run_count, sizeof *seconds, compare_seconds);
    result.fastest_seconds = seconds[0];
    result.median_seconds = seconds[(result.run_count - 1) / 2];
    md_profile_finish(&result.profile);
    *out_result = result;
    return MD_OK;
}

md_status md_refusal_describe(md_arena *arena, const md_refusal *fallback, md_str *out_text) {
    return md_str_format(
        arena, out_text, "Node '%.*s' (%.*s) runs on %s, since %s declines it: %.*s",
        MD_STR_ARG(fallback->node->id), MD_STR_ARG(fallback->node->op), fallback->fallback.data,
        fallback->device.data, MD_STR_ARG(fallback->reason));
}

bool md_run_is_simulated(const md_session *session) {
    const md_plans *plans = md_session_plans(session);
    for (size_t i = 0; i < plans->count; i++)
        for (size_t j = 0; j < plans->items[i]->devices.count; j++)
            if (plans->items[i]->devices.items[j]->is_simulator)
                return true;
    return md_session_device(session)->is_simulator;
}
