/* Compares two models from the outside in: functions, graphs, inputs and outputs. */
#include "pipeline/diff/differ.h"

#include "base/hash.h"

/* An input or an output of a graph. */
typedef struct port {
    const md_value *value;
    const md_type *type;
    size_t position;
    struct port *partner;
} port;

typedef MD_VEC(port) ports;

md_status md_differ_report(md_differ *differ, md_change change) {
    MD_PUSH(differ->arena, &differ->diff->changes, change);
    return MD_OK;
}

static bool is_main(const md_graph *graph) {
    return graph == graph->model->graph;
}

static md_status add_port(md_arena *arena, const md_value *value, md_port said, ports *list) {
    bool is_declared = said.declared && said.declared->kind != MD_TYPE_UNKNOWN;
    if (value)
        MD_PUSH(arena, list,
                (port){value, is_declared ? said.declared : value->fact.type, list->count});
    return MD_OK;
}

static md_status list_ports(md_arena *arena, const md_graph *graph, ports *inputs, ports *outputs) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (!md_diff_is_constant(graph->inputs.items[i]))
            MD_TRY(add_port(arena, graph->inputs.items[i], graph->input_ports.items[i], inputs));
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(add_port(arena, graph->exit->inputs[i], graph->output_ports[i], outputs));
    return MD_OK;
}

static void join(port *a, port *b) {
    a->partner = b;
    b->partner = a;
}

/* Callers of a model go by name, so ports that share one belong together. The rest go in order. */
static md_status pair_ports(md_arena *arena, ports lists[2], bool uses_names) {
    md_map by_name = {0};
    for (size_t i = lists[1].count; uses_names && i-- > 0;)
        MD_TRY(md_map_put(&by_name, arena, lists[1].items[i].value->name, &lists[1].items[i]));
    for (size_t i = 0; i < lists[0].count; i++) {
        port *namesake = md_map_get(&by_name, lists[0].items[i].value->name);
        if (namesake && !namesake->partner)
            join(&lists[0].items[i], namesake);
    }
    for (size_t i = 0, j = 0; i < lists[0].count && j < lists[1].count;) {
        if (lists[0].items[i].partner)
            i++;
        else if (lists[1].items[j].partner)
            j++;
        else
            join(&lists[0].items[i], &lists[1].items[j]);
    }
    return MD_OK;
}

static bool is_fixed(md_dim dim) {
    return md_dim_is_constant(dim) && dim.value >= 0;
}

/* A free size may have any name. Unless `is_strict`, what one side does not know is no change. */
static bool types_differ(const md_type *a, const md_type *b, bool is_strict) {
    if (!a || !b || !a->kind || !b->kind)
        return is_strict && (a && a->kind) != (b && b->kind);
    if (a->kind != b->kind || (a->dtype != b->dtype && (is_strict || (a->dtype && b->dtype))))
        return true;
    if (a->rank != b->rank)
        return is_strict || (a->rank != MD_RANK_UNKNOWN && b->rank != MD_RANK_UNKNOWN);
    for (int i = 0; i < a->rank; i++) {
        bool are_fixed = is_fixed(a->dims[i]) && is_fixed(b->dims[i]);
        if (are_fixed ? a->dims[i].value != b->dims[i].value
                      : is_strict && is_fixed(a->dims[i]) != is_fixed(b->dims[i]))
            return true;
    }
    return types_differ(a->element, b->element, is_strict);
}

static md_change change_of(const char *part, const port *a, const char *field) {
    return (md_change){
        MD_CHANGED, part, {a->value->name, a->partner->value->name}, md_str_of(field)};
}

static md_status compare_port(md_differ *differ, const char *part, const port *a, bool is_strict,
                              bool should_stay) {
    const port *pair[] = {a, a->partner};
    md_change retyped = change_of(part, a, "type");
    md_change moved = change_of(part, a, "position");
    for (size_t side = 0; side < 2; side++) {
        MD_TRY(md_type_describe(differ->arena, pair[side]->type, &retyped.values[side]));
        MD_TRY(md_str_format(differ->arena, &moved.values[side], "%zu", pair[side]->position));
    }
    if (types_differ(a->type, a->partner->type, is_strict))
        MD_TRY(md_differ_report(differ, retyped));
    if (should_stay && a->position != a->partner->position)
        MD_TRY(md_differ_report(differ, moved));
    if (is_main(a->value->graph) && !md_str_equal(moved.names[0], moved.names[1]))
        MD_PUSH(differ->arena, &differ->diff->renamings,
                (md_change){MD_RENAMED, part, {moved.names[0], moved.names[1]}});
    return MD_OK;
}

