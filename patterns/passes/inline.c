/* A body that is known to run exactly once takes its node's place: the branch of an If, a Loop of
 * one trip, or a local function. */
#include "patterns/passes/passes.h"

#include "ir/model.h"
#include "ir/walk.h"
#include "patterns/passes/suppose.h"
#include "patterns/subgraph.h"

/* Calls within calls can multiply a small file's nodes without bound. */
enum { FREE_NODES = 1000, NODES_PER_SOURCE_NODE = 50 };

/* The one element of an integer or bool tensor, where inference has found it. */
static bool read_scalar(const md_value *value, int64_t *out_scalar) {
    const md_fact *fact = &value->fact;
    int64_t count;
    if (!md_type_count(fact->type, &count) || count != 1 ||
        (fact->type->dtype != MD_BOOL && fact->type->dtype != MD_INT64))
        return false;
    if (fact->tensor && fact->tensor->encoding == MD_ENCODING_RAW)
        *out_scalar = md_tensor_int(fact->tensor, 0);
    else if (fact->elements && md_dim_is_constant(fact->elements[0]))
        *out_scalar = fact->elements[0].value;
    else
        return false;
    return true;
}

static md_status replace_outputs(md_patch *patch, md_values results) {
    for (size_t i = 0; i < patch->root->output_count; i++) {
        md_value *output = patch->root->outputs[i];
        if (!output || !output->uses)
            continue;
        if (i >= results.count || !results.items[i])
            return md_error(MD_ERR_UNSUPPORTED, "nothing gives output %zu", i);
        MD_TRY(md_patch_replace(patch, output, results.items[i]));
    }
    return MD_OK;
}

/* A patch keeps only the nodes that its results need, and an unknown one may have effects. */
static md_status require_no_effects(const md_graph *body) {
    for (md_node *node = body->first; node; node = node->next) {
        bool is_pure;
        MD_TRY(md_node_is_pure(node, &is_pure));
        if (!is_pure && !md_node_has_readers(node) && !md_node_function(node))
            return md_error(MD_ERR_UNSUPPORTED, "'%.*s' may have effects", MD_STR_ARG(node->id));
    }
    return MD_OK;
}

static md_status inline_graph(md_patch *patch, const md_graph *graph, md_values arguments,
                              md_values *out_results) {
    MD_TRY(require_no_effects(graph));
    return md_subgraph_inline(&patch->builder, patch->scratch, graph, arguments, MD_IDS_KEPT,
                              out_results);
}

static const md_graph *branch_of(const md_node *node, bool condition) {
    return md_attr_graph(md_attrs_find(&node->attrs, condition ? "then_branch" : "else_branch"));
}

static md_status take_branch(md_patch *patch, bool condition) {
    md_values results;
    MD_TRY(inline_graph(patch, branch_of(patch->root, condition), (md_values){0}, &results));
    return replace_outputs(patch, results);
}

md_status md_pass_choose_branch(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    const md_graph *branches[] = {branch_of(root, false), branch_of(root, true)};
    if (!md_node_input(root, 0) || !branches[0] || !branches[1])
        return MD_OK;
    int64_t holds;
    if (read_scalar(root->inputs[0], &holds)) {
        MD_TRY(take_branch(patch, holds));
        return md_patch_explain(patch, "The condition is always %s.", holds ? "true" : "false");
    }
    const md_node *faults[2] = {NULL, NULL};
    for (size_t i = 0; i < 2 && md_branches_differ_in_rank(branches[0], branches[1]); i++)
        MD_TRY(md_find_fault_after(patch, branches[i], &faults[i]));
    if (!faults[0] == !faults[1])
        return MD_OK;
    MD_TRY(take_branch(patch, faults[0] != NULL));
    return md_patch_explain(patch, "After the other branch, '%.*s' would always fail.",
                            MD_STR_ARG((faults[0] ? faults[0] : faults[1])->id));
}

/* 0 or 1, or -1 for more trips or an unknown number. */
static int count_trips(const md_node *loop, const md_graph *body) {
    int64_t limit = INT64_MAX, starts = 1, goes_on = 1;
    bool knows_limit = !loop->inputs[0] || read_scalar(loop->inputs[0], &limit);
    bool knows_start = !loop->inputs[1] || read_scalar(loop->inputs[1], &starts);
    if (limit <= 0 || !starts)
        return 0;
    if (!knows_limit || !knows_start)
        return -1;
    /* Without a condition among its inputs, a Loop ignores the one that its body gives. */
    const md_value *condition = body->exit->inputs[0];
    bool stops = loop->inputs[1] && condition && condition->initializer && !condition->is_input &&
                 read_scalar(condition, &goes_on) && !goes_on;
    return limit == 1 || stops ? 1 : -1;
}

