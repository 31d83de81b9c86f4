/* Reads a graph's `resource`, and adds to it what its edges state. The planner reads the result. */
#include "importers/metadef/reader.h"

#include "base/suggest.h"

typedef MD_VEC(md_attrs) records;

typedef struct resource_reader {
    md_metadef_reader *reader;
    md_arena *arena;
    const md_scope *scope;
    md_map replaced; /* The ids of the nodes that rewrites took out. */
} resource_reader;

/* Always as text, since a node may be called 7. */
static md_status read_names(resource_reader *self, const md_yaml *map, const char *key,
                            md_attrs *record) {
    const md_yaml *value = md_yaml_get(map, key);
    md_attr *attr;
    if (md_yaml_is_null(value))
        return MD_OK;
    size_t count = md_yaml_item_count(value);
    if (count == 0)
        return md_yaml_error(value, "'%s' is an empty list", key);
    MD_TRY(md_attrs_add(self->arena, record, md_str_of(key), MD_ATTR_STRING,
                        value->kind == MD_YAML_LIST, count, &attr));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_metadef_read_str(self->arena, md_yaml_item(value, i), &attr->strings[i]));
    return md_model_set_line(self->reader->model, attr, value->line);
}

static md_status read_name(resource_reader *self, const md_yaml *map, const char *key,
                           md_attrs *record) {
    const md_yaml *value = md_yaml_get(map, key);
    if (!md_yaml_is_null(value))
        MD_TRY(md_yaml_expect(value, MD_YAML_SCALAR));
    return read_names(self, map, key, record);
}

/* `words` are separated by spaces. */
static md_status read_word(resource_reader *self, const md_yaml *map, const char *key,
                           const char *words, md_attrs *record) {
    const md_yaml *value = md_yaml_get(map, key);
    md_suggestion suggestion = {0};
    if (md_yaml_is_null(value))
        return MD_OK;
    MD_TRY(md_yaml_to_str(value, &suggestion.typed));
    for (md_str rest = md_str_of(words); rest.size;) {
        md_str word = md_str_cut(&rest, ' ');
        if (md_str_equal(word, suggestion.typed))
            return md_attrs_add_string(self->arena, record, key, word);
        md_suggestion_offer(&suggestion, word);
    }
    if (suggestion.best.size)
        return md_metadef_at(value, md_suggestion_error(&suggestion, MD_ERR_INVALID, key));
    return md_yaml_error(value, "unknown %s '%.*s'; the choices are: %s", key,
                         MD_STR_ARG(suggestion.typed), words);
}

static md_status read_layout(resource_reader *self, const md_yaml *map, md_attrs *record) {
    return read_word(self, map, "layout", "row_major NCHW NHWC NC1HWC0", record);
}

static md_status check_node(resource_reader *self, const md_yaml *item, md_str id) {
    if (md_map_get(&self->reader->nodes, id) || md_map_get(&self->replaced, id))
        return MD_OK;
    md_suggestion suggestion = {.typed = id};
    for (const md_node *node = self->scope->graph->first; node; node = node->next)
        md_suggestion_offer(&suggestion, node->id);
    md_status unknown =
        md_metadef_at(item, md_suggestion_error(&suggestion, MD_ERR_INVALID, "node"));
    /* A cut drops nodes without a rewrite, and the planner then warns. */
    return self->reader->is_typed_by_hand || suggestion.best.size ? unknown
                                                                  : md_status_forgive(unknown);
}

static md_status read_placement(resource_reader *self, const md_yaml *map, md_attrs *record) {
    const md_yaml *nodes;
    const md_yaml *group = md_yaml_get(map, "group");
    MD_TRY(md_yaml_check_keys(map, "node device kernel group layout"));
    MD_TRY(md_yaml_require(map, "node", &nodes));
    MD_TRY(read_names(self, map, "node", record));
    for (size_t i = 0; record->count && i < record->items[0].count; i++)
        MD_TRY(check_node(self, md_yaml_item(nodes, i), record->items[0].strings[i]));
    MD_TRY(read_names(self, map, "device", record));
    MD_TRY(read_name(self, map, "kernel", record));
    int64_t number;
    if (group && group->is_plain && md_parse_int(md_yaml_str(group), &number))
        MD_TRY(md_attrs_add_int(self->arena, record, "group", number));
    else
        MD_TRY(read_name(self, map, "group", record));
    return read_layout(self, map, record);
}

