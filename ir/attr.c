#include "ir/attr.h"

static const struct {
    const char *one, *many;
    size_t size_bytes;
} kinds[] = {
    [MD_ATTR_INT] = {"int", "ints", sizeof(int64_t)},
    [MD_ATTR_FLOAT] = {"float", "floats", sizeof(float)},
    [MD_ATTR_STRING] = {"string", "strings", sizeof(md_str)},
    [MD_ATTR_TENSOR] = {"tensor", "tensors", sizeof(md_tensor *)},
    [MD_ATTR_GRAPH] = {"graph", "graphs", sizeof(md_graph *)},
    [MD_ATTR_TYPE] = {"type", "types", sizeof(md_type *)},
    [MD_ATTR_RECORD] = {"record", "records", sizeof(md_attrs)},
};

const char *md_attr_kind_name(md_attr_kind kind, bool is_list) {
    return is_list ? kinds[kind].many : kinds[kind].one;
}

const md_attr *md_attrs_find_str(const md_attrs *attrs, md_str name) {
    for (size_t i = 0; attrs && i < attrs->count; i++)
        if (md_str_equal(attrs->items[i].name, name))
            return &attrs->items[i];
    return NULL;
}

const md_attr *md_attrs_find(const md_attrs *attrs, const char *name) {
    return md_attrs_find_str(attrs, md_str_of(name));
}

size_t md_attr_count(const md_attr *attr, md_attr_kind kind) {
    return attr && attr->kind == kind ? attr->count : 0;
}

int64_t md_attr_int(const md_attr *attr, int64_t fallback) {
    return md_attr_count(attr, MD_ATTR_INT) ? attr->ints[0] : fallback;
}

float md_attr_float(const md_attr *attr, float fallback) {
    if (md_attr_count(attr, MD_ATTR_INT))
        return (float)attr->ints[0];
    return md_attr_count(attr, MD_ATTR_FLOAT) ? attr->floats[0] : fallback;
}

md_str md_attr_string(const md_attr *attr) {
    return md_attr_count(attr, MD_ATTR_STRING) ? attr->strings[0] : MD_STR("");
}

const md_tensor *md_attr_tensor(const md_attr *attr) {
    return md_attr_count(attr, MD_ATTR_TENSOR) ? attr->tensors[0] : NULL;
}

md_graph *md_attr_graph(const md_attr *attr) {
    return md_attr_count(attr, MD_ATTR_GRAPH) ? attr->graphs[0] : NULL;
}

const md_attrs *md_attr_record(const md_attr *attr) {
    return md_attr_count(attr, MD_ATTR_RECORD) ? &attr->records[0] : NULL;
}

md_status md_attrs_add(md_arena *arena, md_attrs *attrs, md_str name, md_attr_kind kind,
                       bool is_list, size_t count, md_attr **out_attr) {
    md_attr attr = {.name = name, .kind = kind, .is_list = is_list, .count = count};
    MD_NEED(attr.data = md_arena_array(arena, count, kinds[kind].size_bytes));
    MD_PUSH(arena, attrs, attr);
    *out_attr = &attrs->items[attrs->count - 1];
    return MD_OK;
}

static md_status add_copy(md_arena *arena, md_attrs *attrs, const char *name, md_attr_kind kind,
                          bool is_list, const void *items, size_t count) {
    md_attr attr = {.name = md_str_of(name), .kind = kind, .is_list = is_list, .count = count};
    MD_NEED(attr.data = md_arena_copy(arena, items, count, kinds[kind].size_bytes));
    MD_PUSH(arena, attrs, attr);
    return MD_OK;
}

md_status md_attrs_add_int(md_arena *arena, md_attrs *attrs, const char *name, int64_t value) {
    return add_copy(arena, attrs, name, MD_ATTR_INT, false, &value, 1);
}

md_status md_attrs_add_ints(md_arena *arena, md_attrs *attrs, const char *name,
                            const int64_t *values, size_t count) {
    return add_copy(arena, attrs, name, MD_ATTR_INT, true, values, count);
}

md_status md_attrs_add_float(md_arena *arena, md_attrs *attrs, const char *name, float value) {
    return add_copy(arena, attrs, name, MD_ATTR_FLOAT, false, &value, 1);
}

md_status md_attrs_add_string(md_arena *arena, md_attrs *attrs, const char *name, md_str value) {
    return add_copy(arena, attrs, name, MD_ATTR_STRING, false, &value, 1);
}

md_status md_attrs_add_strings(md_arena *arena, md_attrs *attrs, const char *name,
                               const md_str *values, size_t count) {
    return add_copy(arena, attrs, name, MD_ATTR_STRING, true, values, count);
}

md_status md_attrs_add_tensor(md_arena *arena, md_attrs *attrs, const char *name,
                              const md_tensor *value) {
    return add_copy(arena, attrs, name, MD_ATTR_TENSOR, false, &value, 1);
}

md_status md_attrs_add_graph(md_arena *arena, md_attrs *attrs, const char *name, md_graph *value) {
    return add_copy(arena, attrs, name, MD_ATTR_GRAPH, false, &value, 1);
}

md_status md_attrs_add_record(md_arena *arena, md_attrs *attrs, const char *name, md_attrs value) {
    return add_copy(arena, attrs, name, MD_ATTR_RECORD, false, &value, 1);
}

md_status md_attrs_set(md_arena *arena, md_attrs *attrs, md_attr attr) {
    const md_attr *existing = md_attrs_find_str(attrs, attr.name);
    if (existing)
        attrs->items[existing - attrs->items] = attr;
    else
        MD_PUSH(arena, attrs, attr);
    return MD_OK;
}

void md_attrs_remove(md_attrs *attrs, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < attrs->count; i++)
        if (!md_str_is(attrs->items[i].name, name))
            attrs->items[kept++] = attrs->items[i];
    attrs->count = kept;
}

md_status md_attrs_copy(md_arena *arena, const md_attrs *attrs, md_attrs *out_copy) {
    md_attrs copy = {.count = attrs->count, .capacity = attrs->count};
    if (copy.count)
        MD_NEED(copy.items = md_arena_copy(arena, attrs->items, copy.count, sizeof(md_attr)));
    *out_copy = copy;
    return MD_OK;
}

static bool items_equal(const md_attr *a, const md_attr *b, size_t index) {
    size_t size_bytes = kinds[a->kind].size_bytes;
    switch (a->kind) {
    case MD_ATTR_STRING:
        return md_str_equal(a->strings[index], b->strings[index]);
    case MD_ATTR_TENSOR:
        return md_tensor_equal(a->tensors[index], b->tensors[index]);
    case MD_ATTR_TYPE:
        return md_type_identical(a->types[index], b->types[index]);
    case MD_ATTR_RECORD:
        return md_attrs_equal(&a->records[index], &b->records[index]);
    default:
        return memcmp((const char *)a->data + index * size_bytes,
                      (const char *)b->data + index * size_bytes, size_bytes) == 0;
    }
}

bool md_attr_equal(const md_attr *a, const md_attr *b) {
    if (!a || !b)
        return a == b;
    bool is_same = a->kind == b->kind && a->is_list == b->is_list && a->count == b->count &&
                   md_str_equal(a->reference, b->reference);
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = items_equal(a, b, i);
    return is_same;
}

bool md_attrs_equal(const md_attrs *a, const md_attrs *b) {
    bool is_same = a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++) {
        const md_attr *other = &b->items[i];
        if (!md_str_equal(other->name, a->items[i].name))
            other = md_attrs_find_str(b, a->items[i].name);
        is_same = md_attr_equal(&a->items[i], other);
    }
    return is_same;
}
