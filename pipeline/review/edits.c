/* A three-way merge of trees, in which nodes and constants are matched by id and name. */
#include "pipeline/review/edits.h"

#include "pipeline/review/tree.h"

typedef MD_VEC(md_yaml) trees;

/* What one item of the list under `key` is, if its items are matched by identity. */
static const char *item_noun(md_str key) {
    if (md_str_is(key, "nodes"))
        return "node";
    return md_str_is(key, "constants") ? "constant" : NULL;
}

static md_status index_items(md_arena *arena, const md_yaml *list, md_map *out_items) {
    *out_items = (md_map){0};
    MD_TRY(md_map_reserve(out_items, arena, md_yaml_item_count(list)));
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        const md_yaml *item = md_yaml_item(list, i);
        md_str identity = md_tree_identity(item);
        if (identity.size && !md_map_get(out_items, identity))
            MD_TRY(md_map_put(out_items, arena, identity, item));
    }
    return MD_OK;
}

static md_status find_changed_item(md_arena *arena, const char *noun, const md_yaml *list,
                                   const md_yaml *other_list, md_str *out_place) {
    md_map others;
    MD_TRY(index_items(arena, other_list, &others));
    for (size_t i = 0; i < md_yaml_item_count(list) && !out_place->size; i++) {
        const md_yaml *item = md_yaml_item(list, i);
        md_str identity = md_tree_identity(item);
        if (!md_tree_equal(item, md_map_get(&others, identity)))
            MD_TRY(md_str_format(arena, out_place, "%s '%.*s'", noun, MD_STR_ARG(identity)));
    }
    return MD_OK;
}

/* Looks only at the keys and items that `map` has. */
static md_status find_change(md_arena *arena, const md_yaml *map, const md_yaml *other,
                             md_str *out_place) {
    for (size_t i = 0; md_yaml_is(map, MD_YAML_MAP) && i < map->count && !out_place->size; i++) {
        md_str key = md_yaml_str(md_yaml_key(map, i));
        const md_yaml *value = md_yaml_value(map, i);
        const md_yaml *other_value = md_yaml_get(other, key.data);
        if (md_tree_is_bookkeeping(key) || md_str_is(key, "verified"))
            continue;
        if (md_str_is(key, "graph"))
            MD_TRY(find_change(arena, value, other_value, out_place));
        else if (item_noun(key))
            MD_TRY(find_changed_item(arena, item_noun(key), value, other_value, out_place));
        else if (!md_tree_equal(value, other_value))
            MD_TRY(md_str_format(arena, out_place, "the key '%s'", key.data));
    }
    return MD_OK;
}

md_status md_edits_find(md_arena *arena, const md_yaml *base, const md_yaml *edited,
                        md_str *out_place) {
    *out_place = (md_str){0};
    MD_TRY(find_change(arena, edited, base, out_place));
    return find_change(arena, base, edited, out_place);
}

static md_status conflict(void) {
    return md_error(MD_ERR_MISMATCH, "it was edited by hand, and the decision changes it too");
}

static md_versions versions_at(md_versions maps, const char *key) {
    return (md_versions){md_yaml_get(maps.base, key), md_yaml_get(maps.edited, key),
                         md_yaml_get(maps.next, key)};
}

static md_status collect(md_arena *arena, const md_yaml *like, md_yaml_kind kind, trees items,
                         const md_yaml **out_tree) {
    md_yaml *tree;
    MD_NEW(arena, tree, 1);
    *tree = (md_yaml){.items = items.items,
                      .count = (uint32_t)(kind == MD_YAML_MAP ? items.count / 2 : items.count),
                      .kind = (uint8_t)kind,
                      .is_plain = like && like->is_plain};
    *out_tree = tree;
    return MD_OK;
}

static md_status merge(md_arena *arena, md_str key, md_versions versions,
                       const md_yaml **out_merged);

static md_status merge_key(md_arena *arena, md_versions maps, const md_yaml *key, bool is_root,
                           trees *pairs) {
    md_versions values = versions_at(maps, key->text);
    const md_yaml *value = values.next;
    /* A check of the old graph says nothing of the new one. */
    bool is_ours = md_tree_is_bookkeeping(md_yaml_str(key)) || !strcmp(key->text, "verified");
    if (!is_root || !is_ours)
        MD_TRY(merge(arena, md_yaml_str(key), values, &value));
    if (value) {
        MD_PUSH(arena, pairs, *key);
        MD_PUSH(arena, pairs, *value);
    }
    return MD_OK;
}

static md_status merge_maps(md_arena *arena, md_versions maps, bool is_root,
                            const md_yaml **out_merged) {
    trees pairs = {0};
    for (size_t i = 0; i < maps.next->count; i++)
        MD_TRY(merge_key(arena, maps, md_yaml_key(maps.next, i), is_root, &pairs));
    for (size_t i = 0; i < maps.edited->count; i++)
        if (!md_yaml_get(maps.next, md_yaml_key(maps.edited, i)->text))
            MD_TRY(merge_key(arena, maps, md_yaml_key(maps.edited, i), is_root, &pairs));
    return collect(arena, maps.next, MD_YAML_MAP, pairs, out_merged);
}

static md_status merge_item(md_arena *arena, const char *noun, md_str identity, md_versions item,
                            trees *items) {
    const md_yaml *merged;
    MD_TRY_IN(merge(arena, MD_STR(""), item, &merged), "%s '%.*s'", noun, MD_STR_ARG(identity));
    if (merged)
        MD_PUSH(arena, items, *merged);
    return MD_OK;
}