static md_status read_wishes(resource_reader *self, const md_yaml *map, md_attrs *record) {
    MD_TRY(read_layout(self, map, record));
    return read_word(self, map, "lifetime", "read_once reusable in_place", record);
}

static md_status read_listed_edge(resource_reader *self, const md_yaml *map, md_attrs *record) {
    const md_yaml *name;
    MD_TRY(md_yaml_check_keys(map, "value layout lifetime"));
    MD_TRY(md_yaml_require(map, "value", &name));
    MD_TRY(read_name(self, map, "value", record));
    md_value *value;
    if (self->reader->is_typed_by_hand)
        MD_TRY(md_metadef_at(name, md_scope_resolve(self->scope, md_yaml_str(name), &value)));
    return read_wishes(self, map, record);
}

static md_status read_records(resource_reader *self, const md_yaml *list, records *read,
                              md_status (*read_one)(resource_reader *, const md_yaml *,
                                                    md_attrs *)) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        md_attrs record = {0};
        MD_TRY(read_one(self, md_yaml_item(list, i), &record));
        if (record.count)
            MD_PUSH(self->arena, read, record);
    }
    return MD_OK;
}

/* An edge's wishes are kept under its value's name, which outlives rewriting. */
static md_status read_wired_edge(resource_reader *self, const md_yaml *map, md_attrs *record) {
    md_value *value;
    if (!md_yaml_get(map, "layout") && !md_yaml_get(map, "lifetime"))
        return MD_OK;
    MD_TRY(md_edge_find_value(self->reader, map, self->scope, &value));
    MD_TRY(md_attrs_add_string(self->arena, record, "value", value->name));
    MD_TRY(md_model_set_line(self->reader->model, &record->items[0], map->line));
    return read_wishes(self, map, record);
}

static md_status add_records(md_arena *arena, md_attrs *view, const char *key, records list) {
    md_attr attr = {md_str_of(key), MD_ATTR_RECORD, true, list.count, .records = list.items};
    return list.count ? md_attrs_set(arena, view, attr) : MD_OK;
}

static md_status list_replaced(resource_reader *self) {
    const md_journal *journal = &self->reader->model->journal;
    for (size_t i = 0; i < journal->count; i++)
        for (size_t j = 0; j < journal->items[i]->replaced.count; j++)
            MD_TRY(md_map_put(&self->replaced, self->reader->scratch,
                              journal->items[i]->replaced.items[j], self));
    return MD_OK;
}

md_status md_metadef_read_resource(md_metadef_reader *reader, const md_yaml *graph,
                                   const md_scope *scope, md_place place) {
    const md_yaml *map = md_yaml_get(graph, "resource");
    resource_reader self = {reader, reader->arena, scope};
    md_attrs view = {0};
    md_attrs planned = {0};
    records placements = {0};
    records edges = {0};
    if (!md_yaml_is_null(map)) {
        MD_TRY(md_yaml_check_keys(map, "default_device planned placements edges"));
        MD_TRY(list_replaced(&self));
    }
    MD_TRY(read_name(&self, map, "default_device", &view));
    MD_TRY(md_metadef_read_attrs(reader, md_yaml_get(map, "planned"),
                                 (md_attrs_context){md_place_in(place, "planned")}, &planned));
    if (planned.count)
        MD_TRY(md_attrs_add_record(self.arena, &view, "planned", planned));
    MD_TRY(read_records(&self, md_yaml_get(map, "placements"), &placements, read_placement));
    MD_TRY(add_records(self.arena, &view, "placements", placements));
    MD_TRY(read_records(&self, md_yaml_get(map, "edges"), &edges, read_listed_edge));
    MD_TRY(read_records(&self, md_yaml_get(graph, "edges"), &edges, read_wired_edge));
    MD_TRY(add_records(self.arena, &view, "edges", edges));
    return view.count ? md_attrs_add_record(self.arena, &scope->graph->meta, "resource", view)
                      : MD_OK;
}
