/* Writes a stretch of tasks as an ONNX model with fixed shapes. All names in it are our own. */
#include "backends/accumulator.h"
#include "backends/npu/openvino/openvino.h"
#include "exporters/onnx/onnx.h"
#include "ir/builder.h"

typedef struct writer {
    md_arena *scratch;
    md_builder builder;
    md_word_map values; /* By array. */
    md_map weights;     /* By constant, and way of reading it. */
    size_t name_count;
} writer;

void md_openvino_convert(md_tensor *target, const md_tensor *source) {
    if (target->dtype == source->dtype)
        md_tensor_copy_elements(target, 0, source, 0, source->count);
    else
        for (size_t i = 0; i < source->count; i++)
            md_tensor_set_float(target, i, md_tensor_float(source, i));
}

md_status md_openvino_form(md_arena *arena, const md_task *task, md_value *const *inputs,
                           md_form *out_form) {
    *out_form = (md_form){task->op, task->input_count, task->output_count};
    while (out_form->output_count > 1 && !task->outputs[out_form->output_count - 1])
        out_form->output_count--;
    MD_NEW(arena, out_form->inputs, task->input_count);
    size_t count = 0;
    for (size_t i = 0; i < task->input_count; i++)
        if (task->inputs[i] || !md_task_is(task, "onnx.Concat"))
            out_form->inputs[count++] = task->inputs[i] ? inputs[i] : NULL;
    while (count > 0 && !out_form->inputs[count - 1])
        count--;
    out_form->input_count = count;
    return md_attrs_copy(arena, &task->view->attrs, &out_form->attrs);
}

static md_status find_value(writer *writer, const md_array *array, md_value **out_value) {
    md_builder *builder = &writer->builder;
    *out_value = md_word_map_get(&writer->values, md_word_of(array));
    if (*out_value)
        return MD_OK;
    md_tensor *tensor;
    MD_NEED(tensor = md_arena_copy(builder->arena, &array->tensor, 1, sizeof *tensor));
    tensor->dtype = md_openvino_type(tensor->dtype);
    if (array->is_constant && tensor->dtype != array->tensor.dtype) {
        MD_TRY(
            md_tensor_create(builder->arena, tensor->dtype, tensor->rank, tensor->dims, &tensor));
        md_openvino_convert(tensor, &array->tensor);
    }
    if (array->is_constant) {
        MD_TRY(md_builder_constant(builder, tensor, out_value));
    } else {
        MD_TRY(md_value_create(builder->arena, builder->graph, MD_STR(""), out_value));
        MD_TRY(md_type_of_tensor(builder->arena, tensor, &(*out_value)->fact.type));
    }
    return md_word_map_put(&writer->values, writer->scratch, md_word_of(array), *out_value);
}

/* OpenVINO takes x - ReduceMean(x) for part of a norm, even where dropping the axes makes the mean
 * broadcast another way. */
static md_status add_reduction(writer *writer, md_form form, const md_tensor *result,
                               md_value **out_value) {
    md_builder *builder = &writer->builder;
    md_value *operands[2];
    md_attrs_remove(&form.attrs, "keepdims");
    MD_TRY(md_builder_node(builder, form, &operands[0]));
    MD_TRY(md_builder_ints(builder, result->dims, (size_t)result->rank, &operands[1]));
    return md_builder_term(builder, "Reshape(x, shape)", "x shape", operands, out_value);
}

/* OpenVINO packs a constant once, even where its readers need it in different ways. So each way of
 * reading it gets a constant of its own. */
static md_status separate_weights(writer *writer, const md_task *task, size_t index,
                                  md_value **weights) {
    md_str way;
    MD_TRY(md_str_format(writer->scratch, &way, "%zu %.*s %zu %d %d %d", (*weights)->serial,
                         MD_STR_ARG(task->op), index, (int)md_task_int(task, "group"),
                         (int)md_task_int(task, "transposed"),
                         (int)md_task_int(task, index ? "transB" : "transA")));
    md_value *copy = md_map_get(&writer->weights, way);
    if (!copy)
        MD_TRY(md_builder_constant(&writer->builder, (*weights)->initializer, &copy));
    *weights = copy;
    return md_map_put(&writer->weights, writer->scratch, way, copy);
}

