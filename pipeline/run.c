#include "pipeline/run.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "ir/eval.h"
#include "ir/walk.h"
#include "pipeline/feed.h"

#include <stdlib.h>
#include <time.h>

md_status md_run_choose_device(md_str name, const char **out_device) {
    *out_device = "reference";
    if (name.size == 0 || md_str_is(name, "reference") || md_str_is(name, "cpu"))
        return MD_OK;
    return md_error(MD_ERR_UNSUPPORTED,
                    "there is no device '%.*s'; this build has 'reference', which 'cpu' also means",
                    MD_STR_ARG(name));
}

md_status md_run_check_model(const md_model *model) {
    if (!md_str_is(model->source.format, "tensorrt"))
        return MD_OK;
    return md_error(MD_ERR_UNSUPPORTED,
                    "a TensorRT layer listing has no weights, so it cannot be run; "
                    "run the model that the engine was built from");
}

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

typedef struct profiler {
    md_arena *arena;
    md_run_result *result;
    size_t step; /* Every run takes the nodes in the same order. */
    double last_seconds;
} profiler;

static md_status record_time(void *context, const md_node *node, const md_object *results) {
    profiler *profiler = context;
    md_run_result *result = profiler->result;
    if (profiler->step == result->profile.count)
        MD_PUSH(profiler->arena, &result->profile, (md_node_time){node});
    double now = now_seconds();
    result->profile.items[profiler->step++].seconds +=
        (now - profiler->last_seconds) / (double)result->run_count;
    profiler->last_seconds = now;
    return MD_OK;
}

static int compare_seconds(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static int compare_slowest_first(const void *a, const void *b) {
    return compare_seconds(&((const md_node_time *)b)->seconds,
                           &((const md_node_time *)a)->seconds);
}

/* An optional input that is not given is empty. */
static md_status complete_inputs(md_arena *arena, const md_graph *graph, const md_object *inputs,
                                 md_object **out_inputs) {
    MD_TRY(md_feed_check(arena, graph, inputs));
    MD_NEED(*out_inputs = md_arena_copy(arena, inputs, graph->inputs.count, sizeof *inputs));
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (inputs[i].kind == MD_TYPE_UNKNOWN && !graph->inputs.items[i]->initializer)
            (*out_inputs)[i].kind = MD_TYPE_OPTIONAL;
    return MD_OK;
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

md_status md_run_model(md_arena *arena, const md_model *model, const md_object *inputs,
                       const md_run_options *options, md_run_result *out_result) {
    const md_graph *graph = model->graph;
    md_run_result result = {.run_count = options->repeat > 1 ? (size_t)options->repeat : 1};
    MD_TRY(md_run_choose_device(options->device, &result.device));
    MD_TRY(refuse_unread_unknowns(arena, model));
    md_object *completed;
    double *seconds;
    MD_TRY(complete_inputs(arena, graph, inputs, &completed));
    MD_NEW(arena, result.outputs, graph->exit->input_count);
    MD_NEW(arena, seconds, result.run_count);
    for (size_t i = 0; i < result.run_count; i++) {
        double start = now_seconds();
        profiler profiler = {arena, &result, 0, start};
        md_eval_watcher watcher = {record_time, &profiler};
        md_arena discarded; /* Only the last run's outputs are kept. */
        md_arena_init(&discarded, arena->allocator);
        md_status status =
            md_eval_graph(i + 1 < result.run_count ? &discarded : arena, graph, completed, NULL,
                          options->profiles ? &watcher : NULL, result.outputs);
        md_arena_deinit(&discarded);
        MD_TRY(status);
        seconds[i] = now_seconds() - start;
    }
    qsort(seconds, result.run_count, sizeof *seconds, compare_seconds);
    result.fastest_seconds = seconds[0];
    result.median_seconds = seconds[result.run_count / 2];
    if (result.profile.count > 0)
        qsort(result.profile.items, result.profile.count, sizeof(md_node_time),
              compare_slowest_first);
    *out_result = result;
    return MD_OK;
}

static bool names_array(const char *path) {
    return md_str_ends_with(md_str_of(path), ".npy") && md_file_kind_of(path) != MD_FILE_FOLDER;
}

md_status md_run_check_target(const md_model *model, const char *path) {
    size_t count = model->graph->exit->input_count;
    md_file_kind kind = md_file_kind_of(path);
    md_str extension = md_path_extension(md_str_of(path));
    if (names_array(path) && count != 1)
        return md_error(MD_ERR_USAGE,
                        "'%s' holds one array, and the model has %zu outputs: name a folder", path,
                        count);
    if (names_array(path) && md_source_includes_path(&model->source, path))
        return md_error(MD_ERR_USAGE, "'%s' is a file of the model", path);
    if (names_array(path) || kind == MD_FILE_FOLDER)
        return MD_OK;
    if (kind != MD_FILE_ABSENT || md_str_is(extension, ".png") || md_str_is(extension, ".pb"))
        return md_error(MD_ERR_USAGE, "results go to a folder or a .npy file, and '%s' is neither",
                        path);
    return MD_OK;
}

static md_status write_array(md_arena *scratch, const md_object *object, const char *path) {
    if (object->kind != MD_TYPE_TENSOR)
        return md_error(MD_ERR_UNSUPPORTED, "the output is no tensor, so '%s' cannot hold it",
                        path);
    md_output *file;
    MD_TRY(md_output_create(scratch, path, &file));
    MD_TRY_IN(md_npy_write(scratch, object->tensor, file), "writing '%s'", path);
    return md_output_commit(file);
}

md_status md_run_write(md_arena *scratch, const md_model *model, const md_object *outputs,
                       const char *path) {
    MD_TRY(md_run_check_target(model, path));
    if (names_array(path))
        return write_array(scratch, &outputs[0], path);
    const md_node *exit = model->graph->exit;
    md_output **files;
    MD_NEW(scratch, files, exit->input_count);
    MD_TRY(md_folder_make(path));
    for (size_t i = 0; i < exit->input_count; i++) {
        md_str file_path;
        MD_TRY(md_str_format(scratch, &file_path, "%s/output_%zu.pb", path, i));
        MD_TRY(md_output_create(scratch, file_path.data, &files[i]));
        MD_TRY_IN(md_onnx_write_value(scratch, exit->inputs[i]->name, &outputs[i], files[i]),
                  "writing '%s'", file_path.data);
        MD_TRY(md_output_flush(files[i]));
    }
    for (size_t i = 0; i < exit->input_count; i++)
        MD_TRY(md_output_commit(files[i]));
    return MD_OK;
}
