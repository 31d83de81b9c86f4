/* Joining, comparing and copying facts. */
#include "ir/infer/driver.h"

static md_dim join_dims(md_dim a, md_dim b) {
    return md_dim_equal(a, b) ? a : md_dim_unknown();
}

static md_status join_types(md_arena *arena, const md_type *a, const md_type *b,
                            const md_type **out_type) {
    *out_type = a && b && a->kind == b->kind ? a : &md_type_unknown;
    if (*out_type == &md_type_unknown || md_type_identical(a, b))
        return MD_OK;
    md_dtype dtype = a->dtype == b->dtype ? a->dtype : MD_DTYPE_UNKNOWN;
    if (a->kind != MD_TYPE_TENSOR) {
        const md_type *element;
        MD_TRY(join_types(arena, a->element, b->element, &element));
        return md_type_container(arena, a->kind, dtype, element, out_type);
    }
    int rank = a->rank == b->rank ? a->rank : MD_RANK_UNKNOWN;
    md_dim dims[MD_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = join_dims(a->dims[axis], b->dims[axis]);
    return md_type_tensor(arena, dtype, rank, dims, out_type);
}

/* How many elements are followed, which may be none. */
static size_t followed_count(md_fact fact) {
    int64_t count;
    bool is_readable = fact.tensor && fact.tensor->encoding == MD_ENCODING_RAW &&
                       (fact.type->dtype == MD_INT64 || fact.type->dtype == MD_INT32 ||
                        fact.type->dtype == MD_BOOL);
    if ((!fact.elements && !is_readable) || !md_type_count(fact.type, &count))
        return 0;
    return count <= MD_MOST_ELEMENTS ? (size_t)count : 0;
}

static md_dim element_at(md_fact fact, size_t index) {
    return fact.elements ? fact.elements[index] : md_dim_of(md_tensor_int(fact.tensor, index));
}

md_status md_fact_join(md_arena *arena, md_fact a, md_fact b, md_fact *out_fact) {
    *out_fact = (md_fact){0};
    MD_TRY(join_types(arena, a.type, b.type, &out_fact->type));
    size_t count = followed_count(a);
    if (count == 0 || followed_count(b) == 0 || !md_type_identical(a.type, b.type))
        return MD_OK;
    md_dim *elements;
    MD_NEW(arena, elements, count);
    for (size_t i = 0; i < count; i++) {
        elements[i] = join_dims(element_at(a, i), element_at(b, i));
        if (!md_dim_is_unknown(elements[i]))
            out_fact->elements = elements;
    }
    return MD_OK;
}

bool md_fact_identical(md_fact a, md_fact b) {
    size_t count = followed_count(a);
    bool is_same = md_type_identical(a.type, b.type) && count == followed_count(b);
    for (size_t i = 0; is_same && i < count; i++) {
        md_dim x = element_at(a, i), y = element_at(b, i);
        is_same = md_dim_equal(x, y) || (md_dim_is_unknown(x) && md_dim_is_unknown(y));
    }
    return is_same;
}

static md_status copy_type(md_arena *arena, const md_type *type, const md_type **out_copy) {
    if (!type || type->kind == MD_TYPE_UNKNOWN) {
        *out_copy = &md_type_unknown;
        return MD_OK;
    }
    if (type->kind == MD_TYPE_TENSOR)
        return md_type_tensor(arena, type->dtype, type->rank, type->dims, out_copy);
    const md_type *element;
    MD_TRY(copy_type(arena, type->element, &element));
    return md_type_container(arena, type->kind, type->dtype, element, out_copy);
}

md_status md_fact_copy(md_arena *arena, md_fact fact, md_fact *out_copy) {
    *out_copy = (md_fact){0};
    MD_TRY(copy_type(arena, fact.type, &out_copy->type));
    size_t count = followed_count(fact);
    if (count == 0)
        return MD_OK;
    md_dim *elements;
    MD_NEW(arena, elements, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = element_at(fact, i);
    out_copy->elements = elements;
    return MD_OK;
}

md_status md_type_freshen(md_arena *arena, md_dim_pool *dims, const md_type **type) {
    const md_type *old = *type;
    md_dim sizes[MD_MAX_RANK];
    bool has_changed = false;
    for (int axis = 0; old->kind == MD_TYPE_TENSOR && axis < old->rank; axis++) {
        bool is_unknown = md_dim_is_unknown(old->dims[axis]);
        sizes[axis] = is_unknown ? md_dim_fresh(dims) : old->dims[axis];
        has_changed = has_changed || is_unknown;
    }
    return has_changed ? md_type_tensor(arena, old->dtype, old->rank, sizes, type) : MD_OK;
}
