#include "importers/tensorflow/flow.h"

#include "base/number.h"
#include "base/suggest.h"

enum { MOST_OUTPUTS = 1 << 16, MOST_ATTRIBUTES = 1 << 10 };

static size_t count_words(const char *words) {
    size_t count = 0;
    for (md_str rest = md_str_of(words); rest.size > 0; md_str_cut(&rest, ' '))
        count++;
    return count;
}

static md_status count_outputs(const md_tf_library *library, md_tf_node *node) {
    const Tf__Function *callee = md_map_get(&library->protos, node->op);
    int64_t count = 1;
    if (callee) {
        node->role = MD_TF_CALL;
        count = (int64_t)callee->signature->n_output_arg;
    } else if (node->known->count_by) {
        const Tf__AttributeValue *value = md_tf_attribute(node->proto, node->known->count_by);
        count = value->list ? (int64_t)value->list->n_type : value->i;
    } else if (node->known->outputs) {
        count = (int64_t)count_words(node->known->outputs);
    } else {
        node->has_open_outputs = node->role == MD_TF_COMPUTE || node->role == MD_TF_CHORE;
    }
    if (count < 0 || count > MOST_OUTPUTS)
        return md_error(MD_ERR_LIMIT, "it states %lld outputs", (long long)count);
    node->output_count = (size_t)count;
    return MD_OK;
}

static md_status describe_node(md_tf_library *library, const Tf__Node *proto, md_tf_node *node) {
    node->proto = proto;
    node->op = md_proto_str(proto->op);
    if (node->op.size == 0)
        return md_error(MD_ERR_INVALID, "it has no operator");
    if (proto->n_attr > MOST_ATTRIBUTES)
        return md_error(MD_ERR_LIMIT, "it has more than %d attributes", MOST_ATTRIBUTES);
    node->known = md_map_get(&library->operators, node->op);
    if (!node->known) {
        node->known = md_tf_operator_find(node->op);
        MD_TRY(md_map_put(&library->operators, library->arena, node->op, node->known));
    }
    node->role = node->known->role;
    return count_outputs(library, node);
}

static md_status add_node(md_arena *arena, md_tf_flow *flow, md_str name, md_tf_node **out_node) {
    md_tf_node *node = *out_node = &flow->nodes[flow->node_count];
    *node = (md_tf_node){.name = name, .serial = flow->node_count++, .output_count = 1};
    if (name.size == 0)
        return md_error(MD_ERR_INVALID, "node number %zu has no name", node->serial);
    if (md_map_get(&flow->node_by_name, name))
        return md_error(MD_ERR_INVALID, "two nodes are named '%.*s'", MD_STR_ARG(name));
    return md_map_put(&flow->node_by_name, arena, name, node);
}

static md_status find_node(const md_tf_flow *flow, md_str name, md_tf_node **out_node) {
    if ((*out_node = md_map_get(&flow->node_by_name, name)))
        return MD_OK;
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < flow->node_count; i++)
        md_suggestion_offer(&suggestion, flow->nodes[i].name);
    return md_suggestion_error(&suggestion, MD_ERR_NOT_FOUND, "node");
}

static md_status make_edge(md_tf_node *node, uint64_t index, md_tf_edge *out_edge) {
    if (index >= (node->has_open_outputs ? MOST_OUTPUTS : node->output_count))
        return md_error(MD_ERR_INVALID, "'%.*s' has no output number %llu", MD_STR_ARG(node->name),
                        (unsigned long long)index);
    if (index >= node->output_count)
        node->output_count = index + 1;
    *out_edge = (md_tf_edge){node, index};
    return MD_OK;
}

/* Takes ":2" from the end of a name, if it is there. */
static uint64_t take_index(md_str *name) {
    size_t colon = md_str_find_last(*name, ':');
    uint64_t index;
    if (colon == MD_STR_NOT_FOUND ||
        !md_parse_uint(md_str_slice(*name, colon + 1, name->size), &index))
        return 0;
    name->size = colon;
    return index;
}

md_status md_tf_flow_find(const md_tf_flow *flow, md_str name, md_tf_edge *out_edge) {
    uint64_t index = take_index(&name);
    md_tf_node *node;
    MD_TRY(find_node(flow, name, &node));
    return make_edge(node, index, out_edge);
}

/* The place of the output that a function calls `output`. For an operator that we do not know,
 * outputs are numbered as they are met: it will not be lowered, so only their identity matters. */
static md_status place_output(md_tf_library *library, md_tf_node *node, md_str output,
                              uint64_t *out_place) {
    const Tf__Function *callee = md_map_get(&library->protos, node->op);
    md_str name = output;
    *out_place = take_index(&name);
    if (callee) {
        for (*out_place = 0; *out_place < node->output_count; ++*out_place)
            if (md_str_equal(md_proto_str(callee->signature->output_arg[*out_place]->name), name))
                break;
    } else if (node->known && node->known->outputs) {
        md_str rest = md_str_of(node->known->outputs);
        for (*out_place = 0; *out_place < node->output_count; ++*out_place)
            if (md_str_equal(md_str_cut(&rest, ' '), name))
                break;
    } else if (node->has_open_outputs) {
        for (*out_place = 0; *out_place < node->output_names.count; ++*out_place)
            if (md_str_equal(node->output_names.items[*out_place], output))
                return MD_OK;
        MD_PUSH(library->arena, &node->output_names, output);
    }
    return MD_OK;
}

