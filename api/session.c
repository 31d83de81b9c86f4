#include "api/api.h"

#include "base/suggest.h"
#include "pipeline/feed.h"
#include "pipeline/plugins/plugins.h"
#include "pipeline/run.h"

_Static_assert(sizeof(metadef_string) == sizeof(md_str), "strings pass through unchanged");

struct metadef_session {
    md_arena arena;
    md_arena scratch; /* For one run, and its results. */
    metadef_model *model;
    md_edition *edition;
    md_session *inner;
    size_t fallbacks_taken;
};

static md_status open_session(metadef_session *session, const metadef_options *options) {
    md_arena *arena = &session->arena;
    md_run_options running = *md_running_of(options);
    const md_strs *given_folders = &md_conversion_of(options)->plugin_folders;
    md_devices *devices;
    md_strs warnings = {0};
    running.draws_afresh = true;
    MD_TRY(md_str_copy(arena, running.device, &running.device));
    MD_TRY(md_run_create_devices(arena, &running, &devices));
    MD_TRY(md_plugins_extend_devices(
        devices, given_folders->count ? given_folders : &session->model->loading.plugin_folders,
        &warnings));
    for (size_t i = 0; i < warnings.count; i++)
        MD_TRY(md_api_warn(session->model, warnings.items[i]));
    return md_run_create_session(arena, devices, session->edition->model, &running,
                                 &session->inner);
}

metadef_error *metadef_session_create(metadef_model *model, const metadef_options *options,
                                      metadef_session **out_session) {
    *out_session = NULL;
    md_status status = md_api_check_usable(model);
    metadef_session *session = status ? NULL : md_allocate(md_system_allocator(), sizeof *session);
    if (!session)
        return md_public_error(status ? status : md_out_of_memory());
    *session = (metadef_session){.model = model, .edition = model->edition};
    session->edition->user_count++;
    md_arena_init(&session->arena, md_system_allocator());
    md_arena_init(&session->scratch, md_system_allocator());
    status = open_session(session, options);
    if (status)
        metadef_session_destroy(session);
    else
        *out_session = session;
    return md_public_error(status);
}

void metadef_session_destroy(metadef_session *session) {
    if (!session)
        return;
    md_arena_deinit(&session->arena);
    md_arena_deinit(&session->scratch);
    md_edition_release(session->edition);
    md_release(md_system_allocator(), session);
}

const char *metadef_session_device(const metadef_session *session) {
    return md_session_device(session->inner)->name.data;
}

static const md_type_kind kinds[] = {
    [METADEF_TENSOR] = MD_TYPE_TENSOR,
    [METADEF_SEQUENCE] = MD_TYPE_SEQUENCE,
    [METADEF_OPTIONAL] = MD_TYPE_OPTIONAL,
    [METADEF_MAP] = MD_TYPE_MAP,
};

static md_status read_tensor(md_arena *arena, const metadef_data *data,
                             const md_tensor **out_tensor) {
    md_dtype dtype = md_dtype_of_code(data->dtype);
    md_tensor *tensor;
    if (!dtype || data->rank < 0 || data->rank > MD_MAX_RANK)
        return md_error(MD_ERR_USAGE, "its dtype or its rank is not valid");
    MD_TRY(md_tensor_wrap(arena, dtype, data->rank, data->dims, MD_ENCODING_RAW,
                          (md_str){data->elements, data->size_bytes}, &tensor));
    return md_tensor_load(arena, tensor, out_tensor);
}

static md_status read_data(md_arena *arena, const metadef_data *data, int depth,
                           md_object *out_object) {
    if ((size_t)data->kind >= MD_COUNT_OF(kinds) || depth > MD_MAX_NESTING)
        return md_error(MD_ERR_USAGE, "its kind is not valid, or it is nested too deeply");
    *out_object = (md_object){.kind = kinds[data->kind], .dtype = md_dtype_of_code(data->dtype)};
    if (data->kind == METADEF_TENSOR || data->kind == METADEF_MAP)
        MD_TRY(read_tensor(arena, data, &out_object->tensor));
    if (data->kind == METADEF_TENSOR)
        return MD_OK;
    if ((data->kind == METADEF_OPTIONAL && data->item_count > 1) ||
        (data->kind == METADEF_MAP && data->item_count != out_object->tensor->count))
        return md_error(MD_ERR_USAGE, "it has a wrong number of items");
    md_object *items;
    MD_NEW(arena, items, data->item_count);
    for (size_t i = 0; i < data->item_count; i++)
        MD_TRY(read_data(arena, &data->items[i], depth + 1, &items[i]));
    out_object->items = items;
    out_object->count = data->item_count;
    return MD_OK;
}

