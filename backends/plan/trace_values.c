/* The values that tracing meets: inputs, constants, and what can be computed from those. */
#include "backends/plan/tracer.h"

#include "ir/infer.h"

md_traced *md_tracer_find(const md_tracer *tracer, const md_value *value) {
    return md_word_map_get(&tracer->traced, md_word_of(value));
}

md_status md_tracer_bind(md_tracer *tracer, const md_value *value, md_traced *traced) {
    /* What a body makes has no name. */
    if (value->name.size)
        traced->array.value = value;
    return md_word_map_put(&tracer->traced, tracer->arena, md_word_of(value), traced);
}

md_status md_tracer_add(md_tracer *tracer, md_value *shadow, md_traced **out_traced) {
    const md_type *type = shadow->fact.type;
    int64_t count;
    if (type->kind != MD_TYPE_TENSOR)
        return md_decline("it works on more than tensors");
    if (type->dtype == MD_STRING)
        return md_decline("it works on strings");
    if (type->dtype == MD_DTYPE_UNKNOWN || !md_type_count(type, &count))
        return md_decline("the size of its result depends on data");
    md_traced *traced;
    int64_t *dims;
    MD_NEW(tracer->arena, traced, 1);
    MD_NEW(tracer->arena, dims, (size_t)type->rank);
    for (int axis = 0; axis < type->rank; axis++)
        dims[axis] = type->dims[axis].value;
    md_tensor *tensor = &traced->array.tensor;
    *tensor = (md_tensor){.dtype = type->dtype, .rank = type->rank, .dims = dims};
    MD_TRY(md_tensor_measure(type->dtype, type->rank, dims, &tensor->count, &tensor->size_bytes));
    traced->array.index = tracer->plan->array_count++;
    traced->shadow = shadow;
    if (tensor->count == 0)
        MD_TRY(md_traced_set_constant(tracer, traced, &(md_tensor){.data = traced}, false));
    *out_traced = traced;
    return md_tracer_bind(tracer, shadow, traced);
}

md_status md_traced_set_constant(md_tracer *tracer, md_traced *traced, const md_tensor *tensor,
                                 bool is_lasting) {
    traced->array.tensor.data = tensor->data;
    traced->array.is_constant = true;
    traced->array.is_lasting = is_lasting;
    return md_value_set_constant(tracer->arena, traced->shadow, &traced->array.tensor);
}

static md_status add_like(md_tracer *tracer, const md_tensor *tensor, md_traced **out_traced) {
    md_value *shadow;
    MD_TRY(md_value_create(tracer->arena, (md_graph *)tracer->plan->graph, MD_STR(""), &shadow));
    MD_TRY(md_type_of_tensor(tracer->arena, tensor, &shadow->fact.type));
    return md_tracer_add(tracer, shadow, out_traced);
}

static md_status remember(md_planner *planner, const md_value *value, const md_tensor *tensor) {
    return md_word_map_put(&planner->constants, planner->arena, md_word_of(value), tensor);
}

/* NULL unless the value is the same in every run. */
static md_status find_lasting(md_planner *planner, const md_value *value,
                              const md_tensor **out_tensor) {
    *out_tensor = md_word_map_get(&planner->constants, md_word_of(value));
    bool may_be_given = value->is_input && value->graph != planner->graph;
    if (*out_tensor || !value->initializer || may_be_given ||
        md_word_map_get(&planner->fed, md_word_of(value)))
        return MD_OK;
    *out_tensor = value->initializer;
    if (value->initializer->encoding == MD_ENCODING_RAW)
        return MD_OK;
    MD_TRY(md_tensor_load(planner->arena, value->initializer, out_tensor));
    return remember(planner, value, *out_tensor);
}

/* What an earlier plan computed from sizes stays a constant, so that reshapes can be planned. */
static md_status read_from_evaluator(md_tracer *tracer, const md_value *value,
                                     md_traced **out_traced) {
    md_planner *planner = tracer->plan->planner;
    md_object object;
    md_plan_port port = {0};
    MD_TRY(md_evaluator_read(&planner->evaluator, value, &object));
    MD_TRY(md_evaluator_slot(&planner->evaluator, value, &port.slot));
    if (object.kind != MD_TYPE_TENSOR)
        return md_decline("it works on more than tensors");
    MD_TRY(add_like(tracer, object.tensor, out_traced));
    if (md_word_map_get(&planner->measures, md_word_of(value)) &&
        object.tensor->count <= MD_MOST_ELEMENTS) {
        md_tensor *copy;
        MD_TRY(md_tensor_clone(tracer->arena, object.tensor, &copy));
        MD_TRY(md_traced_set_constant(tracer, *out_traced, copy, false));
    }
    port.array = &(*out_traced)->array;
    MD_PUSH(tracer->arena, &tracer->plan->inputs, port);
    return MD_OK;
}

md_status md_tracer_read(md_tracer *tracer, const md_value *value, md_traced **out_traced) {
    *out_traced = md_tracer_find(tracer, value);
    if (*out_traced)
        return MD_OK;
    /* One without a name was made for this plan, by a view or a body. */
    bool is_lasting = value->name.size > 0 || !value->initializer;
    const md_tensor *tensor = value->initializer;
    if (is_lasting)
        MD_TRY(find_lasting(tracer->plan->planner, value, &tensor));
    else if (tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_tensor_load(tracer->arena, tensor, &tensor));
    if (tensor) {
        MD_TRY(add_like(tracer, tensor, out_traced));
        MD_TRY(md_traced_set_constant(tracer, *out_traced, tensor, is_lasting));
    } else {
        MD_TRY(read_from_evaluator(tracer, value, out_traced));
    }
    return md_tracer_bind(tracer, value, *out_traced);
}

