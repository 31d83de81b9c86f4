/* The first step, in which both sides run and every node is measured; and the order of the rest. */
#include "ir/compare.h"
#include "backends/accumulator.h"
#include "backends/reference.h"
#include "pipeline/compare/work.h"

/* Each type that a side holds may raise it. */
static const double USUAL_TOLERANCE = 1e-3;

static md_status keep(md_triage_work *work, md_str name, md_object object) {
    md_object *copy;
    MD_NEW(work->arena, copy, 1);
    MD_TRY(md_object_clone(work->arena, object, copy));
    return md_map_put(&work->record, work->arena, name, copy);
}

static md_status record_node(void *context, const md_node *node, const md_object *results) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && results[i].kind != MD_TYPE_UNKNOWN)
            MD_TRY(keep(context, node->outputs[i]->name, results[i]));
    return MD_OK;
}

/* Notes the record's value as one that the subject's nodes can be given. */
static md_status share(md_triage_work *work, const md_value *value, md_object like) {
    md_object *object;
    MD_NEW(work->arena, object, 1);
    *object = *(const md_object *)md_map_get(&work->record, value->name);
    if (like.kind == MD_TYPE_TENSOR) {
        if (work->options->against.size)
            MD_TRY(md_triage_unblock(work->arena, like.tensor, object));
        MD_TRY(md_object_retype(work->arena, like.tensor->dtype, object));
        if (object->tensor->dtype != like.tensor->dtype)
            return MD_OK;
    }
    return md_word_map_put(&work->shared, work->arena, md_word_of(value), object);
}

static md_status measure_outputs(md_arena *scratch, md_triage_work *work, const md_node *node,
                                 const md_object *results) {
    md_triage_row *row = NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        const md_value *value = node->outputs[i];
        if (!value || results[i].kind == MD_TYPE_UNKNOWN || !md_map_get(&work->record, value->name))
            continue;
        md_gap gap;
        MD_TRY(md_triage_measure(scratch, work, value, results[i], &gap));
        if (!gap.mismatch.size)
            MD_TRY(share(work, value, results[i]));
        if (!row)
            MD_NEW(work->arena, row, 1);
        if (!row->node || gap.relative > row->gap.relative)
            *row = (md_triage_row){node, value, gap};
    }
    if (!row) {
        work->triage->unmatched_count++;
        return MD_OK;
    }
    MD_PUSH(work->arena, &work->triage->rows, row);
    return md_word_map_put(&work->rows, work->arena, md_word_of(node), row);
}

static md_status measure_node(void *context, const md_node *node, const md_object *results) {
    md_triage_work *work = context;
    md_arena scratch;
    md_arena_init(&scratch, work->arena->allocator);
    md_status status = measure_outputs(&scratch, work, node, results);
    md_arena_deinit(&scratch);
    return status;
}

static md_dtype held_as(const md_device *device, const md_array *array) {
    md_dtype dtype = array ? array->tensor.dtype : MD_DTYPE_UNKNOWN;
    if (device->computes_in && md_dtype_is_float(dtype))
        return device->computes_in;
    return device->stored_as && dtype ? device->stored_as(device, dtype) : dtype;
}

/* The reference kernel declares nothing, and sums in doubles. */
static md_dtype accumulator_of(const md_step *step, const md_task *task) {
    bool sums = md_task_sums_products(task) && task->inputs[0] &&
                md_dtype_is_float(task->inputs[0]->tensor.dtype);
    return step->kernel == &md_reference_kernel && sums ? MD_FLOAT64 : step->accumulator;
}

typedef struct surveyor {
    md_triage_work *work;
    md_map *placements;
} surveyor;

/* Of the steps of a node and of its subgraphs, the first that has an accumulator speaks for it, or
 * else the first. */
static md_status note_tasks(surveyor *surveyor, const md_step *step, md_tasks tasks) {
    md_arena *arena = surveyor->work->arena;
    md_triage *triage = surveyor->work->triage;
    for (size_t i = 0; i < tasks.count; i++) {
        const md_task *task = tasks.items[i];
        const md_node *node = task->origin;
        while (node->graph->owner)
            node = node->graph->owner;
        md_placement *placement;
        MD_NEW(arena, placement, 1);
        *placement = (md_placement){step->device,
                                    step->kernel->name,
                                    held_as(step->device, md_task_input(task, 0)),
                                    held_as(step->device, md_task_output(task, 0)),
                                    accumulator_of(step, task),
                                    step->error};
        triage->tolerance = md_tolerance_for(placement->output, triage->tolerance);
        if (task->outputs[0])
            triage->tolerance = md_tolerance_for(task->outputs[0]->tensor.dtype, triage->tolerance);
        for (size_t j = 0; j < node->output_count; j++) {
            if (!node->outputs[j] || node->graph != node->graph->model->graph)
                continue;
            const md_placement *earlier = md_map_get(surveyor->placements, node->outputs[j]->name);
            if (!earlier || (!earlier->accumulator && placement->accumulator))
                MD_TRY(md_map_put(surveyor->placements, arena, node->outputs[j]->name, placement));
        }
    }
    return MD_OK;
}

static md_status note_step(void *context, const md_step *step) {
    MD_TRY(note_tasks(context, step, step->tasks));
    return step->pointwise ? note_tasks(context, step, step->pointwise->tasks) : MD_OK;
}