/* Finds "argument" or "node:output:2". */
static md_status find_in_function(md_tf_library *library, const md_tf_flow *flow, md_str name,
                                  md_tf_edge *out_edge) {
    md_tf_node *node;
    uint64_t place = 0;
    MD_TRY(find_node(flow, md_str_cut(&name, ':'), &node));
    MD_TRY(place_output(library, node, name, &place));
    return make_edge(node, place, out_edge);
}

static md_status connect_node(md_tf_library *library, md_tf_flow *flow, bool is_function,
                              md_tf_node *node) {
    MD_NEW(library->arena, node->inputs, node->proto->n_input);
    for (size_t i = 0; i < node->proto->n_input; i++) {
        md_str name = md_proto_str(node->proto->input[i]);
        md_tf_edge *edge = &node->inputs[node->input_count++];
        if (md_str_starts_with(name, "^"))
            MD_TRY(find_node(flow, md_str_slice(name, 1, name.size), &edge->node));
        else if (node->data_count++ < i)
            return md_error(MD_ERR_INVALID, "a data input follows a control input");
        else if (is_function)
            MD_TRY(find_in_function(library, flow, name, edge));
        else
            MD_TRY(md_tf_flow_find(flow, name, edge));
    }
    size_t least = node->role == MD_TF_SWITCH ? 2 : node->role >= MD_TF_IF;
    if (node->data_count < least)
        return md_error(MD_ERR_INVALID, "it has too few inputs");
    return MD_OK;
}

/* Depth first, so that a graph that is stored in order keeps that order. */
static md_status order_nodes(md_arena *arena, md_tf_flow *flow) {
    enum { UNSEEN, OPEN, DONE };
    uint8_t *marks;
    MD_NEW(arena, marks, flow->node_count);
    md_tf_edges path = {0}; /* Each node on it, with the index of its next input. */
    for (size_t i = 0; i < flow->node_count; i++) {
        if (marks[i] == UNSEEN)
            MD_PUSH(arena, &path, (md_tf_edge){&flow->nodes[i], 0});
        while (path.count > 0) {
            md_tf_edge *top = &path.items[path.count - 1];
            md_tf_node *node = top->node;
            marks[node->serial] = top->index < node->input_count ? OPEN : DONE;
            if (marks[node->serial] == DONE) {
                MD_PUSH(arena, &flow->order, node);
                path.count--;
                continue;
            }
            bool is_data = top->index < node->data_count;
            md_tf_node *input = node->inputs[top->index++].node;
            if (is_data && node->role == MD_TF_MERGE && input->role == MD_TF_NEXT_ITERATION)
                continue;
            if (marks[input->serial] == OPEN)
                return md_error(MD_ERR_INVALID, "node '%.*s' depends on itself",
                                MD_STR_ARG(input->name));
            if (marks[input->serial] == UNSEEN)
                MD_PUSH(arena, &path, (md_tf_edge){input, 0});
        }
    }
    return MD_OK;
}

/* `signature` is NULL for the main graph. */
static md_status fill_flow(md_tf_library *library, const Tf__FunctionSignature *signature,
                           Tf__Node *const *protos, size_t count, md_tf_flow *flow) {
    flow->argument_count = signature ? signature->n_input_arg : 0;
    MD_NEW(library->arena, flow->nodes, flow->argument_count + count);
    md_tf_node *node;
    for (size_t i = 0; i < flow->argument_count; i++) {
        MD_TRY(add_node(library->arena, flow, md_proto_str(signature->input_arg[i]->name), &node));
        node->role = MD_TF_ARGUMENT;
    }
    for (size_t i = 0; i < count; i++) {
        MD_TRY(add_node(library->arena, flow, md_proto_str(protos[i]->name), &node));
        MD_TRY_IN(describe_node(library, protos[i], node), "node '%.*s'", MD_STR_ARG(node->name));
    }
    for (node = flow->nodes + flow->argument_count; node < flow->nodes + flow->node_count; node++)
        MD_TRY_IN(connect_node(library, flow, signature != NULL, node), "node '%.*s'",
                  MD_STR_ARG(node->name));
    return order_nodes(library->arena, flow);
}

md_status md_tf_flow_create(md_tf_library *library, const Tf__Graph *graph, md_tf_flow **out_flow) {
    for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
        const Tf__Function *function = graph->library->function[i];
        if (function->signature)
            MD_TRY(md_map_put(&library->protos, library->arena,
                              md_proto_str(function->signature->name), function));
    }
    MD_NEW(library->arena, *out_flow, 1);
    return fill_flow(library, NULL, graph->node, graph->n_node, *out_flow);
}

