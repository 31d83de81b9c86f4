/* Functions that compare two shapes. */
#include "ir/expr/builtin.h"
#include "ir/model.h"

/* added_axes(short, long): where sizes of 1 must be put into one shape to give the other. */
static md_status added_axes(const md_arguments *arguments, md_datum *result) {
    md_datum shorter;
    md_datum longer;
    md_datum *axes;
    MD_TRY(md_argument_list(arguments, 0, &shorter));
    MD_TRY(md_argument_list(arguments, 1, &longer));
    MD_NEW(arguments->env->arena, axes, longer.count);
    md_dim_pool *dims = arguments->env->model->dims;
    size_t kept = 0;
    size_t added = 0;
    *result = MD_NONE;
    for (size_t axis = 0; axis < longer.count; axis++) {
        md_datum size = longer.items[axis];
        if (kept < shorter.count &&
            md_datum_is_true(md_datum_equal(dims, size, shorter.items[kept])))
            kept++;
        else if (md_datum_is_true(md_datum_equal(dims, size, md_datum_int(1))))
            axes[added++] = md_datum_int((int64_t)axis);
        else
            return MD_OK;
    }
    if (kept == shorter.count)
        *result = md_datum_list(axes, added);
    return MD_OK;
}

const md_builtin md_builtins_of_axes[] = {
    {"added_axes", 2, 2, MD_PASS_CONTENTS, added_axes},
    {0},
};
