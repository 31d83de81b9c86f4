/* Inference through the operators that run a subgraph. */
#include "ir/infer/driver.h"

/* Each round widens something, and a body with long chains of carried values gives up here. */
enum { MOST_ROUNDS = 8 };

static md_fact result_of(const md_graph *graph, size_t index) {
    const md_value *value = md_node_input(graph->exit, index);
    return value ? value->fact : (md_fact){&md_type_unknown};
}

static md_fact input_of(const md_infer *infer, size_t index) {
    return md_infer_has(infer, index) ? *infer->inputs[index] : (md_fact){&md_type_unknown};
}

static md_status check_arity(const md_graph *graph, size_t input_count, size_t output_count) {
    if (graph->inputs.count == input_count && graph->exit->input_count >= output_count)
        return MD_OK;
    return md_error(MD_ERR_INVALID,
                    "its subgraph has %zu inputs and %zu outputs, and needs %zu and %zu",
                    graph->inputs.count, graph->exit->input_count, input_count, output_count);
}

static md_status infer_if(const md_driver *driver, md_infer *infer) {
    md_graph *branches[] = {md_attr_graph(md_view_attr(infer->view, "else_branch")),
                            md_attr_graph(md_view_attr(infer->view, "then_branch"))};
    md_dim condition;
    MD_TRY(md_infer_scalar(infer, 0, md_dim_unknown(), &condition));
    bool is_decided = md_dim_is_constant(condition);
    for (int side = 0; side < 2; side++) {
        md_driver inner = *driver;
        /* A branch that is never taken may well be faulty for these shapes. */
        if (is_decided && condition.value != side)
            inner.findings = NULL;
        MD_TRY(check_arity(branches[side], 0, infer->output_count));
        MD_TRY(md_driver_infer_graph(&inner, branches[side]));
    }
    for (size_t i = 0; i < infer->output_count; i++) {
        if (is_decided)
            MD_TRY(md_fact_copy(infer->arena, result_of(branches[condition.value != 0], i),
                                &infer->outputs[i]));
        else
            MD_TRY(md_fact_join(infer->arena, result_of(branches[0], i), result_of(branches[1], i),
                                &infer->outputs[i]));
    }
    return MD_OK;
}

/* Values that a body gives as its first outputs, and gets back as inputs from `first_input` on. */
typedef struct carried {
    md_fact *facts; /* What holds before and after every trip. */
    size_t count;
    size_t first_input;
} carried;

static md_status keep_only_dtypes(md_arena *arena, carried *values) {
    for (size_t i = 0; i < values->count; i++) {
        const md_type *type = values->facts[i].type;
        values->facts[i] = (md_fact){&md_type_unknown};
        if (type->kind == MD_TYPE_TENSOR)
            MD_TRY(
                md_type_tensor(arena, type->dtype, MD_RANK_UNKNOWN, NULL, &values->facts[i].type));
    }
    return MD_OK;
}

/* Assumes the facts, infers the body, and widens them until the body keeps them true. */
static md_status settle(const md_driver *driver, md_graph *body, carried *values) {
    size_t finding_count = driver->findings ? driver->findings->count : 0;
    for (int round = 1;; round++) {
        bool is_last = round == MOST_ROUNDS || *driver->visits_left <= 0;
        if (is_last)
            MD_TRY(keep_only_dtypes(driver->arena, values));
        for (size_t i = 0; i < values->count; i++)
            MD_TRY(md_driver_set_fact(driver, body->inputs.items[values->first_input + i],
                                      values->facts[i]));
        if (driver->findings)
            driver->findings->count = finding_count;
        MD_TRY(md_driver_infer_graph(driver, body));
        bool is_settled = true;
        for (size_t i = 0; i < values->count && !is_last; i++) {
            md_fact before = values->facts[i];
            MD_TRY(md_fact_join(driver->arena, before, result_of(body, i), &values->facts[i]));
            is_settled = is_settled && md_fact_identical(before, values->facts[i]);
        }
        if (is_settled)
            return MD_OK;
    }
}

