/* Wires nodes by edges: "{from: a:0, to: b:1}". */
#include "importers/metadef/reader.h"

#include "base/suggest.h"

/* An edge cannot need more inputs than there are edges, but it may skip some that are optional. */
enum { MOST_SKIPPED_PORTS = 64 };

typedef struct endpoint {
    const md_yaml *item;
    md_str whole, id;
    uint64_t index;
} endpoint;

static md_status read_endpoint(md_arena *scratch, const md_yaml *edge, const char *key,
                               endpoint *out_end) {
    MD_TRY(md_yaml_require(edge, key, &out_end->item));
    MD_TRY(md_metadef_read_str(scratch, out_end->item, &out_end->whole));
    md_str text = out_end->id = out_end->whole;
    size_t colon = md_str_find_last(text, ':');
    if (colon != MD_STR_NOT_FOUND &&
        md_parse_uint(md_str_slice(text, colon + 1, text.size), &out_end->index))
        out_end->id = md_str_slice(text, 0, colon);
    else
        out_end->index = 0;
    return MD_OK;
}

static md_status count_endpoint(md_arena *scratch, md_edges *edges, const md_yaml *edge,
                                bool is_input) {
    endpoint end;
    MD_TRY(read_endpoint(scratch, edge, is_input ? "to" : "from", &end));
    md_edge_counts *counts = md_map_get(&edges->ends, end.id);
    if (!counts) {
        MD_NEW(scratch, counts, 1);
        MD_TRY(md_map_put(&edges->ends, scratch, end.id, counts));
    }
    /* One that lies further out is refused when it is connected, unless the node lists it. */
    size_t *count = is_input ? &counts->inputs : &counts->outputs;
    if (end.index >= *count && end.index - *count <= MOST_SKIPPED_PORTS)
        *count = end.index + 1;
    return MD_OK;
}

md_status md_edges_read(md_arena *scratch, const md_yaml *list, md_edges *out_edges) {
    *out_edges = (md_edges){list};
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        const md_yaml *edge = md_yaml_item(list, i);
        MD_TRY(md_yaml_check_keys(edge, "from to layout lifetime"));
        MD_TRY(count_endpoint(scratch, out_edges, edge, false));
        MD_TRY(count_endpoint(scratch, out_edges, edge, true));
    }
    return MD_OK;
}

md_edge_counts md_edges_counts(const md_edges *edges, md_str id) {
    const md_edge_counts *counts = md_map_get(&edges->ends, id);
    return counts ? *counts : (md_edge_counts){0};
}

static md_node *find_node(const md_metadef_reader *reader, const md_scope *scope, md_str id) {
    md_node *node = md_map_get(&reader->nodes, id);
    return node && node->graph == scope->graph ? node : NULL;
}

static md_status unknown_node(const md_graph *graph, const endpoint *end) {
    md_suggestion suggestion = {.typed = end->id};
    for (const md_node *node = graph->first; node; node = node->next)
        md_suggestion_offer(&suggestion, node->id);
    for (size_t i = 0; i < graph->inputs.count; i++)
        md_suggestion_offer(&suggestion, graph->inputs.items[i]->name);
    return md_metadef_at(end->item, md_suggestion_error(&suggestion, MD_ERR_INVALID, "node"));
}

/* An edge may also start at an input or a constant, by its name. */
static md_status find_start(const md_metadef_reader *reader, const md_scope *scope,
                            const endpoint *from, md_value **out_value) {
    const md_node *node = find_node(reader, scope, from->id);
    *out_value = node ? md_node_output(node, from->index) : md_scope_find(scope, from->whole);
    if (!node && !*out_value && from->index == 0)
        *out_value = md_scope_find(scope, from->id);
    if (*out_value)
        return MD_OK;
    if (!node)
        return unknown_node(scope->graph, from);
    return md_yaml_error(from->item, "the node '%.*s' has no output %zu", MD_STR_ARG(from->id),
                         (size_t)from->index);
}

md_status md_edge_find_value(md_metadef_reader *reader, const md_yaml *edge, const md_scope *scope,
                             md_value **out_value) {
    endpoint from;
    MD_TRY(read_endpoint(reader->scratch, edge, "from", &from));
    return find_start(reader, scope, &from, out_value);
}

static md_status connect(md_metadef_reader *reader, const md_yaml *edge, const md_scope *scope) {
    endpoint to;
    md_value *value;
    MD_TRY(read_endpoint(reader->scratch, edge, "to", &to));
    MD_TRY(md_edge_find_value(reader, edge, scope, &value));
    md_node *node = find_node(reader, scope, to.id);
    if (!node)
        return unknown_node(scope->graph, &to);
    if (to.index >= node->input_count)
        return md_yaml_error(to.item, "the node '%.*s' has no input %zu", MD_STR_ARG(to.id),
                             (size_t)to.index);
    const md_value *listed = node->inputs[to.index];
    if (listed && listed != value)
        return md_yaml_error(edge, "this edge brings '%.*s' to '%.*s', which already reads '%.*s'",
                             MD_STR_ARG(value->name), MD_STR_ARG(to.whole),
                             MD_STR_ARG(listed->name));
    md_node_set_input(node, to.index, value);
    return MD_OK;
}

md_status md_edges_connect(md_metadef_reader *reader, const md_edges *edges,
                           const md_scope *scope) {
    for (size_t i = 0; i < md_yaml_item_count(edges->list); i++)
        MD_TRY(connect(reader, md_yaml_item(edges->list, i), scope));
    return MD_OK;
}
