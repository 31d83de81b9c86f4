#include "exporters/html/data.h"

#include "base/number.h"
#include "exporters/html/layout.h"
#include "ir/print.h"
#include "ir/walk.h"

/* The functions that give JSON give NULL for lack of memory, which json_pack passes on. */
typedef struct collector {
    md_arena *arena;
    md_text *printed, *escaped;
    md_layouts layouts;
    md_word_map nodes_by_rewrite;
    md_map edited;
    md_word_map index_by_value;
    json_t *values;
} collector;

/* Control characters would be invisible, or reorder the text around them. */
static json_t *shown(collector *collector, md_str text) {
    md_text_clear(collector->escaped);
    md_text_add_printable(collector->escaped, text);
    if (collector->escaped->has_failed)
        return NULL;
    return md_json_string(collector->arena->allocator, md_text_str(collector->escaped));
}

/* Takes what has been printed since the last call. */
static json_t *take_printed(collector *collector) {
    md_text *printed = collector->printed;
    json_t *json = printed->has_failed ? NULL : shown(collector, md_text_str(printed));
    md_text_clear(printed);
    return json;
}

static md_status append_texts(collector *collector, const md_strs *texts, json_t *array) {
    for (size_t i = 0; i < texts->count; i++)
        MD_TRY(md_json_append(array, shown(collector, texts->items[i])));
    return MD_OK;
}

/* Appends indices into the table of values, and null for one that is left out. */
static md_status append_values(collector *collector, md_value *const *values, size_t count,
                               json_t *array) {
    for (size_t i = 0; i < count; i++) {
        const md_value *value = values[i];
        json_t *index =
            value ? md_word_map_get(&collector->index_by_value, md_word_of(value)) : json_null();
        if (index) {
            MD_TRY(md_json_append(array, json_incref(index)));
            continue;
        }
        index = json_integer((json_int_t)json_array_size(collector->values));
        MD_TRY(md_json_append(array, index));
        MD_TRY(md_word_map_put(&collector->index_by_value, collector->arena, md_word_of(value),
                               index));
        md_value_print_detail(collector->printed, value);
        MD_TRY(md_json_append(collector->values,
                              json_pack("{so so sb}", "name", shown(collector, value->name),
                                        "detail", take_printed(collector), "constant",
                                        value->initializer != NULL)));
    }
    return MD_OK;
}

static md_status note_maker(collector *collector, md_node *node) {
    uint64_t key = md_word_of(node->rewrite);
    md_nodes *made = md_word_map_get(&collector->nodes_by_rewrite, key);
    if (!made) {
        MD_NEW(collector->arena, made, 1);
        MD_TRY(md_word_map_put(&collector->nodes_by_rewrite, collector->arena, key, made));
    }
    MD_PUSH(collector->arena, made, node);
    return MD_OK;
}

static md_status append_node(collector *collector, md_node *node, json_t *array) {
    const md_allocator *allocator = collector->arena->allocator;
    json_t *entry = json_pack("{so so s[] s[] s[]}", "id", shown(collector, node->id), "op",
                              shown(collector, node->op), "inputs", "outputs", "attrs");
    MD_TRY(md_json_append(array, entry));
    MD_TRY(append_values(collector, node->inputs, node->input_count,
                         json_object_get(entry, "inputs")));
    MD_TRY(append_values(collector, node->outputs, node->output_count,
                         json_object_get(entry, "outputs")));
    for (size_t i = 0; i < node->attrs.count; i++) {
        md_text_add_str(collector->printed, node->attrs.items[i].name);
        md_text_add(collector->printed, "=");
        md_attr_print(collector->printed, &node->attrs.items[i]);
        MD_TRY(md_json_append(json_object_get(entry, "attrs"), take_printed(collector)));
    }
    if (node->graph->owner)
        MD_TRY(md_json_set(allocator, entry, MD_STR("within"),
                           shown(collector, node->graph->owner->id)));
    if (!node->rewrite)
        return MD_OK;
    MD_TRY(note_maker(collector, node));
    return md_json_set(allocator, entry, MD_STR("rewrite"),
                       md_json_string(allocator, node->rewrite->id));
}

static md_status set_diagram(collector *collector, const md_diagram *diagram, const char *key,
                             json_t *rewrite) {
    if (diagram->boxes.count == 0)
        return MD_OK;
    size_t layout;
    MD_TRY(md_layouts_request(&collector->layouts, diagram, &layout));
    json_t *entry = json_pack("{sI s[]}", "layout", (json_int_t)layout, "boxes");
    MD_TRY(md_json_set(collector->arena->allocator, rewrite, md_str_of(key), entry));
    for (size_t i = 0; i < diagram->boxes.count; i++) {
        const md_box *box = &diagram->boxes.items[i];
        MD_TRY(md_json_append(json_object_get(entry, "boxes"),
                              json_pack("[b o o]", box->is_operator, shown(collector, box->label),
                                        shown(collector, box->detail))));
    }
    return MD_OK;
}