/* Sets an output to `type` with one more axis. */
static md_status stack(md_infer *infer, size_t index, const md_type *type, int64_t axis,
                       md_dim size) {
    int rank = type->rank == MD_RANK_UNKNOWN ? MD_RANK_UNKNOWN : type->rank + 1, place = 0;
    md_dim dims[MD_MAX_RANK + 1];
    if (rank > 0)
        MD_TRY(md_axis_resolve(axis, rank, &place));
    for (int i = 0; i < rank; i++)
        dims[i] = i == place ? size : type->dims[i - (i > place)];
    return md_type_tensor(infer->arena, type->dtype, rank, dims, &infer->outputs[index].type);
}

/* `type` without one axis, whose size must agree with *size. */
static md_status unstack(md_infer *infer, const md_type *type, int64_t axis, md_dim *size,
                         const md_type **out_type) {
    int rank = type->rank == MD_RANK_UNKNOWN ? MD_RANK_UNKNOWN : type->rank - 1, place = 0;
    md_dim dims[MD_MAX_RANK];
    if (type->rank != MD_RANK_UNKNOWN) {
        MD_TRY(md_axis_resolve(axis, type->rank, &place));
        MD_TRY(md_infer_agree(infer, "lengths of the scanned inputs", size, type->dims[place]));
    }
    for (int i = 0; i < rank; i++)
        dims[i] = type->dims[i + (i >= place)];
    return md_type_tensor(infer->arena, type->dtype, rank, dims, out_type);
}

/* A loop's counter or condition, which some bodies declare with shape [1]. */
static md_status counter_type(md_infer *infer, const md_graph *body, size_t index, md_dtype dtype,
                              const md_type **out_type) {
    const md_type *declared = body->input_ports.items[index].declared;
    md_dim one = md_dim_of(1);
    return md_type_tensor(infer->arena, dtype, declared && declared->rank == 1, &one, out_type);
}

static md_status infer_loop(const md_driver *driver, md_infer *infer) {
    static const md_dim truth = {1, NULL};
    md_graph *body = md_attr_graph(md_view_attr(infer->view, "body"));
    size_t state_count = infer->input_count > 2 ? infer->input_count - 2 : 0;
    size_t result_count = infer->output_count > state_count ? infer->output_count : state_count;
    MD_TRY(check_arity(body, state_count + 2, result_count + 1));
    md_fact counter = {0};
    MD_TRY(counter_type(infer, body, 0, MD_INT64, &counter.type));
    MD_TRY(md_driver_set_fact(driver, body->inputs.items[0], counter));

    carried values = {.count = state_count + 1, .first_input = 1};
    MD_NEW(infer->scratch, values.facts, values.count);
    for (size_t i = 0; i < values.count; i++)
        MD_TRY(md_fact_copy(infer->arena, input_of(infer, i + 1), &values.facts[i]));
    if (!md_infer_has(infer, 1)) {
        MD_TRY(counter_type(infer, body, 1, MD_BOOL, &values.facts[0].type));
        values.facts[0].elements = &truth;
    }
    MD_TRY(settle(driver, body, &values));

    md_dim trips;
    MD_TRY(md_infer_scalar(infer, 0, md_dim_unknown(), &trips));
    const md_dim *condition = values.facts[0].elements;
    trips = condition && md_dim_is(*condition, 1) ? md_dim_max(infer->dims, trips, md_dim_of(0))
                                                  : md_dim_unknown();
    for (size_t i = 0; i < infer->output_count; i++) {
        if (i < state_count)
            infer->outputs[i] = values.facts[i + 1];
        else
            MD_TRY(stack(infer, i, result_of(body, i + 1).type, 0, trips));
    }
    return MD_OK;
}

static int64_t listed_axis(const md_infer *infer, const char *name, size_t index) {
    const md_attr *axes = md_view_attr(infer->view, name);
    return index < md_attr_count(axes, MD_ATTR_INT) ? axes->ints[index] : 0;
}

