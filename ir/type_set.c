#include "ir/type_set.h"

#include "base/number.h"
#include "base/suggest.h"

_Static_assert(MD_DTYPE_COUNT <= 32, "a type set has one bit for each data type");

typedef struct container {
    const char *before, *after; /* Its spelling, around the name of the element type. */
    md_type_kind layers[3];     /* From the outside in, down to the tensor. */
    md_dtype key;
} container;

static const container containers[MD_CONTAINER_COUNT] = {
    {"", "", {MD_TYPE_TENSOR}},
    {"seq(", ")", {MD_TYPE_SEQUENCE, MD_TYPE_TENSOR}},
    {"optional(", ")", {MD_TYPE_OPTIONAL, MD_TYPE_TENSOR}},
    {"optional(seq(", "))", {MD_TYPE_OPTIONAL, MD_TYPE_SEQUENCE, MD_TYPE_TENSOR}},
    {"map(int64 to ", ")", {MD_TYPE_MAP, MD_TYPE_TENSOR}, MD_INT64},
    {"map(string to ", ")", {MD_TYPE_MAP, MD_TYPE_TENSOR}, MD_STRING},
    {"seq(map(int64 to ", "))", {MD_TYPE_SEQUENCE, MD_TYPE_MAP, MD_TYPE_TENSOR}, MD_INT64},
    {"seq(map(string to ", "))", {MD_TYPE_SEQUENCE, MD_TYPE_MAP, MD_TYPE_TENSOR}, MD_STRING},
};

static uint32_t bit_of(md_dtype dtype) {
    return (uint32_t)1 << dtype;
}

md_type_set md_type_set_everything(void) {
    md_type_set set = {0};
    for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++)
        set.dtypes[MD_CONTAINER_TENSOR] |= bit_of(dtype);
    return set;
}

bool md_type_set_has_tensor(const md_type_set *set, md_dtype dtype) {
    return set->dtypes[MD_CONTAINER_TENSOR] & bit_of(dtype);
}

static bool container_admits(const container *container, uint32_t dtypes, const md_type *type) {
    for (size_t depth = 0; type && type->kind != MD_TYPE_UNKNOWN; depth++) {
        md_type_kind kind = type->kind == MD_TYPE_SPARSE_TENSOR ? MD_TYPE_TENSOR : type->kind;
        if (kind != container->layers[depth])
            return false;
        if (kind == MD_TYPE_TENSOR)
            return !type->dtype || (dtypes & bit_of(type->dtype));
        if (kind == MD_TYPE_MAP && type->dtype && type->dtype != container->key)
            return false;
        type = type->element;
    }
    return true;
}

bool md_type_set_admits(const md_type_set *set, const md_type *type) {
    for (size_t i = 0; i < MD_CONTAINER_COUNT; i++)
        if (set->dtypes[i] && container_admits(&containers[i], set->dtypes[i], type))
            return true;
    return false;
}

md_dtype md_type_set_only_dtype(const md_type_set *set) {
    uint32_t tensors = set->dtypes[MD_CONTAINER_TENSOR];
    if (!tensors || (tensors & (tensors - 1)))
        return MD_DTYPE_UNKNOWN;
    for (size_t i = MD_CONTAINER_TENSOR + 1; i < MD_CONTAINER_COUNT; i++)
        if (set->dtypes[i])
            return MD_DTYPE_UNKNOWN;
    return (md_dtype)__builtin_ctz(tensors);
}

md_status md_type_set_names(md_arena *arena, const md_type_set *set, md_strs *names) {
    for (size_t i = 0; i < MD_CONTAINER_COUNT; i++)
        for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++) {
            if (!(set->dtypes[i] & bit_of(dtype)))
                continue;
            md_str name;
            MD_TRY(md_str_format(arena, &name, "%s%s%s", containers[i].before, md_dtype_name(dtype),
                                 containers[i].after));
            MD_PUSH(arena, names, name);
        }
    return MD_OK;
}

/* Leaves *bound as it is unless `word` stands in the text, with only a number after it. */
static md_status cut_bound(const md_yaml *node, md_str *text, md_str word, int64_t *bound) {
    size_t place = md_str_find(*text, word);
    if (place == MD_STR_NOT_FOUND)
        return MD_OK;
    if (!md_parse_int(md_str_trim(md_str_slice(*text, place + word.size, text->size)), bound))
        return md_yaml_error(node, "expected a version after '%.*s'", MD_STR_ARG(word));
    *text = md_str_trim(md_str_slice(*text, 0, place));
    return MD_OK;
}

md_status md_read_versioned(const md_yaml *node, int version, md_str *out_text, bool *out_applies) {
    int64_t since = 0;
    int64_t until = INT64_MAX;
    MD_TRY(md_yaml_to_str(node, out_text));
    if (memchr(out_text->data, ' ', out_text->size)) {
        MD_TRY(cut_bound(node, out_text, MD_STR("until "), &until));
        MD_TRY(cut_bound(node, out_text, MD_STR("since "), &since));
    }
    *out_applies = since <= version && version < until;
    return MD_OK;
}

/* Takes the container's spelling off `name`. Longer spellings stand later in the table. */
static size_t cut_container(md_str *name) {
    if (!name->size || name->data[name->size - 1] != ')')
        return MD_CONTAINER_TENSOR;
    size_t i = MD_CONTAINER_COUNT - 1;
    while (!md_str_starts_with(*name, containers[i].before) ||
           !md_str_ends_with(*name, containers[i].after))
        i--;
    *name =
        md_str_slice(*name, strlen(containers[i].before), name->size - strlen(containers[i].after));
    return i;
}

static md_status add_named(const md_yaml *node, md_str name, const md_yaml *groups, int version,
                           uint32_t *dtypes) {
    for (size_t i = 0; i < groups->count; i++) {
        if (!md_str_equal(name, md_yaml_str(md_yaml_key(groups, i))))
            continue;
        md_type_set members = {0};
        MD_TRY(md_type_set_read(md_yaml_value(groups, i), groups, version, &members));
        *dtypes |= members.dtypes[MD_CONTAINER_TENSOR];
        return MD_OK;
    }
    md_dtype named = md_dtype_of_name(name);
    if (named) {
        *dtypes |= bit_of(named);
        return MD_OK;
    }
    md_suggestion suggestion = {.typed = name};
    for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++)
        md_suggestion_offer(&suggestion, md_str_of(md_dtype_name(dtype)));
    for (size_t i = 0; i < groups->count; i++)
        md_suggestion_offer(&suggestion, md_yaml_str(md_yaml_key(groups, i)));
    return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_INVALID, "data type"), "line %u",
                          node->line);
}

md_status md_type_set_read(const md_yaml *list, const md_yaml *groups, int version,
                           md_type_set *set) {
    for (size_t i = 0; i < md_yaml_item_count(list); i++) {
        const md_yaml *item = md_yaml_item(list, i);
        md_str name;
        bool applies;
        MD_TRY(md_read_versioned(item, version, &name, &applies));
        size_t container = cut_container(&name);
        if (applies)
            MD_TRY(add_named(item, name, groups, version, &set->dtypes[container]));
    }
    return MD_OK;
}
