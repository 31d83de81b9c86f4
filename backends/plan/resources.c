#include "backends/plan/resources.h"

#include "ir/walk.h"

typedef struct reader {
    md_arena *arena;
    md_model *model;
    md_resources *resources;
    md_map nodes, values; /* By id and by name. */
} reader;

static md_status index_graph(reader *reader, const md_graph *graph) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *input = graph->inputs.items[i];
        MD_TRY(md_map_put(&reader->values, reader->arena, input->name, input));
    }
    for (const md_node *node = graph->first; node; node = node->next) {
        MD_TRY(md_map_put(&reader->nodes, reader->arena, node->id, node));
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i])
                MD_TRY(md_map_put(&reader->values, reader->arena, node->outputs[i]->name,
                                  node->outputs[i]));
    }
    return MD_OK;
}

static md_status read_devices(const md_attr *attr, md_strs *out_names) {
    size_t count = md_attr_count(attr, MD_ATTR_STRING);
    if (attr && count == 0)
        return md_error(MD_ERR_INVALID, "'%.*s' must name a device or a list of devices",
                        MD_STR_ARG(attr->name));
    if (attr)
        *out_names = (md_strs){attr->strings, count, count};
    return MD_OK;
}

static md_status read_affinities(reader *reader, const md_graph *graph) {
    for (const md_node *node = graph->first; node; node = node->next) {
        const md_attr *affinity = md_attrs_find(&node->meta, "affinity");
        if (!affinity)
            continue;
        md_placement *placement;
        MD_NEW(reader->arena, placement, 1);
        placement->line = node->line;
        MD_TRY_IN(read_devices(affinity, &placement->devices), "node '%.*s'", MD_STR_ARG(node->id));
        MD_TRY(md_word_map_put(&reader->resources->placements, reader->arena, md_word_of(node),
                               placement));
    }
    return MD_OK;
}

static md_status find_wish(reader *reader, const md_value *value, md_edge_wish **out_wish) {
    *out_wish = md_word_map_get(&reader->resources->edges, md_word_of(value));
    if (*out_wish)
        return MD_OK;
    MD_NEW(reader->arena, *out_wish, 1);
    return md_word_map_put(&reader->resources->edges, reader->arena, md_word_of(value), *out_wish);
}

static md_status read_layout(reader *reader, const md_attrs *record, const md_value *value) {
    md_str name = md_attr_string(md_attrs_find(record, "layout"));
    md_memory_layout layout;
    md_edge_wish *wish;
    if (!name.size || !value)
        return MD_OK;
    if (!md_memory_layout_of_name(name, &layout))
        return md_error(MD_ERR_INVALID, "unknown layout '%.*s'", MD_STR_ARG(name));
    MD_TRY(find_wish(reader, value, &wish));
    if (wish->has_layout && wish->layout != layout)
        return md_error(MD_ERR_INVALID, "'%.*s' is given two layouts", MD_STR_ARG(value->name));
    wish->has_layout = true;
    wish->layout = layout;
    return MD_OK;
}

/* A node's own `affinity` goes before a placement's devices. */
static md_status read_placement(reader *reader, const md_attrs *record, md_str id) {
    const md_node *node = md_map_get(&reader->nodes, id);
    if (!node)
        return md_model_warn(reader->model,
                             "resource: node '%.*s' is no longer there, so its placement is unused",
                             MD_STR_ARG(id));
    md_placement *placement;
    MD_NEW(reader->arena, placement, 1);
    *placement = *md_resources_placement(reader->resources, node);
    if (!md_attrs_find(&node->meta, "affinity")) {
        const md_attr *devices = md_attrs_find(record, "device");
        MD_TRY(read_devices(devices, &placement->devices));
        placement->line = md_model_line_of(reader->model, devices);
    }
    const md_attr *kernel = md_attrs_find(record, "kernel");
    placement->kernel = md_attr_string(kernel);
    placement->kernel_line = kernel ? md_model_line_of(reader->model, kernel) : 0;
    const md_attr *group = md_attrs_find(record, "group");
    placement->group = md_attr_string(group);
    if (md_attr_count(group, MD_ATTR_INT))
        MD_TRY(md_str_format(reader->arena, &placement->group, "%jd", (intmax_t)group->ints[0]));
    MD_TRY(read_layout(reader, record, md_node_output(node, 0)));
    return md_word_map_put(&reader->resources->placements, reader->arena, md_word_of(node),
                           placement);
}