static md_status infer_scan(const md_driver *driver, md_infer *infer) {
    /* Version 8 has the lengths as its first input, and a batch axis before all others. */
    bool is_batched = infer->view->version < 9;
    md_graph *body = md_attr_graph(md_view_attr(infer->view, "body"));
    size_t count = infer->input_count - is_batched;
    int64_t scanned_count = md_infer_int(infer, "num_scan_inputs");
    if (scanned_count < 1 || (uint64_t)scanned_count > count)
        return md_error(MD_ERR_INVALID, "num_scan_inputs does not fit its %zu inputs", count);
    carried states = {.count = count - (size_t)scanned_count};
    MD_TRY(check_arity(body, count,
                       infer->output_count > states.count ? infer->output_count : states.count));
    MD_NEW(infer->scratch, states.facts, states.count);

    md_dim batch = md_dim_unknown(), length = md_dim_unknown();
    for (size_t i = 0; i < count; i++) {
        md_fact fact = {md_infer_type(infer, i + is_batched)};
        if (is_batched)
            MD_TRY(unstack(infer, fact.type, 0, &batch, &fact.type));
        if (i < states.count) {
            states.facts[i] = fact;
            continue;
        }
        int64_t axis = listed_axis(infer, "scan_input_axes", i - states.count);
        MD_TRY(unstack(infer, fact.type, axis, &length, &fact.type));
        MD_TRY(md_driver_set_fact(driver, body->inputs.items[i], fact));
    }
    MD_TRY(settle(driver, body, &states));

    for (size_t i = 0; i < infer->output_count; i++) {
        if (i < states.count)
            infer->outputs[i].type = states.facts[i].type;
        else
            MD_TRY(stack(infer, i, result_of(body, i).type,
                         listed_axis(infer, "scan_output_axes", i - states.count), length));
        if (is_batched)
            MD_TRY(stack(infer, i, infer->outputs[i].type, 0, batch));
    }
    return MD_OK;
}

static md_status infer_sequence_map(const md_driver *driver, md_infer *infer) {
    md_graph *body = md_attr_graph(md_view_attr(infer->view, "body"));
    MD_TRY(check_arity(body, infer->input_count, infer->output_count));
    for (size_t i = 0; i < infer->input_count; i++) {
        const md_type *type = md_infer_type(infer, i);
        if (type->kind == MD_TYPE_SEQUENCE)
            type = type->element ? type->element : &md_type_unknown;
        MD_TRY(md_driver_set_fact(driver, body->inputs.items[i], (md_fact){type}));
    }
    MD_TRY(md_driver_infer_graph(driver, body));
    for (size_t i = 0; i < infer->output_count; i++) {
        /* A size that arose in the body may differ from one element to the next. */
        const md_type *type = result_of(body, i).type;
        md_dim dims[MD_MAX_RANK];
        for (int axis = 0; axis < type->rank; axis++)
            dims[axis] =
                md_dim_is_expressible(type->dims[axis]) ? type->dims[axis] : md_dim_unknown();
        MD_TRY(md_type_tensor(infer->arena, type->dtype, type->rank, dims, &type));
        MD_TRY(md_type_container(infer->arena, MD_TYPE_SEQUENCE, MD_DTYPE_UNKNOWN, type,
                                 &infer->outputs[i].type));
    }
    return MD_OK;
}

md_status md_driver_infer_control(const md_driver *driver, md_infer *infer, bool *out_is_handled) {
    static const struct {
        const char *op;
        md_status (*infer)(const md_driver *driver, md_infer *infer);
    } rows[] = {
        {"onnx.If", infer_if},
        {"onnx.Loop", infer_loop},
        {"onnx.Scan", infer_scan},
        {"onnx.SequenceMap", infer_sequence_map},
    };
    for (size_t i = 0; i < MD_COUNT_OF(rows); i++) {
        *out_is_handled = md_node_is(infer->view->node, rows[i].op);
        if (*out_is_handled)
            return rows[i].infer(driver, infer);
    }
    return MD_OK;
}
