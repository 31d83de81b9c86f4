#include "base/embedded.h"

const md_embedded_item *md_embedded_find(const md_embedded *set, const char *kind, md_str name) {
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const md_embedded_item *item = &set->items[set->by_name[middle]];
        int order = md_str_compare(name, md_str_of(item->name));
        if (order == 0)
            order = strcmp(kind, item->kind);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static uint32_t read_varint(const char **code) {
    uint32_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*code)++;
        value |= (byte & 0x7FU) << shift;
        if (byte < 0x80)
            return value;
    }
}

/* A node is its kind, plainness, line and count, and then its text and a NUL, or its items. */
static md_status decode(md_arena *arena, const char **code, md_yaml *node) {
    node->kind = (uint8_t)read_varint(code);
    node->is_plain = read_varint(code);
    node->line = node->end_line = read_varint(code);
    node->count = read_varint(code);
    if (node->kind == MD_YAML_SCALAR) {
        node->text = *code;
        *code += node->count + 1;
        return MD_OK;
    }
    size_t count = node->kind == MD_YAML_MAP ? 2 * (size_t)node->count : node->count;
    md_yaml *items;
    MD_NEW(arena, items, count);
    node->items = items;
    for (size_t i = 0; i < count; i++)
        MD_TRY(decode(arena, code, &items[i]));
    return MD_OK;
}

md_status md_embedded_decode(md_arena *arena, const md_embedded_item *item,
                             const md_yaml **out_tree) {
    md_yaml *tree;
    MD_NEW(arena, tree, 1);
    *out_tree = tree;
    const char *code = item->code;
    return decode(arena, &code, tree);
}