/* The outputs are copied to the work's arena. */
static md_status run_in(md_arena *scratch, md_triage_work *work, int side,
                        const md_eval_watcher *watcher, md_object **out_outputs) {
    const md_graph *graph = work->options->models[side]->graph;
    md_session_options options = work->options->sessions[side];
    options.watcher = watcher;
    md_session *session;
    md_object *outputs;
    MD_NEW(work->arena, outputs, graph->exit->input_count);
    MD_TRY(md_session_create(scratch, work->options->devices, graph, &options, &session));
    MD_TRY(md_session_run(session, work->inputs[side], outputs));
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(md_object_clone(work->arena, outputs[i], &outputs[i]));
    *out_outputs = outputs;
    if (!watcher)
        return MD_OK;
    work->triage->devices[side] = md_session_device(session)->name;
    work->triage->is_simulated[side] = md_session_device(session)->is_simulator;
    work->triage->fallback_counts[side] = md_session_fallbacks(session)->count;
    return md_session_visit_steps(session, note_step, &(surveyor){work, &work->placements[side]});
}

static md_status run_once(md_triage_work *work, int side, const md_eval_watcher *watcher,
                          md_object **out_outputs) {
    md_arena scratch;
    md_arena_init(&scratch, work->arena->allocator);
    md_status status = run_in(&scratch, work, side, watcher, out_outputs);
    md_arena_deinit(&scratch);
    MD_TRY_IN(status, "running side %c", 'A' + side);
    return MD_OK;
}

/* A watched run fuses nothing, and so would hide a fault in a fused kernel. */
static md_status run_side(md_triage_work *work, int side, md_object **out_outputs) {
    md_eval_watcher watcher = {side == work->subject ? measure_node : record_node, work};
    MD_TRY(run_once(work, side, &watcher, out_outputs));
    if (md_str_is(work->triage->devices[side], "reference"))
        return MD_OK;
    return run_once(work, side, NULL, out_outputs);
}

/* The first model's output that goes with one of the second's: by name, or else by position. */
static size_t find_partner(const md_node *first, const md_node *second, size_t index) {
    for (size_t i = 0; i < first->input_count; i++)
        if (md_str_equal(first->inputs[i]->name, second->inputs[index]->name))
            return i;
    return first->input_count == second->input_count ? index : SIZE_MAX;
}

static md_status run_both(md_triage_work *work) {
    const md_node *first = work->options->models[MD_SIDE_A]->graph->exit;
    const md_node *second = work->graph->exit;
    md_object *outputs[MD_SIDE_COUNT];
    MD_TRY(run_side(work, MD_SIDE_A, &outputs[MD_SIDE_A]));
    for (size_t i = 0; i < second->input_count; i++) {
        size_t partner = find_partner(first, second, i);
        if (partner != SIZE_MAX &&
            !md_str_equal(first->inputs[partner]->name, second->inputs[i]->name))
            MD_TRY(keep(work, second->inputs[i]->name, outputs[MD_SIDE_A][partner]));
    }
    MD_TRY(run_side(work, MD_SIDE_B, &outputs[MD_SIDE_B]));
    for (size_t i = 0; i < second->input_count; i++) {
        size_t partner = find_partner(first, second, i);
        md_triage_output output = {second->inputs[i]->name};
        if (partner == SIZE_MAX)
            continue;
        MD_TRY(md_gap_measure(work->arena, outputs[MD_SIDE_A][partner], outputs[MD_SIDE_B][i],
                              &output.gap));
        MD_PUSH(work->arena, &work->triage->outputs, output);
    }
    return MD_OK;
}

static md_status run_against_folder(md_triage_work *work) {
    md_object *outputs;
    return run_once(work, MD_SIDE_A, &(md_eval_watcher){measure_node, work}, &outputs);
}

static void place_rows(md_triage_work *work) {
    md_triage *triage = work->triage;
    for (size_t i = 0; i < triage->rows.count; i++) {
        md_triage_row *row = triage->rows.items[i];
        for (int side = 0; side < MD_SIDE_COUNT; side++) {
            const md_placement *placement = md_map_get(&work->placements[side], row->value->name);
            if (placement)
                row->placements[side] = *placement;
        }
        if (work->options->against.size) {
            const md_object *dumped = md_map_get(&work->record, row->value->name);
            row->placements[MD_SIDE_B].output = dumped->tensor->dtype;
            triage->tolerance = md_tolerance_for(dumped->tensor->dtype, triage->tolerance);
        }
    }
}

static md_status share_inputs(md_triage_work *work) {
    for (size_t i = 0; i < work->graph->inputs.count; i++) {
        const md_object *input = &work->inputs[work->subject][i];
        if (input->kind != MD_TYPE_UNKNOWN)
            MD_TRY(md_word_map_put(&work->shared, work->arena,
                                   md_word_of(work->graph->inputs.items[i]), input));
    }
    return MD_OK;
}

md_status md_triage_run(md_arena *arena, const md_triage_options *options, md_triage *out_triage) {
    md_triage_work *work;
    MD_NEW(arena, work, 1);
    int subject = options->against.size ? MD_SIDE_A : MD_SIDE_B;
    *out_triage = (md_triage){.tolerance = USUAL_TOLERANCE, .work = work};
    *work = (md_triage_work){arena, options, out_triage, subject, options->models[subject]->graph};
    if (options->against.size)
        MD_TRY(md_triage_read_folder(work));
    MD_TRY(md_triage_gather_inputs(work));
    MD_TRY(share_inputs(work));
    MD_TRY(options->against.size ? run_against_folder(work) : run_both(work));
    if (!out_triage->rows.count && !out_triage->outputs.count)
        return md_error(MD_ERR_NOT_FOUND, "the two sides have no node's result in common");
    place_rows(work);
    if (options->tolerance > 0)
        out_triage->tolerance = options->tolerance;
    MD_TRY(md_triage_trace_overflow(work));
    MD_TRY(md_triage_rerun_worst(work));
    md_triage_blame(out_triage);
    return MD_OK;
}