static md_status draw_sides(collector *collector, const md_rewrite *rewrite, json_t *entry) {
    const md_nodes none = {0};
    const md_nodes *made = md_word_map_get(&collector->nodes_by_rewrite, md_word_of(rewrite));
    md_diagram before;
    md_diagram after;
    MD_TRY(md_diagram_of_term(collector->arena, rewrite->was, made ? made : &none, &before));
    MD_TRY(md_diagram_of_nodes(collector->arena, made ? made : &none, &after));
    MD_TRY(set_diagram(collector, &before, "before", entry));
    return set_diagram(collector, &after, "after", entry);
}

/* As text, since JSON has no infinity. */
static json_t *measure(const md_evidence *evidence, double value) {
    return evidence->is_measured ? json_string(md_digits_of_double(value).text) : json_null();
}

static md_status append_rewrite(collector *collector, const md_rewrite *rewrite, json_t *array) {
    const md_allocator *allocator = collector->arena->allocator;
    const md_evidence *evidence = &rewrite->evidence;
    /* The id and the comment go back into the saved decisions, so they are not escaped. */
    json_t *entry = json_pack(
        "{so so ss ss sb so so so so so so so s[]}", "id", md_json_string(allocator, rewrite->id),
        "rule", shown(collector, rewrite->rule), "risk", md_risk_name(rewrite->risk), "status",
        md_verdict_name(rewrite->verdict), "edited",
        md_map_get(&collector->edited, rewrite->id) != NULL, "reason",
        shown(collector, rewrite->reason), "was", shown(collector, rewrite->was), "reviewer",
        shown(collector, rewrite->reviewer), "comment", md_json_string(allocator, rewrite->comment),
        "error", measure(evidence, evidence->max_abs_error), "cosine",
        measure(evidence, evidence->cosine), "note", shown(collector, evidence->note), "replaced");
    MD_TRY(md_json_append(array, entry));
    return append_texts(collector, &rewrite->replaced, json_object_get(entry, "replaced"));
}

static md_status collect_graphs(collector *collector, const md_model *model, json_t *data) {
    const md_graph *top = model->graph;
    MD_TRY(append_values(collector, top->inputs.items, top->inputs.count,
                         json_object_get(data, "inputs")));
    MD_TRY(append_values(collector, top->exit->inputs, top->exit->input_count,
                         json_object_get(data, "outputs")));
    md_graphs graphs = {0};
    MD_TRY(md_model_graphs(model, collector->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++)
        for (md_node *node = graphs.items[i]->first; node; node = node->next)
            MD_TRY(append_node(collector, node, json_object_get(data, "nodes")));
    return MD_OK;
}

static md_status collect_rewrites(collector *collector, const md_journal *journal, json_t *data) {
    json_t *array = json_object_get(data, "rewrites");
    for (size_t i = 0; i < journal->count; i++)
        MD_TRY(append_rewrite(collector, journal->items[i], array));
    /* The riskiest come first, since only so many diagrams are laid out. */
    int least = collector->layouts.folder ? MD_RISK_HIGH : MD_RISK_EXACT;
    for (int risk = MD_RISK_HIGH; risk >= least; risk--)
        for (size_t i = 0; i < journal->count; i++)
            if ((int)journal->items[i]->risk == risk)
                MD_TRY(draw_sides(collector, journal->items[i], json_array_get(array, i)));
    md_str layouts;
    MD_TRY(md_layouts_run(&collector->layouts, &layouts));
    const md_allocator *allocator = collector->arena->allocator;
    return md_json_set(allocator, data, MD_STR("layouts"), md_json_string(allocator, layouts));
}

md_status md_html_data(md_arena *arena, const md_model *model, md_html_options options,
                       json_t **out_data) {
    collector collector = {.arena = arena, .layouts = {arena, options.layout_folder}};
    MD_TRY(md_text_create(arena, &collector.printed));
    MD_TRY(md_text_create(arena, &collector.escaped));
    for (size_t i = 0; options.edited && i < options.edited->count; i++)
        MD_TRY(md_map_put(&collector.edited, arena, options.edited->items[i]->id,
                          options.edited->items[i]));
    json_t *data = json_pack(
        "{so so so sI s[] s[] s[] s[] s[]}", "title", shown(&collector, options.title), "source",
        shown(&collector, model->source.entry), "format", shown(&collector, model->source.format),
        "sourceNodes", (json_int_t)model->source_node_count, "inputs", "outputs", "values", "nodes",
        "rewrites");
    MD_TRY(md_json_keep(arena, data, out_data));
    collector.values = json_object_get(data, "values");
    MD_TRY(collect_graphs(&collector, model, data));
    return collect_rewrites(&collector, &model->journal, data);
}