static md_status connect_results(md_tf_library *library, const Tf__Function *function,
                                 md_tf_flow *flow) {
    md_map returns = {0};
    for (size_t i = 0; i < function->n_ret; i++)
        MD_TRY(md_map_put(&returns, library->arena, md_proto_str(function->ret[i]->key),
                          function->ret[i]));
    for (size_t i = 0; i < function->signature->n_output_arg; i++) {
        md_str name = md_proto_str(function->signature->output_arg[i]->name);
        const Tf__NamePair *pair = md_map_get(&returns, name);
        if (!pair)
            return md_error(MD_ERR_INVALID, "nothing gives its result '%.*s'", MD_STR_ARG(name));
        md_tf_edge edge;
        MD_TRY(find_in_function(library, flow, md_proto_str(pair->value), &edge));
        MD_PUSH(library->arena, &flow->results, edge);
    }
    return MD_OK;
}

static md_status fill_function(md_tf_library *library, const Tf__Function *function,
                               md_tf_flow *flow) {
    MD_TRY(fill_flow(library, function->signature, function->node_def, function->n_node_def, flow));
    for (size_t i = flow->argument_count; i < flow->node_count; i++) {
        bool writes;
        MD_TRY(md_tf_node_writes(library, &flow->nodes[i], &writes));
        if (writes)
            MD_PUSH(library->arena, &flow->effects, &flow->nodes[i]);
    }
    return connect_results(library, function, flow);
}

static md_status get_function(md_tf_library *library, md_str name, const md_tf_flow **out_flow) {
    md_tf_flow *flow = md_map_get(&library->flows, name);
    *out_flow = flow;
    if (flow && flow->is_being_loaded)
        return md_error(MD_ERR_UNSUPPORTED, "function '%.*s' calls itself", MD_STR_ARG(name));
    if (flow)
        return MD_OK;
    const Tf__Function *function = md_map_get(&library->protos, name);
    if (!function)
        return md_error(MD_ERR_INVALID, "there is no function '%.*s'", MD_STR_ARG(name));
    if (library->depth == MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "calls are nested more than %d deep", MD_MAX_NESTING);

    MD_NEW(library->arena, flow, 1);
    MD_TRY(md_map_put(&library->flows, library->arena, name, flow));
    flow->is_being_loaded = true;
    library->depth++;
    MD_TRY_IN(fill_function(library, function, flow), "function '%.*s'", MD_STR_ARG(name));
    library->depth--;
    flow->is_being_loaded = false;
    *out_flow = flow;
    return MD_OK;
}

md_status md_tf_library_get(md_tf_library *library, const Tf__FunctionReference *reference,
                            const md_tf_flow **out_flow) {
    return get_function(library, reference ? md_proto_str(reference->name) : MD_STR(""), out_flow);
}

md_status md_tf_node_callee(md_tf_library *library, const md_tf_node *node,
                            const md_tf_flow **out_flow) {
    if (md_map_get(&library->protos, node->op))
        return get_function(library, node->op, out_flow);
    return md_tf_library_get(library, md_tf_attribute(node->proto, "f")->func, out_flow);
}

md_status md_tf_node_writes(md_tf_library *library, const md_tf_node *node, bool *out_writes) {
    *out_writes = node->role == MD_TF_WRITE;
    const md_tf_flow *function;
    if (node->role == MD_TF_CALL) {
        MD_TRY(md_tf_node_callee(library, node, &function));
        *out_writes = function->effects.count > 0;
    }
    if (node->role != MD_TF_IF && node->role != MD_TF_CASE && node->role != MD_TF_WHILE)
        return MD_OK;
    for (size_t i = 0; i < node->proto->n_attr; i++) {
        Tf__AttributeValue *value = node->proto->attr[i]->value;
        size_t count = !value ? 0 : value->list ? value->list->n_func : value->func != NULL;
        for (size_t j = 0; j < count; j++) {
            MD_TRY(md_tf_library_get(library, value->list ? value->list->func[j] : value->func,
                                     &function));
            *out_writes |= function->effects.count > 0;
        }
    }
    return MD_OK;
}

md_status md_tf_flow_reach(md_arena *arena, md_tf_nodes roots, bool *is_reached) {
    while (roots.count > 0) {
        md_tf_node *node = roots.items[--roots.count];
        if (is_reached[node->serial])
            continue;
        is_reached[node->serial] = true;
        for (size_t i = 0; node->role != MD_TF_FEED && i < node->input_count; i++)
            MD_PUSH(arena, &roots, node->inputs[i].node);
    }
    return MD_OK;
}

md_tf_edge md_tf_edge_origin(md_tf_edge edge) {
    /* The bound keeps a long chain from making the callers quadratic. */
    for (int steps = 0; steps < MD_MAX_NESTING && edge.node->role == MD_TF_COMPUTE &&
                        md_str_is(edge.node->op, "Identity") && edge.node->data_count == 1;
         steps++)
        edge = edge.node->inputs[0];
    return edge;
}

bool md_tf_node_is_loop_head(const md_tf_node *node) {
    return node->role == MD_TF_MERGE && node->data_count == 2 &&
           node->inputs[0].node->role == MD_TF_ENTER &&
           node->inputs[1].node->role == MD_TF_NEXT_ITERATION;
}