static md_status check_lifetime(const md_value *value, md_lifetime lifetime) {
    bool has_one_reader = value->uses && !md_value_is_output(value);
    for (const md_use *use = value->uses; use; use = use->next)
        has_one_reader = has_one_reader && use->node == value->uses->node;
    if (lifetime == MD_LIFETIME_READ_ONCE && !has_one_reader)
        return md_error(MD_ERR_INVALID, "'%.*s' is read_once, and has more than one reader",
                        MD_STR_ARG(value->name));
    if (lifetime == MD_LIFETIME_IN_PLACE && (md_value_is_output(value) || !value->producer))
        return md_error(MD_ERR_INVALID, "'%.*s' cannot be in_place: it belongs to the caller",
                        MD_STR_ARG(value->name));
    return MD_OK;
}

static md_status read_edge(reader *reader, const md_attrs *record) {
    static const char *const lifetimes[] = {"", "read_once", "reusable", "in_place"};
    md_str name = md_attr_string(md_attrs_find(record, "value"));
    const md_value *value = md_map_get(&reader->values, name);
    if (!value)
        return md_model_warn(reader->model,
                             "resource: '%.*s' is no longer there, so its edge's wishes are unused",
                             MD_STR_ARG(name));
    MD_TRY(read_layout(reader, record, value));
    md_str word = md_attr_string(md_attrs_find(record, "lifetime"));
    md_lifetime lifetime = MD_LIFETIME_ANY;
    while (!md_str_is(word, lifetimes[lifetime]))
        if (++lifetime == MD_COUNT_OF(lifetimes))
            return md_error(MD_ERR_INVALID, "unknown lifetime '%.*s'", MD_STR_ARG(word));
    md_edge_wish *wish;
    MD_TRY(find_wish(reader, value, &wish));
    if (lifetime && wish->lifetime && wish->lifetime != lifetime)
        return md_error(MD_ERR_INVALID, "'%.*s' is given two lifetimes", MD_STR_ARG(name));
    if (lifetime)
        wish->lifetime = lifetime;
    return check_lifetime(value, lifetime);
}

static md_status read_view(reader *reader, const md_attrs *view) {
    const md_attr *placements = md_attrs_find(view, "placements");
    for (size_t i = 0; i < md_attr_count(placements, MD_ATTR_RECORD); i++) {
        const md_attr *ids = md_attrs_find(&placements->records[i], "node");
        for (size_t j = 0; j < md_attr_count(ids, MD_ATTR_STRING); j++)
            MD_TRY(read_placement(reader, &placements->records[i], ids->strings[j]));
    }
    const md_attr *edges = md_attrs_find(view, "edges");
    for (size_t i = 0; i < md_attr_count(edges, MD_ATTR_RECORD); i++)
        MD_TRY(md_resources_at(
            md_model_line_of(reader->model, md_attrs_find(&edges->records[i], "value")),
            read_edge(reader, &edges->records[i])));
    return MD_OK;
}

static const md_attrs *view_of(const md_graph *graph) {
    return md_attr_record(md_attrs_find(&graph->meta, "resource"));
}

md_status md_resources_read(md_arena *arena, const md_graph *graph, md_resources *out_resources) {
    const md_attr *device = md_attrs_find(view_of(graph), "default_device");
    *out_resources = (md_resources){md_attr_string(device), md_model_line_of(graph->model, device)};
    reader reader = {arena, graph->model, out_resources};
    md_graphs graphs;
    bool has_view = false;
    MD_TRY(md_model_graphs(graph->model, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        MD_TRY(read_affinities(&reader, graphs.items[i]));
        has_view = has_view || view_of(graphs.items[i]);
    }
    for (size_t i = 0; has_view && i < graphs.count; i++)
        MD_TRY(index_graph(&reader, graphs.items[i]));
    for (size_t i = 0; has_view && i < graphs.count; i++)
        MD_TRY_IN(read_view(&reader, view_of(graphs.items[i])), "resource");
    return MD_OK;
}

md_status md_resources_at(uint32_t line, md_status status) {
    return status && line ? md_status_wrap(status, "line %u", line) : status;
}

const md_placement *md_resources_placement(const md_resources *resources, const md_node *node) {
    static const md_placement none;
    const md_placement *found = md_word_map_get(&resources->placements, md_word_of(node));
    return found ? found : &none;
}

const md_edge_wish *md_resources_edge(const md_resources *resources, const md_value *value) {
    static const md_edge_wish none;
    const md_edge_wish *found = md_word_map_get(&resources->edges, md_word_of(value));
    return found ? found : &none;
}
