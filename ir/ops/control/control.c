/* Runs the operators that hold a subgraph. No `infer` goes before them, so they check their own
 * inputs. Their inference is in ir/infer/control.c. */
#include "ir/eval/evaluator.h"
#include "ir/ops/families.h"
#include "ir/ops/sequence/join.h"

#include <inttypes.h>

typedef MD_VEC(md_object) objects;

/* A body's arguments and results. It holds one reader of each carried value, and of each slice
 * that it has collected. */
typedef struct iteration {
    md_run *run;
    const md_graph *body;
    md_object *inputs, *outputs;
    size_t input_count, output_count;
    size_t first_carried_input, carried_count;
    objects *collected; /* For each output after the carried ones. */
} iteration;

static md_status start_iteration(md_run *run, size_t input_count, size_t first_carried_input,
                                 size_t carried_count, size_t output_count, iteration *out) {
    const md_graph *body = md_attr_graph(md_view_attr(run->view, "body"));
    if (!body || body->exit->input_count != output_count || output_count < carried_count)
        return md_error(MD_ERR_INVALID, "its body's outputs do not match its own");
    *out = (iteration){
        run, body, NULL, NULL, input_count, output_count, first_carried_input, carried_count};
    MD_NEW(run->scratch, out->inputs, input_count);
    MD_NEW(run->scratch, out->outputs, output_count);
    MD_NEW(run->scratch, out->collected, output_count - carried_count);
    return MD_OK;
}

static md_object *carried(const iteration *iteration, size_t index) {
    return &iteration->inputs[iteration->first_carried_input + index];
}

static md_status collect(iteration *iteration, objects *slices, md_object slice) {
    if (slice.kind != MD_TYPE_TENSOR)
        return md_error(MD_ERR_INVALID, "a scan output is no tensor");
    const int64_t dims[] = {(int64_t)slices->count + 1, (int64_t)slice.tensor->count};
    MD_TRY(md_evaluator_admit(iteration->run->evaluator, slice.tensor->dtype, 2, dims));
    MD_PUSH(iteration->run->scratch, slices, slice);
    return md_object_release_with(iteration->run->scratch, slice);
}

static md_status iterate(iteration *iteration) {
    MD_TRY(md_evaluator_run_graph(iteration->run->evaluator, iteration->body, iteration->inputs,
                                  iteration->input_count, iteration->outputs,
                                  iteration->output_count));
    for (size_t i = 0; i < iteration->carried_count; i++) {
        md_object_release(*carried(iteration, i));
        *carried(iteration, i) = iteration->outputs[i];
    }
    for (size_t i = iteration->carried_count; i < iteration->output_count; i++)
        MD_TRY(collect(iteration, &iteration->collected[i - iteration->carried_count],
                       iteration->outputs[i]));
    return MD_OK;
}

/* With no slice to go by, the body's types say what can be said. Other sizes become zero. */
static md_status stack_nothing(const iteration *iteration, size_t body_output, int64_t axis,
                               md_object *out_result) {
    const md_type *type = iteration->body->exit->inputs[body_output]->fact.type;
    const md_type *declared = iteration->body->output_ports[body_output].declared;
    if (declared && (type->dtype == MD_DTYPE_UNKNOWN || type->rank < declared->rank))
        type = declared;
    if (type->dtype == MD_DTYPE_UNKNOWN || type->rank >= MD_MAX_RANK)
        return md_error(MD_ERR_UNSUPPORTED, "its body never ran, and output %zu has no known type",
                        body_output);
    int rank = type->rank == MD_RANK_UNKNOWN ? 1 : type->rank + 1;
    int64_t position = axis < 0 ? axis + rank : axis;
    if (position < 0 || position >= rank)
        return md_error(MD_ERR_INVALID, "axis %" PRId64 " is outside rank %d", axis, rank);
    int64_t dims[MD_MAX_RANK] = {0};
    for (int i = 0; i < type->rank; i++)
        if (md_dim_is_constant(type->dims[i]) && type->dims[i].value > 0)
            dims[i + (i >= position)] = type->dims[i].value;
    md_tensor *tensor;
    return md_run_create_item(iteration->run, type->dtype, rank, dims, out_result, &tensor);
}

static md_status stack(const iteration *iteration, size_t body_output, int64_t axis,
                       bool is_reversed, md_object *out_result) {
    objects *slices = &iteration->collected[body_output - iteration->carried_count];
    if (slices->count == 0)
        return stack_nothing(iteration, body_output, axis, out_result);
    for (size_t i = 0; is_reversed && i < slices->count / 2; i++) {
        md_object first = slices->items[i];
        slices->items[i] = slices->items[slices->count - 1 - i];
        slices->items[slices->count - 1 - i] = first;
    }
    return md_run_join(iteration->run, slices->items, slices->count, axis, true, out_result);
}

