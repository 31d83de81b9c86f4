#include "ir/type.h"

const md_type md_type_unknown = {.rank = MD_RANK_UNKNOWN};

md_status md_type_tensor(md_arena *arena, md_dtype dtype, int rank, const md_dim *dims,
                         const md_type **out_type) {
    if (rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "rank %d is above the limit of %d", rank, MD_MAX_RANK);
    md_type *type;
    MD_NEW(arena, type, 1);
    *type = (md_type){.kind = MD_TYPE_TENSOR, .dtype = dtype, .rank = rank};
    if (rank > 0) {
        md_dim *copy;
        MD_NEW(arena, copy, (size_t)rank);
        for (int axis = 0; axis < rank; axis++)
            copy[axis] = dims ? dims[axis] : md_dim_unknown();
        type->dims = copy;
    }
    *out_type = type;
    return MD_OK;
}

md_status md_type_of_tensor(md_arena *arena, const md_tensor *tensor, const md_type **out_type) {
    md_dim dims[MD_MAX_RANK];
    for (int axis = 0; axis < tensor->rank; axis++)
        dims[axis] = md_dim_of(tensor->dims[axis]);
    return md_type_tensor(arena, tensor->dtype, tensor->rank, dims, out_type);
}

md_status md_type_container(md_arena *arena, md_type_kind kind, md_dtype key,
                            const md_type *element, const md_type **out_type) {
    md_type *type;
    MD_NEW(arena, type, 1);
    *type = (md_type){.kind = kind, .dtype = key, .rank = MD_RANK_UNKNOWN, .element = element};
    *out_type = type;
    return MD_OK;
}

bool md_type_same_shape(const md_type *a, const md_type *b) {
    bool is_same = a->rank != MD_RANK_UNKNOWN && a->rank == b->rank;
    for (int axis = 0; is_same && axis < a->rank; axis++)
        is_same = md_dim_equal(a->dims[axis], b->dims[axis]);
    return is_same;
}

bool md_type_identical(const md_type *a, const md_type *b) {
    if (a == b || !a || !b)
        return a == b;
    bool is_same = a->kind == b->kind && a->dtype == b->dtype && a->rank == b->rank;
    for (int axis = 0; is_same && axis < a->rank; axis++)
        is_same = md_dim_equal(a->dims[axis], b->dims[axis]) ||
                  (md_dim_is_unknown(a->dims[axis]) && md_dim_is_unknown(b->dims[axis]));
    return is_same && md_type_identical(a->element, b->element);
}

static bool is_fixed(md_dim dim) {
    return md_dim_is_constant(dim) && dim.value >= 0;
}

bool md_type_conflicts(const md_type *a, const md_type *b) {
    if (!a || !b || a->kind == MD_TYPE_UNKNOWN || b->kind == MD_TYPE_UNKNOWN)
        return false;
    if (a->kind != b->kind || (a->dtype && b->dtype && a->dtype != b->dtype))
        return true;
    if (a->rank == MD_RANK_UNKNOWN || b->rank == MD_RANK_UNKNOWN)
        return md_type_conflicts(a->element, b->element);
    bool conflicts = a->rank != b->rank;
    for (int axis = 0; !conflicts && axis < a->rank; axis++)
        conflicts = is_fixed(a->dims[axis]) && is_fixed(b->dims[axis]) &&
                    a->dims[axis].value != b->dims[axis].value;
    return conflicts;
}

bool md_type_count(const md_type *type, int64_t *out_count) {
    *out_count = 1;
    for (int axis = 0; axis < type->rank; axis++)
        if (!is_fixed(type->dims[axis]) ||
            __builtin_mul_overflow(*out_count, type->dims[axis].value, out_count))
            return false;
    return type->rank != MD_RANK_UNKNOWN;
}

static void print_tensor(md_text *text, const md_type *type) {
    md_text_format(text, "%s[", md_dtype_name(type->dtype));
    if (type->rank == MD_RANK_UNKNOWN)
        md_text_add(text, "...");
    for (int axis = 0; axis < type->rank; axis++) {
        md_text_add(text, axis ? ", " : "");
        md_dim_print(text, type->dims[axis]);
    }
    md_text_add(text, "]");
}

void md_type_print(md_text *text, const md_type *type) {
    switch (type ? type->kind : MD_TYPE_UNKNOWN) {
    case MD_TYPE_UNKNOWN:
        md_text_add(text, "unknown");
        return;
    case MD_TYPE_OPAQUE:
        md_text_add(text, "opaque");
        return;
    case MD_TYPE_SPARSE_TENSOR:
        md_text_add(text, "sparse ");
        print_tensor(text, type);
        return;
    case MD_TYPE_TENSOR:
        print_tensor(text, type);
        return;
    case MD_TYPE_SEQUENCE:
        md_text_add(text, "sequence(");
        break;
    case MD_TYPE_OPTIONAL:
        md_text_add(text, "optional(");
        break;
    case MD_TYPE_MAP:
        md_text_format(text, "map(%s, ", md_dtype_name(type->dtype));
        break;
    }
    md_type_print(text, type->element);
    md_text_add(text, ")");
}

md_status md_type_describe(md_arena *arena, const md_type *type, md_str *out_text) {
    md_text text;
    md_text_init(&text, arena->allocator);
    md_type_print(&text, type);
    return md_text_finish(&text, arena, out_text);
}