static md_status merge_lists(md_arena *arena, const char *noun, md_versions lists,
                             const md_yaml **out_merged) {
    md_map base;
    md_map edited;
    md_map next;
    trees items = {0};
    MD_TRY(index_items(arena, lists.base, &base));
    MD_TRY(index_items(arena, lists.edited, &edited));
    MD_TRY(index_items(arena, lists.next, &next));
    for (size_t i = 0; i < md_yaml_item_count(lists.next); i++) {
        const md_yaml *item = md_yaml_item(lists.next, i);
        md_str id = md_tree_identity(item);
        md_versions versions = {md_map_get(&base, id), md_map_get(&edited, id), item};
        MD_TRY(merge_item(arena, noun, id, versions, &items));
    }
    for (size_t i = 0; i < md_yaml_item_count(lists.edited); i++) {
        const md_yaml *item = md_yaml_item(lists.edited, i);
        md_str id = md_tree_identity(item);
        if (md_map_get(&edited, id) != item) /* It has no id, or shares one. */
            MD_PUSH(arena, &items, *item);
        else if (!md_map_get(&next, id))
            MD_TRY(merge_item(arena, noun, id, (md_versions){md_map_get(&base, id), item}, &items));
    }
    return collect(arena, lists.next, MD_YAML_LIST, items, out_merged);
}

/* An edit of a node's attribute means the same only while the node does. A tensor is one thing. */
static bool can_merge_by_key(md_versions maps) {
    md_versions op = versions_at(maps, "op");
    md_versions rewrite = versions_at(maps, "rewrite");
    return md_yaml_is(maps.base, MD_YAML_MAP) && md_yaml_is(maps.edited, MD_YAML_MAP) &&
           md_yaml_is(maps.next, MD_YAML_MAP) && !md_yaml_get(maps.base, "dtype") &&
           md_tree_equal(op.base, op.next) && md_tree_equal(rewrite.base, rewrite.next);
}

static md_status merge(md_arena *arena, md_str key, md_versions versions,
                       const md_yaml **out_merged) {
    uint64_t base = md_tree_hash(versions.base);
    uint64_t edited = md_tree_hash(versions.edited);
    uint64_t next = md_tree_hash(versions.next);
    *out_merged = base == edited ? versions.next : versions.edited;
    if (base == edited || base == next || edited == next)
        return MD_OK;
    if (item_noun(key))
        return merge_lists(arena, item_noun(key), versions, out_merged);
    if (can_merge_by_key(versions))
        return merge_maps(arena, versions, false, out_merged);
    return key.size ? md_status_wrap(conflict(), "'%s'", key.data) : conflict();
}

/* A node that the decision brings back would read a constant that was edited for another. */
static md_status guard_edited_constants(md_arena *arena, md_versions graphs) {
    md_census base = {0};
    md_census edited = {0};
    md_census next = {0};
    MD_TRY(md_tree_take_census(arena, graphs.base, &base));
    MD_TRY(md_tree_take_census(arena, graphs.edited, &edited));
    MD_TRY(md_tree_take_census(arena, graphs.next, &next));
    for (size_t i = 0; i < next.node_list.count; i++) {
        const md_yaml *node = next.node_list.items[i];
        const md_yaml *inputs = md_yaml_get(node, "inputs");
        md_str id = md_tree_identity(node);
        const md_yaml *old_inputs = md_yaml_get(md_map_get(&base.nodes, id), "inputs");
        for (size_t j = 0; j < md_yaml_item_count(inputs); j++) {
            md_str name = md_yaml_str(md_yaml_item(inputs, j));
            bool was_read = j < md_yaml_item_count(old_inputs) &&
                            md_str_equal(name, md_yaml_str(md_yaml_item(old_inputs, j)));
            if (!was_read && !md_tree_equal(md_map_get(&base.constants, name),
                                            md_map_get(&edited.constants, name)))
                return md_error(MD_ERR_MISMATCH,
                                "constant '%.*s' was edited by hand, and the decision makes node "
                                "'%.*s' read it",
                                MD_STR_ARG(name), MD_STR_ARG(id));
        }
    }
    return MD_OK;
}

/* A node that the decision brings back is written for the old opset. */
static md_status guard_opsets(md_versions roots) {
    md_versions one = versions_at(roots, "opset");
    md_versions many = versions_at(roots, "opsets");
    if (md_tree_equal(one.base, one.edited) && md_tree_equal(many.base, many.edited))
        return MD_OK;
    return md_error(MD_ERR_MISMATCH, "its opset was edited by hand, which could change the meaning "
                                     "of the nodes that come back; use --opset for that");
}

md_status md_edits_merge(md_arena *arena, md_versions roots, md_str *out_text) {
    const md_yaml *merged;
    md_yaml_writer *writer;
    MD_TRY(guard_opsets(roots));
    MD_TRY(merge_maps(arena, roots, true, &merged));
    MD_TRY(guard_edited_constants(arena, versions_at(roots, "graph")));
    MD_TRY(md_tree_writer_create(arena, &writer));
    md_tree_write(writer, merged);
    MD_TRY(md_yaml_writer_finish(writer));
    *out_text = md_text_str(writer->text);
    return MD_OK;
}
