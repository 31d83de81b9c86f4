/* Functions that compare two shapes. */
#include "ir/expr/builtin.h"
#include "ir/expr/operators.h"
#include "ir/model.h"

static bool are_equal(const md_arguments *arguments, md_datum a, md_datum b) {
    return md_datum_is_true(md_datum_equal(arguments->env->model->dims, a, b));
}

/* added_axes(short, long): where sizes of 1 must be put into one shape to give the other. */
static md_status added_axes(const md_arguments *arguments, md_datum *result) {
    md_datum shorter;
    md_datum longer;
    md_datum *axes;
    MD_TRY(md_argument_list(arguments, 0, &shorter));
    MD_TRY(md_argument_list(arguments, 1, &longer));
    MD_NEW(arguments->env->arena, axes, longer.count);
    size_t kept = 0;
    size_t added = 0;
    *result = MD_NONE;
    for (size_t axis = 0; axis < longer.count; axis++) {
        md_datum size = longer.items[axis];
        if (kept < shorter.count && are_equal(arguments, size, shorter.items[kept]))
            kept++;
        else if (are_equal(arguments, size, md_datum_int(1)))
            axes[added++] = md_datum_int((int64_t)axis);
        else
            return MD_OK;
    }
    if (kept == shorter.count)
        *result = md_datum_list(axes, added);
    return MD_OK;
}

/* merged_axes(fine, coarse): for each coarse size, the run of fine axes whose product it is. */
static md_status merged_axes(const md_arguments *arguments, md_datum *result) {
    md_datum fine;
    md_datum coarse;
    md_datum *axes;
    md_datum *runs;
    MD_TRY(md_argument_list(arguments, 0, &fine));
    MD_TRY(md_argument_list(arguments, 1, &coarse));
    MD_NEW(arguments->env->arena, axes, fine.count);
    MD_NEW(arguments->env->arena, runs, coarse.count);
    *result = MD_NONE;
    size_t next = 0;
    for (size_t i = 0; i < coarse.count; i++) {
        size_t first = next;
        md_datum product = md_datum_int(1);
        /* The last run also takes the axes of size 1 that are left. */
        while (next < fine.count &&
               (i + 1 == coarse.count || !are_equal(arguments, product, coarse.items[i]))) {
            axes[next] = md_datum_int((int64_t)next);
            MD_TRY(md_datum_combine(arguments->env, MD_EXPR_MULTIPLY, product, fine.items[next++],
                                    &product));
        }
        if (!are_equal(arguments, product, coarse.items[i]))
            return MD_OK;
        runs[i] = md_datum_list(axes + first, next - first);
    }
    if (next == fine.count)
        *result = md_datum_list(runs, coarse.count);
    return MD_OK;
}

const md_builtin md_builtins_of_axes[] = {
    {"added_axes", 2, 2, MD_PASS_CONTENTS, added_axes},
    {"merged_axes", 2, 2, MD_PASS_CONTENTS, merged_axes},
    {0},
};