static md_status read_scalar(md_object object, const char *what, int64_t *out_value) {
    const md_tensor *tensor = object.kind == MD_TYPE_TENSOR ? object.tensor : NULL;
    if (!tensor || tensor->count != 1 || (tensor->dtype != MD_BOOL && tensor->dtype != MD_INT64))
        return md_error(MD_ERR_INVALID, "%s must be one bool or int64", what);
    *out_value = md_tensor_int(tensor, 0);
    return MD_OK;
}

/* The caller releases it. */
static md_status create_scalar(md_run *run, md_dtype dtype, int64_t value, md_object *out_object) {
    md_tensor *tensor;
    MD_TRY(md_heap_create_tensor(&run->evaluator->heap, dtype, 0, NULL, out_object, &tensor));
    md_tensor_set_int(tensor, 0, value);
    return MD_OK;
}

static md_status run_if(md_run *run) {
    int64_t condition = 0;
    MD_TRY(read_scalar(run->input_count ? run->objects[0] : (md_object){0}, "the condition",
                       &condition));
    const char *name = condition ? "then_branch" : "else_branch";
    const md_graph *branch = md_attr_graph(md_view_attr(run->view, name));
    if (!branch)
        return md_error(MD_ERR_INVALID, "it has no %s", name);
    MD_TRY_IN(
        md_evaluator_run_graph(run->evaluator, branch, NULL, 0, run->results, run->output_count),
        "%s", name);
    for (size_t i = 0; i < run->output_count; i++)
        MD_TRY(md_object_release_with(run->scratch, run->results[i]));
    return MD_OK;
}

/* The body's condition ends the loop even if the node gives none, as in ONNX's runtimes. */
static md_status repeat_loop(iteration *loop, int64_t trip_limit) {
    for (int64_t trip = 0; trip < trip_limit; trip++) {
        int64_t condition = 0;
        MD_TRY(read_scalar(*carried(loop, 0), "the condition", &condition));
        if (!condition)
            break;
        MD_TRY(create_scalar(loop->run, MD_INT64, trip, &loop->inputs[0]));
        MD_TRY_IN(iterate(loop), "iteration %" PRId64, trip);
        md_object_release(loop->inputs[0]);
    }
    return MD_OK;
}

static md_status run_loop(md_run *run) {
    /* The condition is carried like the values after it. */
    size_t input_count = run->input_count > 2 ? run->input_count : 2;
    iteration loop;
    MD_TRY(start_iteration(run, input_count, 1, input_count - 1, run->output_count + 1, &loop));
    for (size_t i = 2; i < input_count; i++)
        if (run->objects[i].kind == MD_TYPE_UNKNOWN)
            return md_error(MD_ERR_INVALID, "input %zu has no value", i);
    for (size_t i = 1; i < run->input_count; i++)
        MD_TRY(md_heap_keep(&run->evaluator->heap, run->objects[i], &loop.inputs[i]));
    if (!md_run_input(run, 1))
        MD_TRY(create_scalar(run, MD_BOOL, true, &loop.inputs[1]));
    int64_t trip_limit = INT64_MAX;
    if (md_run_input(run, 0))
        MD_TRY(read_scalar(run->objects[0], "the trip count", &trip_limit));
    MD_TRY(repeat_loop(&loop, trip_limit));

    for (size_t i = 0; i < loop.carried_count; i++)
        MD_TRY(md_object_release_with(run->scratch, *carried(&loop, i)));
    for (size_t i = 1; i < loop.output_count; i++) {
        if (i < loop.carried_count)
            run->results[i - 1] = *carried(&loop, i);
        else
            MD_TRY(stack(&loop, i, 0, false, &run->results[i - 1]));
    }
    return MD_OK;
}

static int64_t list_item(const md_run *run, const char *name, size_t index) {
    const md_attr *list = md_view_attr(run->view, name);
    return index < md_attr_count(list, MD_ATTR_INT) ? list->ints[index] : 0;
}

