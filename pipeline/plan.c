#include "pipeline/plan.h"

#include "backends/plan/plan.h"
#include "ir/sample.h"
#include "pipeline/samples.h"

/* Stand-ins for dynamic sizes, tried in turn until the model accepts one. */
static const md_sizing sizings[] = {{1, 224}, {1, 256}, {1, 32}, {1, 8}};

typedef struct describer {
    md_arena *arena;
    md_plan_report *report;
    bool is_symbolic;
} describer;

static md_status describe_output(describer *describer, const md_access *output, md_plan_row *row) {
    const md_array *array = output->array;
    const md_value *value = array->value;
    md_plan_value described = {value ? value->name : MD_STR(""), value ? value->fact.type : NULL,
                               md_memory_layout_name(output->layout, array->tensor.rank)};
    if (!describer->is_symbolic || !value || value->fact.type->rank != array->tensor.rank)
        MD_TRY(md_type_of_tensor(describer->arena, &array->tensor, &described.type));
    MD_PUSH(describer->arena, &row->outputs, described);
    return MD_OK;
}

static bool writes_in_place(const md_step *step) {
    md_buffer *output = step->output_count ? step->outputs[0].buffer : NULL;
    for (size_t i = 0; output && i < step->input_count; i++) {
        size_t input_offset, output_offset;
        md_buffer *input = step->inputs[i].buffer;
        if (input &&
            md_buffer_root(input, &input_offset) == md_buffer_root(output, &output_offset) &&
            input_offset == output_offset)
            return true;
    }
    return false;
}

static md_status describe_step(describer *describer, const md_step *step, size_t first_row) {
    static const char *const kinds[] = {"kernel", "view", "convert", "upload", "download"};
    md_step_kind kind = md_step_kind_of(step);
    md_plan_row row = {kinds[kind], step->device,
                       kind == MD_STEP_VIEW ? "view" : step->kernel->name, step->plan->graph};
    row.is_launch = kind != MD_STEP_VIEW;
    row.is_in_place = kind == MD_STEP_KERNEL && writes_in_place(step);
    row.stream = step->stream;
    row.error = row.is_launch ? step->error : 0;
    if (kind == MD_STEP_CONVERT)
        row.input_layout =
            md_memory_layout_name(step->inputs[0].layout, step->inputs[0].array->tensor.rank);
    MD_TRY(md_step_list_nodes(step, describer->arena, &row.nodes));
    for (size_t i = 0; i < step->output_count; i++)
        if (step->outputs[i].array)
            MD_TRY(describe_output(describer, &step->outputs[i], &row));
    for (size_t i = 0; i < step->waits.count; i++)
        MD_PUSH(describer->arena, &row.waits, first_row + step->waits.items[i]->index);
    describer->report->launch_count += row.is_launch;
    MD_PUSH(describer->arena, &describer->report->rows, row);
    return MD_OK;
}

static md_status describe_evaluated(describer *describer, const md_plan *plan) {
    const md_node *node = plan->evaluated;
    md_plan_row row = {"evaluator", md_session_host(describer->report->session), "reference",
                       plan->graph, .reason = plan->reason};
    row.is_launch = !md_node_has_subgraphs(node) && !md_node_function(node);
    MD_PUSH(describer->arena, &row.nodes, node);
    for (size_t i = 0; i < node->output_count; i++) {
        const md_value *value = node->outputs[i];
        if (value)
            MD_PUSH(describer->arena, &row.outputs, (md_plan_value){value->name, value->fact.type});
    }
    describer->report->launch_count += row.is_launch;
    MD_PUSH(describer->arena, &describer->report->rows, row);
    return MD_OK;
}

/* Scratch, and a size that has no formula, count as they are at the stand-in sizes. */
static md_dim symbolic_size(md_dim_pool *dims, const md_buffer *buffer) {
    const md_array *array = buffer->array;
    const md_type *type = array && array->value ? array->value->fact.type : &md_type_unknown;
    if (type->rank == MD_RANK_UNKNOWN || buffer->size_bytes % array->tensor.count != 0)
        return md_dim_of((int64_t)buffer->size_bytes);
    md_dim size = md_dim_multiply(dims, md_dim_product(dims, type->dims, (size_t)type->rank),
                                  md_dim_of((int64_t)(buffer->size_bytes / array->tensor.count)));
    return md_dim_is_expressible(size) ? size : md_dim_of((int64_t)buffer->size_bytes);
}