md_status md_tracer_forward(md_tracer *tracer, const md_node *node, md_value *const *results) {
    for (size_t i = 0; i < node->output_count; i++) {
        md_traced *result;
        if (!node->outputs[i])
            continue;
        if (!results[i])
            return md_decline("nothing gives its output %zu", i);
        MD_TRY(md_tracer_read(tracer, results[i], &result));
        /* Which constant it is may depend on sizes, even where the constant does not. */
        if (result->array.is_lasting) {
            const md_tensor *tensor = &result->array.tensor;
            MD_TRY(add_like(tracer, tensor, &result));
            MD_TRY(md_traced_set_constant(tracer, result, tensor, false));
        }
        MD_TRY(md_tracer_bind(tracer, node->outputs[i], result));
    }
    return MD_OK;
}

static md_traced *traced_output(const md_task *task, size_t index) {
    return (md_traced *)task->outputs[index];
}

/* Inference has followed small integers, so Shape gives a constant though its input is none. */
static md_status adopt_elements(md_tracer *tracer, md_traced *traced) {
    const md_dim *elements = traced->shadow->fact.elements;
    const md_tensor *shape = &traced->array.tensor;
    for (size_t i = 0; elements && i < shape->count; i++)
        if (!md_dim_is_constant(elements[i]))
            return MD_OK;
    if (!elements)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(md_tensor_create(tracer->arena, shape->dtype, shape->rank, shape->dims, &tensor));
    for (size_t i = 0; i < shape->count; i++)
        md_tensor_set_int(tensor, i, elements[i].value);
    return md_traced_set_constant(tracer, traced, tensor, false);
}

static md_status compute(md_tracer *tracer, md_arena *arena, const md_task *task,
                         md_object *outputs) {
    const md_view *view = task->view;
    if (md_task_is_reshape(task)) {
        md_tensor *reshaped;
        const md_tensor *shape = &task->outputs[0]->tensor;
        MD_TRY(md_tensor_reshape(arena, &task->inputs[0]->tensor, shape->rank, shape->dims,
                                 &reshaped));
        outputs[0] = md_object_of(reshaped);
        return MD_OK;
    }
    md_object *inputs;
    MD_NEW(tracer->arena, inputs, view->input_count);
    for (size_t i = 0; i < view->input_count; i++)
        if (view->inputs[i])
            inputs[i] = md_object_of(view->inputs[i]->fact.tensor);
    return md_eval_node(arena, view, inputs, NULL, outputs);
}

static bool reads_only_lasting(const md_tracer *tracer, const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !md_tracer_find(tracer, node->inputs[i])->array.is_lasting)
            return false;
    return !tracer->origin;
}

bool md_tracer_depends_on_sizes_alone(const md_tracer *tracer, const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !md_tracer_find(tracer, node->inputs[i])->array.is_constant)
            return false;
    return !reads_only_lasting(tracer, node);
}

/* What follows from weights alone is computed once, for all plans. */
static md_status fold_constants(md_tracer *tracer, const md_node *node, md_task *task) {
    md_planner *planner = tracer->plan->planner;
    bool is_lasting = reads_only_lasting(tracer, node);
    bool is_known = is_lasting;
    md_object *outputs;
    MD_NEW(tracer->arena, outputs, node->output_count);
    for (size_t i = 0; is_known && i < node->output_count; i++) {
        outputs[i].tensor = md_word_map_get(&planner->constants, md_word_of(node->outputs[i]));
        is_known = outputs[i].tensor || !node->outputs[i];
    }
    if (!is_known)
        MD_TRY(compute(tracer, is_lasting ? planner->arena : tracer->arena, task, outputs));
    for (size_t i = 0; i < node->output_count; i++) {
        const md_tensor *tensor = outputs[i].tensor;
        if (!node->outputs[i])
            continue;
        if (!tensor || tensor->dtype != task->outputs[i]->tensor.dtype ||
            !md_tensor_same_shape(tensor, &task->outputs[i]->tensor))
            return md_decline("its result is not what its definition says");
        if (is_lasting)
            MD_TRY(remember(planner, node->outputs[i], tensor));
        MD_TRY(md_traced_set_constant(tracer, traced_output(task, i), tensor, is_lasting));
        task->outputs[i]->folded_from = task;
    }
    return MD_OK;
}

md_status md_tracer_fold(md_tracer *tracer, const md_node *node, md_task *task,
                         bool *out_is_folded) {
    bool reads_constants = true;
    for (size_t i = 0; i < task->input_count; i++)
        reads_constants = reads_constants && (!task->inputs[i] || task->inputs[i]->is_constant);
    *out_is_folded = true;
    /* A plugin's operator may have nothing but its kernel. */
    const md_opdef *def = task->view->def;
    if (reads_constants && (def->body || (def->code && def->code->run)))
        return fold_constants(tracer, node, task);
    for (size_t i = 0; i < task->output_count; i++) {
        if (task->outputs[i])
            MD_TRY(adopt_elements(tracer, traced_output(task, i)));
        *out_is_folded = *out_is_folded && (!task->outputs[i] || task->outputs[i]->is_constant);
    }
    return MD_OK;
}
