#include "pipeline/describe.h"

static void add_flow(md_text *text, const md_yaml *node, bool is_outermost) {
    if (node->kind == MD_YAML_SCALAR) {
        md_text_add_str(text, md_str_trim(md_yaml_str(node)));
        return;
    }
    bool is_map = node->kind == MD_YAML_MAP;
    if (!is_outermost)
        md_text_add_char(text, is_map ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        md_text_add(text, i ? ", " : "");
        if (is_map)
            md_text_format(text, "%.*s: ", MD_STR_ARG(md_yaml_str(md_yaml_key(node, i))));
        add_flow(text, is_map ? md_yaml_value(node, i) : &node->items[i], false);
    }
    if (!is_outermost)
        md_text_add_char(text, is_map ? '}' : ']');
}

static md_status flow_of(md_arena *arena, const md_yaml *node, md_str *out_text) {
    md_text text;
    md_text_init(&text, arena->allocator);
    if (node)
        add_flow(&text, node, true);
    return md_text_finish(&text, arena, out_text);
}

/* All but the name and the type. */
static md_status notes_of(md_arena *arena, const md_yaml *entry, md_str *out_notes) {
    md_text text;
    md_text_init(&text, arena->allocator);
    for (size_t i = 0; i < entry->count; i++) {
        md_str key = md_yaml_str(md_yaml_key(entry, i));
        const md_yaml *value = md_yaml_value(entry, i);
        if (md_str_is(key, "name") || md_str_is(key, "type") || md_str_is(key, "dtype"))
            continue;
        md_text_format(&text, "%s%.*s", text.size ? "; " : "", MD_STR_ARG(key));
        if (md_str_is(md_yaml_str(value), "true") && !md_str_is(key, "default"))
            continue;
        md_text_add_char(&text, ' ');
        add_flow(&text, value, false);
    }
    return md_text_finish(&text, arena, out_notes);
}

static md_status add_entries(md_arena *arena, const md_yaml *list, const char *part,
                             const char *type_key, md_description *description) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        const md_yaml *entry = md_yaml_item(list, i);
        md_description_row row = {part, md_yaml_str(md_yaml_get(entry, "name"))};
        MD_TRY(flow_of(arena, md_yaml_get(entry, type_key), &row.type));
        MD_TRY(notes_of(arena, entry, &row.notes));
        MD_PUSH(arena, &description->signature, row);
    }
    return MD_OK;
}

static md_status add_variables(md_arena *arena, const md_yaml *types, md_description *description) {
    for (size_t i = 0; types && i < types->count; i++) {
        md_description_row row = {"type", md_yaml_str(md_yaml_key(types, i))};
        MD_TRY(flow_of(arena, md_yaml_value(types, i), &row.notes));
        MD_PUSH(arena, &description->signature, row);
    }
    return MD_OK;
}

static md_status add_detail(md_arena *arena, const char *part, md_str name, const md_yaml *node,
                            md_description *description) {
    md_description_row row = {part, name};
    MD_TRY(flow_of(arena, node, &row.notes));
    if (row.notes.size)
        MD_PUSH(arena, &description->details, row);
    return MD_OK;
}

/* A row for each key of a map, or one for anything else. */
static md_status add_details(md_arena *arena, const char *part, const md_yaml *node,
                             md_description *description) {
    if (!md_yaml_is(node, MD_YAML_MAP))
        return add_detail(arena, part, MD_STR(""), node, description);
    for (size_t i = 0; i < node->count; i++)
        MD_TRY(add_detail(arena, part, md_yaml_str(md_yaml_key(node, i)), md_yaml_value(node, i),
                          description));
    return MD_OK;
}

static md_status add_reference(md_arena *arena, const md_yaml *reference,
                               md_description *description) {
    if (!md_yaml_is(reference, MD_YAML_MAP))
        return add_details(arena, "reference", reference, description);
    MD_TRY(add_details(arena, "let", md_yaml_get(reference, "let"), description));
    MD_TRY(add_details(arena, "reference", md_yaml_get(reference, "result"), description));
    const md_yaml *cases = md_yaml_get(reference, "cases");
    for (size_t i = 0; i < md_yaml_item_count(cases); i++)
        MD_TRY(add_details(arena, "case", md_yaml_item(cases, i), description));
    return MD_OK;
}