/* The slice at `index` along an axis, without that axis. The caller releases it. */
static md_status take_slice(md_run *run, const md_tensor *tensor, int axis, int64_t index,
                            md_object *out_slice) {
    int64_t dims[MD_MAX_RANK];
    for (int i = 0; i + 1 < tensor->rank; i++)
        dims[i] = tensor->dims[i + (i >= axis)];
    md_object object;
    md_tensor *slice;
    MD_TRY(md_heap_create_tensor(&run->evaluator->heap, tensor->dtype, tensor->rank - 1, dims,
                                 &object, &slice));
    size_t inner = md_tensor_span(tensor, axis + 1, tensor->rank);
    for (size_t at = 0; at < slice->count; at += inner)
        md_tensor_copy_elements(slice, at, tensor,
                                at * (size_t)tensor->dims[axis] + (size_t)index * inner, inner);
    *out_slice = object;
    return MD_OK;
}

typedef struct scan {
    size_t input_count, state_count;
    const md_object *inputs; /* The states, then the tensors to scan. */
    int *axes;
    int64_t length;
} scan;

static md_status measure_scan(md_run *run, scan *scan) {
    MD_NEW(run->scratch, scan->axes, scan->input_count);
    for (size_t i = scan->state_count; i < scan->input_count; i++) {
        const md_tensor *tensor = scan->inputs[i].tensor;
        int64_t axis = list_item(run, "scan_input_axes", i - scan->state_count);
        if (axis < -tensor->rank || axis >= tensor->rank)
            return md_error(MD_ERR_INVALID, "axis %" PRId64 " is outside rank %d", axis,
                            tensor->rank);
        scan->axes[i] = (int)(axis < 0 ? axis + tensor->rank : axis);
        int64_t length = tensor->dims[scan->axes[i]];
        if (i > scan->state_count && length != scan->length)
            return md_error(MD_ERR_INVALID, "it scans lengths of %" PRId64 " and %" PRId64,
                            scan->length, length);
        scan->length = length;
    }
    return MD_OK;
}

static md_status scan_step(iteration *iteration, const scan *scan, int64_t step) {
    md_run *run = iteration->run;
    const char *directions = run->view->version < 9 ? "directions" : "scan_input_directions";
    for (size_t i = scan->state_count; i < scan->input_count; i++) {
        bool is_reversed = list_item(run, directions, i - scan->state_count) != 0;
        MD_TRY(take_slice(run, scan->inputs[i].tensor, scan->axes[i],
                          is_reversed ? scan->length - 1 - step : step, &iteration->inputs[i]));
    }
    MD_TRY_IN(iterate(iteration), "iteration %" PRId64, step);
    for (size_t i = scan->state_count; i < scan->input_count; i++)
        md_object_release(iteration->inputs[i]);
    return MD_OK;
}

static md_status scan_all(md_run *run, const scan *scan, md_object *results) {
    iteration iteration;
    MD_TRY(start_iteration(run, scan->input_count, 0, scan->state_count, run->output_count,
                           &iteration));
    for (size_t i = 0; i < scan->state_count; i++)
        MD_TRY(md_heap_keep(&run->evaluator->heap, scan->inputs[i], &iteration.inputs[i]));
    for (int64_t step = 0; step < scan->length; step++)
        MD_TRY(scan_step(&iteration, scan, step));
    for (size_t i = 0; i < scan->state_count; i++) {
        results[i] = iteration.inputs[i];
        MD_TRY(md_object_release_with(run->scratch, results[i]));
    }
    for (size_t i = scan->state_count; i < run->output_count; i++)
        MD_TRY(stack(&iteration, i, list_item(run, "scan_output_axes", i - scan->state_count),
                     list_item(run, "scan_output_directions", i - scan->state_count) != 0,
                     &results[i]));
    return MD_OK;
}

/* Extends the first axis with zeros. */
static md_status lengthen(md_run *run, int64_t length, md_object *object) {
    const md_tensor *tensor = object->tensor;
    int64_t dims[MD_MAX_RANK];
    memcpy(dims, tensor->dims, (size_t)tensor->rank * sizeof *dims);
    dims[0] = length;
    md_tensor *longer;
    MD_TRY(md_run_create_item(run, tensor->dtype, tensor->rank, dims, object, &longer));
    md_tensor_copy_elements(longer, 0, tensor, 0, tensor->count);
    return MD_OK;
}