static md_status add_task(writer *writer, const md_task *task) {
    md_value **inputs;
    md_value **outputs;
    MD_NEW(writer->scratch, inputs, task->input_count);
    MD_NEW(writer->scratch, outputs, task->output_count);
    for (size_t i = 0; i < task->input_count; i++)
        if (task->inputs[i])
            MD_TRY(find_value(writer, task->inputs[i], &inputs[i]));
    for (size_t i = 0; i < 2 && md_task_sums_products(task); i++)
        if (i < task->input_count && inputs[i]->initializer)
            MD_TRY(separate_weights(writer, task, i, &inputs[i]));
    md_form form;
    MD_TRY(md_openvino_form(writer->builder.arena, task, inputs, &form));
    if (md_str_starts_with(task->op, "onnx.Reduce") && !md_task_int(task, "keepdims"))
        MD_TRY(add_reduction(writer, form, &task->outputs[0]->tensor, outputs));
    else
        MD_TRY(md_builder_node(&writer->builder, form, outputs));
    for (size_t i = 0; i < form.output_count; i++)
        if (task->outputs[i])
            MD_TRY(md_word_map_put(&writer->values, writer->scratch, md_word_of(task->outputs[i]),
                                   outputs[i]));
    return MD_OK;
}

/* Names a value when it is first met, and enters it into the graph if no node makes it. */
static md_status declare(writer *writer, md_value *value) {
    if (!value || value->name.size)
        return MD_OK;
    MD_TRY(md_str_format(writer->builder.arena, &value->name, "v%zu", writer->name_count++));
    if (value->initializer)
        md_graph_add_constant(value);
    else if (!value->producer)
        MD_TRY(md_graph_add_input(writer->builder.graph, value, (md_port){value->fact.type}));
    return MD_OK;
}

static md_status attach_nodes(writer *writer) {
    for (size_t i = 0; i < writer->builder.nodes.count; i++) {
        md_node *node = writer->builder.nodes.items[i];
        for (size_t j = 0; j < node->input_count; j++)
            MD_TRY(declare(writer, node->inputs[j]));
        for (size_t j = 0; j < node->output_count; j++)
            MD_TRY(declare(writer, node->outputs[j]));
        MD_TRY(md_str_format(writer->builder.arena, &node->id, "n%zu", i));
        md_node_attach(node, NULL);
    }
    return MD_OK;
}

static md_status build(writer *writer, const md_step *step, md_str *out_names) {
    for (size_t i = 0; i < step->tasks.count; i++)
        MD_TRY_IN(add_task(writer, step->tasks.items[i]), "node '%.*s'",
                  MD_STR_ARG(step->tasks.items[i]->origin->id));
    md_value **outputs;
    MD_NEW(writer->scratch, outputs, step->output_count);
    for (size_t i = 0; i < step->output_count; i++) {
        MD_TRY(find_value(writer, step->outputs[i].array, &outputs[i]));
        /* A body may come to nothing, and each port needs a name of its own. */
        md_value *value = outputs[i];
        MD_TRY(md_builder_term(&writer->builder, "Identity(x)", "x", &value, &outputs[i]));
    }
    MD_TRY(attach_nodes(writer));
    for (size_t i = 0; i < step->input_count; i++) {
        const md_value *value = md_word_map_get(&writer->values, md_word_of(step->inputs[i].array));
        out_names[i] = value && value->is_input ? value->name : MD_STR("");
    }
    for (size_t i = 0; i < step->output_count; i++)
        out_names[step->input_count + i] = outputs[i]->name;
    return md_graph_set_outputs(writer->builder.graph, outputs, NULL, step->output_count);
}

md_status md_openvino_write_model(md_arena *scratch, const md_step *step, const char *path,
                                  md_str *out_names) {
    md_model *model;
    MD_TRY(md_model_create_in(scratch, &model));
    MD_TRY(md_opsets_set(&model->arena, &model->opsets, MD_STR(""), MD_OPENVINO_OPSET));
    MD_TRY(md_graph_create(model, MD_STR("subgraph"), &model->graph));
    writer writer = {scratch, md_builder_for(model->graph)};
    writer.builder.expands = true;
    MD_TRY(build(&writer, step, out_names));
    /* OpenVINO maps external data, and would copy weights that lay in the model's own file. */
    return md_export_onnx(model, &(md_onnx_options){.uses_external_data = true}, path);
}