static md_status compare_ports(md_differ *differ, const char *part, const ports lists[2],
                               bool is_strict) {
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < lists[side].count; i++) {
            const port *port = &lists[side].items[i];
            if (!port->partner) {
                md_change change = {side ? MD_ADDED : MD_REMOVED, part};
                change.names[side] = port->value->name;
                MD_TRY(md_type_describe(differ->arena, port->type, &change.values[side]));
                MD_TRY(md_differ_report(differ, change));
            } else if (side == 0) {
                MD_TRY(
                    compare_port(differ, part, port, is_strict, lists[0].count == lists[1].count));
            }
        }
    }
    return MD_OK;
}

/* The keys of a subgraph's inputs were used up when its owner got its fingerprints. */
static md_status link_inputs(md_differ *differ, const ports *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        const port *input = &inputs->items[i];
        if (!input->partner)
            continue;
        const md_value *a = input->value;
        const md_value *b = input->partner->value;
        uint64_t key = md_hash_word(0, i);
        differ->sides[0].inputs[a->serial] = (md_diff_input){key, b};
        differ->sides[1].inputs[b->serial] = (md_diff_input){key, a};
        MD_TRY(md_differ_compare_tensors(differ,
                                         (const md_tensor *[]){a->initializer, b->initializer},
                                         change_of("input", input, "default")));
    }
    return MD_OK;
}

static md_status compare_bodies(md_differ *differ, const md_graph *const graphs[2],
                                const ports *outputs) {
    md_value_pairs results = {0};
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].partner)
            MD_PUSH(differ->arena, &results,
                    (md_value_pair){{outputs->items[i].value, outputs->items[i].partner->value}});
    for (size_t side = 0; side < 2 && !graphs[side]->owner; side++)
        MD_TRY(md_diff_fingerprint(&differ->sides[side], graphs[side]));
    MD_TRY(md_diff_match(differ->sides, graphs, &results));
    MD_TRY(md_differ_compare_nodes(differ, graphs));
    for (size_t i = 0; i < results.count; i++) {
        md_value_pair pair = results.items[i];
        md_change change = {
            MD_CHANGED, "output", {pair.values[0]->name, pair.values[1]->name}, MD_STR("source")};
        MD_TRY(md_differ_compare_reads(differ, pair, change));
    }
    return MD_OK;
}

md_status md_differ_compare_graphs(md_differ *differ, const md_graph *const graphs[2]) {
    ports inputs[2] = {0};
    ports outputs[2] = {0};
    for (size_t side = 0; side < 2; side++)
        MD_TRY(list_ports(differ->arena, graphs[side], &inputs[side], &outputs[side]));
    MD_TRY(pair_ports(differ->arena, inputs, is_main(graphs[0])));
    MD_TRY(pair_ports(differ->arena, outputs, is_main(graphs[0])));
    MD_TRY(compare_ports(differ, "input", inputs, is_main(graphs[0])));
    MD_TRY(link_inputs(differ, &inputs[0]));
    MD_TRY(compare_bodies(differ, graphs, &outputs[0]));
    return compare_ports(differ, "output", outputs, false);
}

static uint64_t function_key(const md_function *function) {
    return md_hash_more(md_hash(function->op), function->overload);
}

static md_status compare_function(md_differ *differ, const md_function *a, const md_function *b) {
    MD_TRY(md_differ_compare_attrs(differ, (const md_attrs *[]){&a->defaults, &b->defaults}, NULL,
                                   (md_change){MD_CHANGED, "function", {a->op, b->op}}));
    return md_differ_compare_graphs(differ, (const md_graph *[]){a->body, b->body});
}

static md_status compare_functions(md_differ *differ, md_model *const models[2]) {
    md_word_map by_key[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < models[side]->functions.count; i++)
            MD_TRY(md_word_map_put(&by_key[side], differ->arena,
                                   function_key(models[side]->functions.items[i]),
                                   models[side]->functions.items[i]));
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < models[side]->functions.count; i++) {
            const md_function *function = models[side]->functions.items[i];
            const md_function *other = md_word_map_get(&by_key[1 - side], function_key(function));
            md_change change = {side ? MD_ADDED : MD_REMOVED, "function"};
            change.names[side] = function->op;
            if (!other)
                MD_TRY(md_differ_report(differ, change));
            else if (side == 0)
                MD_TRY(compare_function(differ, function, other));
        }
    }
    return MD_OK;
}

static md_status compare_models(md_differ *differ, md_model *const models[2]) {
    for (size_t side = 0; side < 2; side++) {
        MD_NEW(differ->arena, differ->sides[side].nodes, models[side]->node_count);
        MD_NEW(differ->arena, differ->sides[side].inputs, models[side]->value_count);
    }
    MD_TRY(
        md_differ_compare_graphs(differ, (const md_graph *[]){models[0]->graph, models[1]->graph}));
    return compare_functions(differ, models);
}

md_status md_diff_models(md_arena *arena, md_model *const models[2], bool lacks_weights,
                         md_diff *diff) {
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    const md_diff_side side = {arena, &scratch, lacks_weights};
    md_differ differ = {arena, {side, side}, diff};
    md_status status = compare_models(&differ, models);
    md_arena_deinit(&scratch);
    return status;
}