static md_status scan_one_of_batch(md_run *run, scan scan, int64_t item, md_object *results) {
    md_object *slices;
    MD_NEW(run->scratch, slices, scan.input_count);
    for (size_t i = 0; i < scan.input_count; i++) {
        MD_TRY(take_slice(run, scan.inputs[i].tensor, 0, item, &slices[i]));
        MD_TRY(md_object_release_with(run->scratch, slices[i]));
    }
    scan.inputs = slices;
    MD_TRY(measure_scan(run, &scan));
    int64_t full_length = scan.length;
    if (run->inputs[0])
        scan.length = md_tensor_int(run->inputs[0], (size_t)item);
    if (scan.length < 0 || scan.length > full_length)
        return md_error(MD_ERR_INVALID, "sequence length %" PRId64 " is outside 0 to %" PRId64,
                        scan.length, full_length);
    MD_TRY(scan_all(run, &scan, results));
    for (size_t i = scan.state_count; i < run->output_count; i++)
        MD_TRY(lengthen(run, full_length, &results[i]));
    return MD_OK;
}

/* Version 8 scans each item of a batch by itself, to a length of its own. */
static md_status scan_batch(md_run *run, const scan *scan) {
    const md_tensor *first = scan->inputs[0].tensor;
    size_t batch = first->rank > 0 ? (size_t)first->dims[0] : 0;
    if (batch == 0 || first->count == 0)
        return md_error(MD_ERR_UNSUPPORTED, "its batch is empty");
    for (size_t i = 0; i < run->input_count; i++)
        if (run->inputs[i] &&
            (run->inputs[i]->rank == 0 || run->inputs[i]->dims[0] != first->dims[0]))
            return md_error(MD_ERR_INVALID, "input %zu does not have the batch size %zu", i, batch);
    if (run->inputs[0] && run->inputs[0]->rank != 1)
        return md_error(MD_ERR_INVALID, "sequence_lens must have rank 1");
    md_object *by_output;
    MD_NEED(by_output = md_arena_array(run->scratch, batch, run->output_count * sizeof *by_output));
    for (size_t item = 0; item < batch; item++) {
        MD_TRY(scan_one_of_batch(run, *scan, (int64_t)item, run->results));
        for (size_t i = 0; i < run->output_count; i++)
            by_output[i * batch + item] = run->results[i];
    }
    for (size_t i = 0; i < run->output_count; i++)
        MD_TRY(md_run_join(run, &by_output[i * batch], batch, 0, true, &run->results[i]));
    return MD_OK;
}

static md_status run_scan(md_run *run) {
    size_t first = run->view->version < 9 ? 1 : 0;
    int64_t scanned_count = md_run_int(run, "num_scan_inputs");
    if (scanned_count < 1 || (uint64_t)scanned_count + first > run->input_count)
        return md_error(MD_ERR_INVALID, "it cannot scan %" PRId64 " of its inputs", scanned_count);
    for (size_t i = first; i < run->input_count; i++)
        if (!run->inputs[i])
            return md_error(MD_ERR_INVALID, "input %zu is no tensor", i);
    scan scan = {.input_count = run->input_count - first, .inputs = run->objects + first};
    scan.state_count = scan.input_count - (size_t)scanned_count;
    if (first)
        return scan_batch(run, &scan);
    MD_TRY(measure_scan(run, &scan));
    return scan_all(run, &scan, run->results);
}

static md_status count_mapped(const md_run *run, size_t *out_count) {
    if (run->input_count == 0 || run->objects[0].kind != MD_TYPE_SEQUENCE)
        return md_error(MD_ERR_INVALID, "its first input is no sequence");
    *out_count = run->objects[0].count;
    for (size_t i = 1; i < run->input_count; i++)
        if (run->objects[i].kind == MD_TYPE_SEQUENCE && run->objects[i].count != *out_count)
            return md_error(MD_ERR_INVALID, "its sequences have %zu and %zu items", *out_count,
                            run->objects[i].count);
    return MD_OK;
}

static md_status run_sequence_map(md_run *run) {
    size_t count = 0;
    iteration map;
    MD_TRY(count_mapped(run, &count));
    MD_TRY(start_iteration(run, run->input_count, 0, 0, run->output_count, &map));
    for (size_t item = 0; item < count; item++) {
        for (size_t i = 0; i < run->input_count; i++) {
            md_object given = run->objects[i];
            map.inputs[i] = given.kind == MD_TYPE_SEQUENCE ? given.items[item] : given;
        }
        MD_TRY_IN(iterate(&map), "item %zu", item);
    }
    for (size_t i = 0; i < run->output_count; i++)
        run->results[i] =
            (md_object){.kind = MD_TYPE_SEQUENCE, .count = count, .items = map.collected[i].items};
    return MD_OK;
}

const md_op_code md_control_ops[] = {
    {"onnx.If", NULL, run_if},
    {"onnx.Loop", NULL, run_loop},
    {"onnx.Scan", NULL, run_scan},
    {"onnx.SequenceMap", NULL, run_sequence_map},
    {0},
};