static md_status versions_of(md_arena *arena, const md_opdef *def, md_str *out_versions) {
    md_text text;
    md_text_init(&text, arena->allocator);
    for (size_t i = 0; i < def->signatures.count; i++)
        md_text_format(&text, "%s%d", i ? ", " : "", def->signatures.items[i].version);
    if (def->until)
        md_text_format(&text, "; removed at %d", def->until);
    return md_text_finish(&text, arena, out_versions);
}

md_status md_opdef_describe(md_arena *arena, const md_opdef *def, md_description *out_description) {
    static const char *const traits[] = {"binds", "successor", "commutative", "random", "cost"};
    const md_yaml *source = def->source;
    md_description *result = out_description;
    *result = (md_description){0};
    MD_TRY(versions_of(arena, def, &result->versions));
    MD_TRY(add_entries(arena, md_yaml_get(source, "inputs"), "input", "dtype", result));
    MD_TRY(add_entries(arena, md_yaml_get(source, "outputs"), "output", "dtype", result));
    MD_TRY(add_entries(arena, md_yaml_get(source, "attributes"), "attribute", "type", result));
    MD_TRY(add_variables(arena, md_yaml_get(source, "types"), result));
    MD_TRY(add_reference(arena, md_yaml_get(md_yaml_get(source, "semantic"), "reference"), result));
    for (size_t i = 0; i < MD_COUNT_OF(traits); i++)
        MD_TRY(add_details(arena, traits[i], md_yaml_get(source, traits[i]), result));
    MD_TRY(add_details(arena, "precision", def->precision_profile, result));
    MD_TRY(add_details(arena, "backend", def->backend, result));
    return add_details(arena, "fusion", def->fusion, result);
}

static void add_escaped(md_text *text, md_str part) {
    for (size_t i = 0; i < part.size; i++) {
        if (part.data[i] && strchr("\\`*[]<|", part.data[i]))
            md_text_add_char(text, '\\');
        md_text_add_str(text, part.data[i] == '\n' ? MD_STR(" ") : md_str_slice(part, i, i + 1));
    }
}

static md_status write_operator(md_arena *arena, const md_opdef *def, md_text *text) {
    md_description description;
    MD_TRY(md_opdef_describe(arena, def, &description));
    md_text_add(text, "\n### ");
    add_escaped(text, def->name);
    md_text_add(text, "\n\n");
    add_escaped(text, md_str_trim(def->formula));
    if (!def->is_semantic)
        md_text_format(text, " (versions %s)", description.versions.data);
    md_text_add(text, "\n\n| Part | Name | Type | Notes |\n| --- | --- | --- | --- |\n");
    for (size_t i = 0; i < description.signature.count; i++) {
        const md_description_row *row = &description.signature.items[i];
        const md_str cells[] = {md_str_of(row->part), row->name, row->type, row->notes};
        for (size_t j = 0; j < MD_COUNT_OF(cells); j++) {
            md_text_add(text, "| ");
            add_escaped(text, cells[j]);
            md_text_add(text, cells[j].size ? " " : "");
        }
        md_text_add(text, "|\n");
    }
    return MD_OK;
}

static bool opens_category(const md_opdef *const *defs, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (md_str_equal(defs[i]->category, defs[index]->category))
            return false;
    return true;
}

md_status md_opdefs_write_markdown(md_arena *arena, const md_opdef *const *defs, size_t count,
                                   md_text *text) {
    md_text_add(text,
                "# Operator reference\n\n"
                "`mdconvert ops --markdown` writes this page from the definitions in `ir/ops/`.\n"
                "`mdconvert ops NAME` also shows an operator's body, cost, precision and layouts.\n"
                "[Adding an operator](adding-an-operator.md) explains the notes and the groups of "
                "types.\n");
    for (size_t first = 0; first < count; first++) {
        if (!opens_category(defs, first))
            continue;
        md_str category = defs[first]->category;
        md_text_add(text, "\n## ");
        add_escaped(text, category.size ? category : MD_STR("other"));
        md_text_add_char(text, '\n');
        for (size_t i = first; i < count; i++)
            if (md_str_equal(defs[i]->category, category))
                MD_TRY(write_operator(arena, defs[i], text));
    }
    return md_text_status(text);
}