static md_status run_once(md_patch *patch, const md_graph *body) {
    md_builder *builder = &patch->builder;
    const md_node *loop = patch->root;
    if (body->inputs.items[0]->fact.type->rank != 0)
        return MD_OK;
    md_values arguments = {0};
    for (size_t i = 0; i < loop->input_count; i++)
        MD_PUSH(patch->scratch, &arguments, loop->inputs[i]);
    MD_TRY(md_builder_term(builder, "constant(0, int64)", "", NULL, &arguments.items[0]));
    if (!arguments.items[1])
        MD_TRY(md_builder_term(builder, "constant(true, bool)", "", NULL, &arguments.items[1]));
    md_values results;
    MD_TRY(inline_graph(patch, body, arguments, &results));
    /* The body gives a condition, the carried values, and then one item of each scanned output. */
    for (size_t i = loop->input_count - 1; i < results.count && results.items[i]; i++)
        MD_TRY(md_builder_term(builder, "Unsqueeze(x, [0])", "x", &results.items[i],
                               &results.items[i]));
    MD_TRY(replace_outputs(patch, (md_values){results.items + 1, results.count - 1}));
    return md_patch_explain(patch, "The loop runs once.");
}

md_status md_pass_unwrap_loop(md_patch *patch, md_pass_memory *memory) {
    const md_node *loop = patch->root;
    const md_graph *body = md_attr_graph(md_attrs_find(&loop->attrs, "body"));
    if (!body || loop->input_count < 2 || body->inputs.count != loop->input_count ||
        !body->exit->input_count)
        return MD_OK;
    int trips = count_trips(loop, body);
    if (trips)
        return trips == 1 ? run_once(patch, body) : MD_OK;
    MD_TRY(replace_outputs(patch, (md_values){loop->inputs + 2, loop->input_count - 2}));
    return md_patch_explain(patch, "The loop never runs.");
}

typedef struct function_sizes {
    md_word_map by_function;
    size_t limit;
} function_sizes;

/* The nodes that a call comes to in the end, or more than the limit if it is recursive. */
static md_status measure(md_pass_memory *memory, const md_function *function, int depth,
                         size_t *out_size) {
    function_sizes *sizes = memory->state;
    size_t *size = md_word_map_get(&sizes->by_function, md_word_of(function));
    *out_size = size ? *size : sizes->limit + 1;
    if (size || depth > MD_MAX_NESTING)
        return MD_OK;
    MD_NEED(size = md_arena_copy(memory->arena, out_size, 1, sizeof *size));
    MD_TRY(md_word_map_put(&sizes->by_function, memory->arena, md_word_of(function), size));
    md_graphs graphs = {0};
    size_t total = 0;
    MD_TRY(md_graph_collect_nested(function->body, memory->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (const md_node *node = graphs.items[i]->first; node && total <= sizes->limit;
             node = node->next) {
            size_t inner = 0;
            if (md_node_function(node))
                MD_TRY(measure(memory, md_node_function(node), depth + 1, &inner));
            total += 1 + inner;
        }
    }
    *out_size = *size = total;
    return MD_OK;
}

static md_status require_modest_size(md_pass_memory *memory, const md_function *function) {
    function_sizes *sizes = memory->state;
    if (!sizes) {
        MD_NEW(memory->arena, sizes, 1);
        sizes->limit = FREE_NODES + NODES_PER_SOURCE_NODE * function->body->model->node_count;
        memory->state = sizes;
    }
    size_t size;
    MD_TRY(measure(memory, function, 0, &size));
    if (size > sizes->limit)
        return md_error(MD_ERR_LIMIT, "the function comes to more than %zu nodes", sizes->limit);
    return MD_OK;
}

md_status md_pass_inline_function(md_patch *patch, md_pass_memory *memory) {
    const md_node *call = patch->root;
    const md_function *function = md_node_function(call);
    if (!function)
        return MD_OK;
    md_values results;
    MD_TRY(require_modest_size(memory, function));
    MD_TRY(require_no_effects(function->body));
    MD_TRY(md_subgraph_inline_call(&patch->builder, patch->scratch, call, &results));
    return replace_outputs(patch, results);
}