static md_status write_data(md_arena *arena, md_object object, metadef_data *out_data) {
    metadef_data *items;
    MD_NEW(arena, items, object.count);
    for (size_t i = 0; i < object.count; i++)
        MD_TRY(write_data(arena, object.items[i], &items[i]));
    *out_data = (metadef_data){.item_count = object.count, .items = items};
    for (size_t kind = 0; kind < MD_COUNT_OF(kinds); kind++)
        if (kinds[kind] == object.kind)
            out_data->kind = (metadef_kind)kind;
    const md_tensor *tensor = object.tensor;
    out_data->dtype = (int32_t)(tensor ? tensor->dtype : object.dtype);
    if (tensor) {
        out_data->rank = tensor->rank;
        out_data->dims = tensor->dims;
        out_data->elements = tensor->data;
        out_data->size_bytes = tensor->size_bytes;
    }
    return MD_OK;
}

static md_status feed(md_arena *arena, const md_graph *graph, const metadef_input *input,
                      md_object *objects) {
    md_suggestion suggestion = {.typed = md_str_of(input->name)};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *value = graph->inputs.items[i];
        if (md_value_is_frozen(value) || !md_str_equal(value->name, suggestion.typed))
            continue;
        MD_TRY_IN(read_data(arena, &input->data, 0, &objects[i]), "input '%s'", input->name);
        return md_feed_adapt(arena, graph, i, &objects[i]);
    }
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!md_value_is_frozen(graph->inputs.items[i]))
            md_suggestion_offer(&suggestion, graph->inputs.items[i]->name);
    return md_suggestion_error(&suggestion, MD_ERR_USAGE, "input");
}

static md_status take_fallbacks(metadef_session *session) {
    const md_refusals *fallbacks = md_session_fallbacks(session->inner);
    for (; session->fallbacks_taken < fallbacks->count; session->fallbacks_taken++) {
        md_str warning;
        MD_TRY(md_refusal_describe(&session->scratch, &fallbacks->items[session->fallbacks_taken],
                                   &warning));
        MD_TRY(md_api_warn(session->model, warning));
    }
    return md_api_take_warnings(session->model, session->edition);
}

static md_status run(metadef_session *session, const metadef_input *inputs, size_t input_count,
                     metadef_data **out_results) {
    md_arena *arena = &session->scratch;
    const md_graph *graph = session->edition->model->graph;
    md_object *given;
    md_object *outputs;
    MD_TRY(md_api_check_files(session->edition));
    MD_NEW(arena, given, graph->inputs.count);
    MD_NEW(arena, outputs, graph->exit->input_count);
    MD_NEW(arena, *out_results, graph->exit->input_count);
    for (size_t i = 0; i < input_count; i++)
        MD_TRY(feed(arena, graph, &inputs[i], given));
    MD_TRY(md_run_complete_inputs(arena, graph, given, &given));
    MD_TRY(md_session_run(session->inner, given, outputs));
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(write_data(arena, outputs[i], &(*out_results)[i]));
    return take_fallbacks(session);
}

metadef_error *metadef_session_run(metadef_session *session, const metadef_input *inputs,
                                   size_t input_count, const metadef_data **out_results,
                                   size_t *out_result_count) {
    metadef_data *results = NULL;
    md_arena_reset(&session->scratch);
    md_status status = run(session, inputs, input_count, &results);
    *out_results = status ? NULL : results;
    *out_result_count = status ? 0 : session->edition->model->graph->exit->input_count;
    return md_public_error(status);
}
