/* Saves one node as a model of its own, in the layout of ONNX's test cases. */
#include "base/file.h"
#include "base/path.h"
#include "formats/onnx/value.h"
#include "ir/infer.h"
#include "pipeline/compare/work.h"
#include "pipeline/convert.h"
#include "pipeline/cut.h"

md_status md_triage_check_dump(md_arena *arena, const char *folder) {
    md_file_kind kind = md_file_kind_of(folder);
    md_strs names = {0};
    if (kind == MD_FILE_FOLDER)
        MD_TRY(md_folder_list(arena, folder, &names));
    if (kind == MD_FILE_ABSENT || (kind == MD_FILE_FOLDER && !names.count))
        return MD_OK;
    /* It could hold the model itself, or inputs that would pass for the node's. */
    return md_error(MD_ERR_INVALID, "--dump needs a new or empty folder, and '%s' is neither",
                    folder);
}

/* The cut wants a type for each new input, which inference may not have found. */
static md_status pin_type(md_model *model, md_value *value, md_object object) {
    if (object.kind == MD_TYPE_UNKNOWN)
        return MD_OK;
    MD_TRY(md_type_of_object(&model->arena, object, &value->declared));
    for (size_t i = 0; i < model->graph->inputs.count; i++)
        if (model->graph->inputs.items[i] == value)
            model->graph->input_ports.items[i].declared = value->declared;
    return MD_OK;
}

/* Gives the objects of the model that is left, by name. */
static md_status cut_down(md_arena *arena, const md_triage_work *work, const md_triage_row *row,
                          md_map *objects) {
    md_model *model = work->graph->model;
    md_isolation isolation;
    md_convert_options cut = {0};
    MD_TRY(md_triage_isolate(arena, work, row->node, &isolation));
    for (size_t i = 0; i < isolation.given.count; i++) {
        md_value *value = isolation.given.items[i];
        MD_TRY(pin_type(model, value, isolation.inputs.items[i]));
        MD_TRY(md_map_put(objects, arena, value->name, &isolation.inputs.items[i]));
        MD_PUSH(arena, &cut.from, value->name);
    }
    for (size_t i = 0; i < isolation.wanted.count; i++) {
        const md_value *value = isolation.wanted.items[i];
        MD_TRY(md_map_put(objects, arena, value->name,
                          md_word_map_get(&work->shared, md_word_of(value))));
        MD_PUSH(arena, &cut.outputs, value->name);
    }
    if (!cut.outputs.count)
        MD_PUSH(arena, &cut.outputs, row->value->name);
    MD_TRY(md_model_cut(model, &cut));
    for (size_t i = 0; i < model->graph->inputs.count; i++) {
        md_value *input = model->graph->inputs.items[i];
        const md_object *object = md_map_get(objects, input->name);
        if (object)
            MD_TRY(pin_type(model, input, *object));
        input->declared = NULL;
    }
    md_findings findings;
    return md_infer_model_findings(model, arena, &findings);
}

typedef MD_VEC(md_output *) outputs;

static md_status stage(md_arena *arena, const char *prefix, md_value *const *values, size_t count,
                       const md_map *objects, outputs *files) {
    for (size_t i = 0, number = 0; i < count; i++) {
        const md_object *object = md_map_get(objects, values[i]->name);
        if (!object || object->kind == MD_TYPE_UNKNOWN)
            continue;
        md_str path;
        md_output *file;
        MD_TRY(md_str_format(arena, &path, "%s_%zu.pb", prefix, number++));
        MD_TRY(md_output_create(arena, path.data, &file));
        MD_TRY_IN(md_onnx_write_value(arena, values[i]->name, object, file), "writing '%s'",
                  path.data);
        MD_TRY(md_output_flush(file));
        MD_PUSH(arena, files, file);
    }
    return MD_OK;
}

md_status md_triage_dump(md_arena *arena, const md_triage *triage, const md_triage_row *row,
                         const char *folder) {
    const md_graph *graph = triage->work->graph;
    md_map objects = {0};
    MD_TRY(md_triage_check_dump(arena, folder));
    MD_TRY(cut_down(arena, triage->work, row, &objects));
    md_str data;
    md_str path;
    outputs files = {0};
    MD_TRY(md_str_format(arena, &data, "%s/test_data_set_0", folder));
    MD_TRY(md_folder_make(data.data));
    MD_TRY(md_str_format(arena, &path, "%s/input", data.data));
    MD_TRY(stage(arena, path.data, graph->inputs.items, graph->inputs.count, &objects, &files));
    MD_TRY(md_str_format(arena, &path, "%s/output", data.data));
    MD_TRY(
        stage(arena, path.data, graph->exit->inputs, graph->exit->input_count, &objects, &files));
    MD_TRY(md_str_format(arena, &path, "%s/model.onnx", folder));
    MD_TRY(md_convert_write(graph->model, path.data, &(md_convert_options){0}));
    for (size_t i = 0; i < files.count; i++)
        MD_TRY(md_output_commit(files.items[i]));
    return MD_OK;
}
