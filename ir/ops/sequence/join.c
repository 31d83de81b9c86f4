#include "ir/ops/sequence/join.h"

#include <inttypes.h>

static bool fits(const md_object *part, const md_tensor *first, int free_axis) {
    const md_tensor *tensor = part->tensor;
    if (part->kind != MD_TYPE_TENSOR || tensor->dtype != first->dtype ||
        tensor->rank != first->rank)
        return false;
    for (int axis = 0; axis < first->rank; axis++)
        if (axis != free_axis && tensor->dims[axis] != first->dims[axis])
            return false;
    return true;
}

md_status md_run_join(md_run *run, const md_object *parts, size_t count, int64_t axis,
                      bool is_new_axis, md_object *out_result) {
    if (count == 0 || parts[0].kind != MD_TYPE_TENSOR)
        return md_error(MD_ERR_INVALID, "there is no tensor to join");
    const md_tensor *first = parts[0].tensor;
    int rank = first->rank + is_new_axis;
    if (axis < -rank || axis >= rank)
        return md_error(MD_ERR_INVALID, "axis %" PRId64 " is outside rank %d", axis, rank);
    int position = (int)(axis < 0 ? axis + rank : axis);
    int64_t dims[MD_MAX_RANK + 1];
    for (int i = 0; i < first->rank; i++)
        dims[i + (is_new_axis && i >= position)] = first->dims[i];
    dims[position] = 0;
    for (size_t i = 0; i < count; i++) {
        if (!fits(&parts[i], first, is_new_axis ? -1 : position))
            return md_error(MD_ERR_INVALID, "tensor %zu differs from the first in type or shape",
                            i);
        int64_t size = is_new_axis ? 1 : parts[i].tensor->dims[position];
        if (__builtin_add_overflow(dims[position], size, &dims[position]))
            return md_error(MD_ERR_LIMIT, "the shape has too many elements");
    }
    md_tensor *joined;
    MD_TRY(md_run_create_item(run, first->dtype, rank, dims, out_result, &joined));
    for (size_t outer = 0, filled = 0; filled < joined->count; outer++) {
        for (size_t i = 0; i < count; i++) {
            size_t length = md_tensor_span(parts[i].tensor, position, first->rank);
            md_tensor_copy_elements(joined, filled, parts[i].tensor, outer * length, length);
            filled += length;
        }
    }
    return MD_OK;
}
