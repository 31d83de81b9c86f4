#include "ir/object.h"

md_status md_object_clone(md_arena *arena, md_object object, md_object *out_copy) {
    md_tensor *tensor = NULL;
    if (object.tensor)
        MD_TRY(md_tensor_clone(arena, object.tensor, &tensor));
    md_object *items = NULL;
    if (object.count)
        MD_NEW(arena, items, object.count);
    for (size_t i = 0; i < object.count; i++)
        MD_TRY(md_object_clone(arena, object.items[i], &items[i]));
    *out_copy = (md_object){object.kind, tensor, object.count, items, object.dtype};
    return MD_OK;
}

static md_status common_tensor_type(md_arena *arena, md_object container,
                                    const md_type **out_type) {
    const md_tensor *first = container.items[0].tensor;
    md_dim dims[MD_MAX_RANK];
    int rank = first->rank;
    for (int axis = 0; axis < rank; axis++)
        dims[axis] = md_dim_of(first->dims[axis]);
    for (size_t i = 1; i < container.count; i++) {
        const md_object *item = &container.items[i];
        if (item->kind != MD_TYPE_TENSOR || item->tensor->dtype != first->dtype)
            return md_error(MD_ERR_INVALID, "item %zu has another type than the first", i);
        if (item->tensor->rank != rank)
            rank = MD_RANK_UNKNOWN;
        for (int axis = 0; axis < rank; axis++)
            if (item->tensor->dims[axis] != first->dims[axis])
                dims[axis] = md_dim_unknown();
    }
    return md_type_tensor(arena, first->dtype, rank, dims, out_type);
}

md_status md_type_of_object(md_arena *arena, md_object object, const md_type **out_type) {
    *out_type = &md_type_unknown;
    if (object.kind == MD_TYPE_UNKNOWN)
        return MD_OK;
    if (object.kind == MD_TYPE_TENSOR)
        return md_type_of_tensor(arena, object.tensor, out_type);
    const md_type *element = &md_type_unknown;
    if (object.count > 0 && object.items[0].kind == MD_TYPE_TENSOR)
        MD_TRY(common_tensor_type(arena, object, &element));
    else if (object.count > 0)
        MD_TRY(md_type_of_object(arena, object.items[0], &element));
    else if (object.dtype != MD_DTYPE_UNKNOWN)
        MD_TRY(md_type_tensor(arena, object.dtype, MD_RANK_UNKNOWN, NULL, &element));
    md_dtype key = object.tensor ? object.tensor->dtype : MD_DTYPE_UNKNOWN;
    return md_type_container(arena, object.kind, key, element, out_type);
}
