/* A body that is known to run exactly once takes its node's place: the branch of an If, a Loop of
 * one trip, or a local function. */
#include "patterns/passes/passes.h"

#include "ir/walk.h"
#include "patterns/passes/copy.h"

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

static md_status replace_output(md_patch *patch, size_t index, md_value *value) {
    md_value *output = patch->root->outputs[index];
    if (!output || !output->uses)
        return MD_OK;
    if (!value)
        return md_error(MD_ERR_UNSUPPORTED, "nothing gives output %zu", index);
    return md_patch_replace(patch, output, value);
}

/* A patch keeps only the nodes that its results need, and an unknown one may have effects. */
static md_status splice(md_copier *copier, const md_graph *body) {
    for (md_node *node = body->first; node; node = node->next) {
        bool is_pure;
        MD_TRY(md_node_is_pure(node, &is_pure));
        if (!is_pure && !md_node_has_readers(node) && !md_node_function(node))
            return md_error(MD_ERR_UNSUPPORTED, "'%.*s' may have effects", MD_STR_ARG(node->id));
    }
    return md_copier_splice(copier, body);
}

static md_status replace_by_body(md_copier *copier, const md_graph *body) {
    MD_TRY(splice(copier, body));
    for (size_t i = 0; i < copier->patch->root->output_count; i++)
        MD_TRY(
            replace_output(copier->patch, i, md_copier_find(copier, md_node_input(body->exit, i))));
    return MD_OK;
}

md_status md_pass_choose_branch(md_patch *patch, md_pass_memory *memory) {
    const md_value *condition = md_node_input(patch->root, 0);
    int64_t holds;
    if (!condition || !read_scalar(condition, &holds))
        return MD_OK;
    const char *name = holds ? "then_branch" : "else_branch";
    const md_graph *branch = md_attr_graph(md_attrs_find(&patch->root->attrs, name));
    if (!branch || branch->inputs.count)
        return MD_OK;
    MD_TRY(replace_by_body(&(md_copier){.patch = patch}, branch));
    return md_patch_explain(patch, "The condition is always %s.", holds ? "true" : "false");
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

static md_status bind_scalar(md_copier *copier, const md_value *input, md_dtype dtype,
                             double number) {
    md_builder *builder = &copier->patch->builder;
    md_tensor *tensor;
    md_value *value;
    MD_TRY(md_tensor_of_scalar(builder->arena, dtype, number, &tensor));
    MD_TRY(md_builder_constant(builder, tensor, &value));
    return md_copier_bind(copier, input, value);
}

static md_status run_once(md_patch *patch, const md_graph *body) {
    const md_node *loop = patch->root;
    md_copier copier = {.patch = patch};
    if (body->inputs.items[0]->fact.type->rank != 0)
        return MD_OK;
    MD_TRY(bind_scalar(&copier, body->inputs.items[0], MD_INT64, 0));
    MD_TRY(bind_scalar(&copier, body->inputs.items[1], MD_BOOL, 1));
    for (size_t i = 1; i < loop->input_count; i++)
        if (loop->inputs[i])
            MD_TRY(md_copier_bind(&copier, body->inputs.items[i], loop->inputs[i]));
    MD_TRY(splice(&copier, body));
    for (size_t i = 0; i < loop->output_count; i++) {
        md_value *value = md_copier_find(&copier, md_node_input(body->exit, i + 1));
        bool is_scanned = i + 2 >= loop->input_count;
        if (value && is_scanned)
            MD_TRY(md_builder_term(&patch->builder, "Unsqueeze(x, [0])", "x", &value, &value));
        MD_TRY(replace_output(patch, i, value));
    }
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
    for (size_t i = 0; i < loop->output_count; i++)
        MD_TRY(replace_output(patch, i, md_node_input(loop, i + 2)));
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
    if (!function || call->input_count > function->body->inputs.count)
        return MD_OK;
    MD_TRY(require_modest_size(memory, function));
    md_copier copier = {.patch = patch, .function = function};
    for (size_t i = 0; i < function->body->inputs.count; i++)
        MD_TRY(md_copier_bind(&copier, function->body->inputs.items[i], md_node_input(call, i)));
    return replace_by_body(&copier, function->body);
}