static md_status find_formula(md_arena *arena, const md_plan *plan, const md_memory_use *use,
                              md_str *out_formula) {
    md_dim_pool *dims = plan->graph->model->dims;
    md_dim total = md_dim_of(0);
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const md_buffer *buffer = plan->buffers.items[i];
        if (buffer->kind == MD_BUFFER_TEMPORARY && md_memory_of(buffer->device) == use->device &&
            buffer->first_step <= use->fullest_step && use->fullest_step <= buffer->last_step)
            total = md_dim_add(dims, total, symbolic_size(dims, buffer));
    }
    if (md_dim_is_constant(total) || !md_dim_is_expressible(total))
        return md_dim_pool_status(dims);
    md_text *text;
    MD_TRY(md_text_create(arena, &text));
    md_dim_print(text, total);
    *out_formula = md_text_str(text);
    return md_text_status(text);
}

/* Plans share their pools, so the largest need counts. */
static md_status describe_memory(describer *describer, const md_plan *plan,
                                 const md_memory_use *use) {
    md_plan_report *report = describer->report;
    md_plan_memory_row row = {use->device ? use->device->name : MD_STR("cpu"), use->size_bytes,
                              use->lower_bound_bytes};
    if (describer->is_symbolic)
        MD_TRY(find_formula(describer->arena, plan, use, &row.formula));
    for (size_t i = 0; i < report->memory.count; i++) {
        if (!md_str_equal(report->memory.items[i].device, row.device))
            continue;
        if (row.size_bytes > report->memory.items[i].size_bytes)
            report->memory.items[i] = row;
        return MD_OK;
    }
    MD_PUSH(describer->arena, &report->memory, row);
    return MD_OK;
}

static md_status describe_plan(describer *describer, const md_plan *plan) {
    md_plan_report *report = describer->report;
    if (plan->evaluated)
        return describe_evaluated(describer, plan);
    size_t first_row = report->rows.count;
    for (size_t i = 0; i < plan->steps.count; i++)
        MD_TRY(describe_step(describer, plan->steps.items[i], first_row));
    for (size_t i = 0; i < plan->memory.count; i++)
        MD_TRY(describe_memory(describer, plan, &plan->memory.items[i]));
    for (size_t i = 0; i < plan->folded.count; i++)
        MD_PUSH(describer->arena, &report->folded, plan->folded.items[i]);
    for (size_t i = plan->unfused.count; i-- > 0;)
        MD_PUSH(describer->arena, &report->unfused, plan->unfused.items[i]);
    return MD_OK;
}

static md_status plan_on(md_arena *arena, md_session *session, const md_graph *graph,
                         const md_object *inputs) {
    md_object *completed;
    MD_TRY(md_run_complete_inputs(arena, graph, inputs, &completed));
    return md_session_plan(session, completed);
}

static md_status plan_on_sizing(md_arena *arena, const md_graph *graph, md_sizing sizing,
                                md_plan_report *report) {
    md_sampler sampler = {arena, {0}, sizing, MD_SPREAD_POSITIVE, (size_t)1 << 28};
    md_object *inputs;
    MD_NEW(arena, inputs, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *input = graph->inputs.items[i];
        if (!input->initializer && input->fact.type->kind != MD_TYPE_OPTIONAL)
            MD_TRY_IN(md_sample(&sampler, input, NULL, &inputs[i]), "making up input '%.*s'",
                      MD_STR_ARG(input->name));
    }
    if (sampler.settled.count)
        MD_TRY(md_sampler_describe(&sampler, &report->sizes));
    return plan_on(arena, report->session, graph, inputs);
}

/* Sizes that are linked without saying so take the search that verifying makes. */
static md_status plan_on_stand_ins(md_arena *arena, const md_graph *graph, md_plan_report *report) {
    for (size_t i = 0; i < MD_COUNT_OF(sizings); i++) {
        md_status status = plan_on_sizing(arena, graph, sizings[i], report);
        if (md_status_code(status) != MD_ERR_INVALID && md_status_code(status) != MD_ERR_LIMIT)
            return status;
        md_status_free(status);
    }
    md_model_samples samples;
    const md_convert_options options = {.effort = MD_EFFORT_OF_A_RUN};
    MD_TRY(md_samples_collect(arena, graph, &options, &samples));
    if (!samples.list.count)
        return md_error(MD_ERR_INVALID, "%.*s", MD_STR_ARG(samples.obstacle));
    report->sizes = samples.list.items[0].label;
    return plan_on(arena, report->session, graph, samples.list.items[0].inputs);
}

md_status md_plan_model(md_arena *arena, md_devices *devices, const md_model *model,
                        const md_object *inputs, const md_run_options *options,
                        md_plan_report *out_report) {
    *out_report = (md_plan_report){0};
    MD_TRY(md_run_create_session(arena, devices, model, options, &out_report->session));
    MD_TRY(inputs ? plan_on(arena, out_report->session, model->graph, inputs)
                  : plan_on_stand_ins(arena, model->graph, out_report));
    describer describer = {arena, out_report, !inputs};
    const md_plans *plans = md_session_plans(out_report->session);
    for (size_t i = 0; i < plans->count; i++)
        MD_TRY(describe_plan(&describer, plans->items[i]));
    return MD_OK;
}
