/* What the view and its inverse share. */
#include "ir/opset/change.h"

md_status md_translation_set_input(md_translation *translation, size_t index,
                                   const md_tensor *tensor) {
    md_value *value;
    MD_TRY(md_value_create(translation->arena, translation->graph, (md_str){0}, &value));
    MD_TRY(md_value_set_constant(translation->arena, value, tensor));
    translation->form->inputs[index] = value;
    return MD_OK;
}

md_status md_translation_read(md_translation *translation, const md_value *value,
                              const md_tensor **out_tensor) {
    *out_tensor = NULL;
    if (!value)
        return MD_OK;
    const md_fact *fact = &value->fact;
    if (fact->tensor) {
        bool is_readable = fact->tensor->dtype != MD_STRING &&
                           !md_dtype_is_complex(fact->tensor->dtype) &&
                           fact->tensor->count <= MD_SMALL_TENSOR;
        return is_readable ? md_tensor_load(translation->arena, fact->tensor, out_tensor) : MD_OK;
    }
    int64_t count;
    if (!fact->elements || fact->type->rank > 1 || !md_type_count(fact->type, &count))
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(
        md_tensor_create(translation->arena, fact->type->dtype, fact->type->rank, &count, &tensor));
    for (size_t i = 0; i < tensor->count; i++) {
        if (!md_dim_is_constant(fact->elements[i]))
            return MD_OK;
        md_tensor_set_int(tensor, i, fact->elements[i].value);
    }
    *out_tensor = tensor;
    return MD_OK;
}
