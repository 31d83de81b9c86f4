/* Writes a plan into the graph, as the `resource` that a user may edit and run. */
#include "pipeline/plan.h"

typedef MD_VEC(md_attrs) records;

static md_status add_records(md_arena *arena, md_attrs *attrs, const char *name,
                             const records *list) {
    md_attr *attr;
    MD_TRY(md_attrs_add(arena, attrs, md_str_of(name), MD_ATTR_RECORD, true, list->count, &attr));
    for (size_t i = 0; i < list->count; i++)
        attr->records[i] = list->items[i];
    return MD_OK;
}

static md_status add_text(md_arena *arena, md_attrs *attrs, const char *name, md_str text) {
    MD_TRY(md_str_copy(arena, text, &text));
    return md_attrs_add_string(arena, attrs, name, text);
}

/* Whether a row that is a node's last, and so gives its result, holds its first output. */
static const md_plan_value *result_of(const md_plan_row *row, const md_node *node) {
    const md_value *first = md_node_output(node, 0);
    for (size_t i = 0; first && i < row->outputs.count; i++)
        if (md_str_equal(row->outputs.items[i].name, first->name))
            return &row->outputs.items[i];
    return NULL;
}

/* A node that several steps share, such as a slice, is in no one group. A value in `laid_out` has
 * its layout from its edge, and may be converted to that after its kernel. */
static md_status place_node(md_arena *arena, const md_plan_row *row, size_t group,
                            const md_node *node, const md_map *laid_out, md_attrs *record) {
    const md_plan_value *result = result_of(row, node);
    MD_TRY(md_attrs_add_string(arena, record, "node", node->id));
    MD_TRY(add_text(arena, record, "device", row->device->name));
    if (md_str_is(md_str_of(row->kind), "kernel"))
        MD_TRY(add_text(arena, record, "kernel", md_str_of(row->kernel)));
    if (group)
        MD_TRY(md_attrs_add_int(arena, record, "group", (int64_t)group));
    if (result && result->layout && result->type->rank >= 3 && !md_map_get(laid_out, result->name))
        MD_TRY(md_attrs_add_string(arena, record, "layout", md_str_of(result->layout)));
    return MD_OK;
}

typedef struct appearance {
    size_t count, last_row;
} appearance;

static md_status count_appearances(md_arena *arena, const md_plan_report *report,
                                   md_word_map *appearances) {
    for (size_t i = 0; i < report->rows.count; i++) {
        const md_node_group *nodes = &report->rows.items[i].nodes;
        for (size_t j = 0; j < nodes->count; j++) {
            appearance *seen = md_word_map_get(appearances, md_word_of(nodes->items[j]));
            if (!seen) {
                MD_NEW(arena, seen, 1);
                MD_TRY(md_word_map_put(appearances, arena, md_word_of(nodes->items[j]), seen));
            }
            *seen = (appearance){seen->count + 1, i};
        }
    }
    return MD_OK;
}

static md_status list_laid_out(md_arena *arena, const md_attr *edges, md_map *names) {
    for (size_t i = 0; i < md_attr_count(edges, MD_ATTR_RECORD); i++) {
        md_str name = md_attr_string(md_attrs_find(&edges->records[i], "value"));
        if (md_attrs_find(&edges->records[i], "layout"))
            MD_TRY(md_map_put(names, arena, name, edges));
    }
    return MD_OK;
}

static md_status list_placements(md_arena *arena, const md_plan_report *report,
                                 const md_attr *edges, records *list) {
    md_word_map appearances = {0};
    md_map laid_out = {0};
    MD_TRY(list_laid_out(arena, edges, &laid_out));
    MD_TRY(count_appearances(arena, report, &appearances));
    for (size_t i = 0; i < report->rows.count; i++) {
        const md_plan_row *row = &report->rows.items[i];
        for (size_t j = 0; j < row->nodes.count && !row->reason.size; j++) {
            md_node *node = (md_node *)row->nodes.items[j];
            const appearance *seen = md_word_map_get(&appearances, md_word_of(node));
            md_attrs record = {0};
            if (seen->last_row != i)
                continue;
            MD_TRY(place_node(arena, row, seen->count == 1 ? i + 1 : 0, node, &laid_out, &record));
            MD_PUSH(arena, list, record);
            /* It would go before the placement, so that an edit of that did nothing. */
            md_attrs_remove(&node->meta, "affinity");
        }
    }
    return MD_OK;
}

static md_status summarise(md_arena *arena, const md_plan_report *report, md_attrs *summary) {
    md_attrs memory = {0};
    if (report->sizes.size)
        MD_TRY(add_text(arena, summary, "sizes", report->sizes));
    MD_TRY(md_attrs_add_int(arena, summary, "launches", (int64_t)report->launch_count));
    for (size_t i = 0; i < report->memory.count; i++) {
        md_str device;
        MD_TRY(md_str_copy(arena, report->memory.items[i].device, &device));
        MD_TRY(md_attrs_add_int(arena, &memory, device.data,
                                (int64_t)report->memory.items[i].size_bytes));
    }
    return memory.count ? md_attrs_add_record(arena, summary, "peak_bytes", memory) : MD_OK;
}

md_status md_plan_store(md_model *model, const md_plan_report *report) {
    md_arena *arena = &model->arena;
    md_attrs *meta = &model->graph->meta;
    const md_attr *edges = md_attrs_find(md_attr_record(md_attrs_find(meta, "resource")), "edges");
    md_attrs view = {0};
    md_attrs summary = {0};
    records placements = {0};
    MD_TRY(add_text(arena, &view, "default_device", md_session_device(report->session)->name));
    MD_TRY(summarise(arena, report, &summary));
    MD_TRY(md_attrs_add_record(arena, &view, "planned", summary));
    MD_TRY(list_placements(arena, report, edges, &placements));
    if (placements.count)
        MD_TRY(add_records(arena, &view, "placements", &placements));
    if (edges)
        MD_TRY(md_attrs_set(arena, &view, *edges));
    md_attrs_remove(meta, "resource");
    return md_attrs_add_record(arena, meta, "resource", view);
}
