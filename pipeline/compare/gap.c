/* Measures two results against each other, whatever their float types. */
#include "ir/compare.h"
#include "pipeline/compare/work.h"

#include <math.h>

/* A mask is filled with a number that stands for minus infinity, and each type has its own. */
static const double WIDE_FILL = -1e9;
static const double NARROW_FILL = -MD_LARGEST_FLOAT16 / 2;

static bool is_real(md_object object) {
    return object.kind == MD_TYPE_TENSOR && object.tensor->dtype != MD_STRING &&
           !md_dtype_is_complex(object.tensor->dtype);
}

static md_status retyped(md_arena *arena, const md_tensor *tensor, md_dtype dtype,
                         md_tensor **out_tensor) {
    MD_TRY(md_tensor_load(arena, tensor, &tensor));
    MD_TRY(md_tensor_create(arena, dtype, tensor->rank, tensor->dims, out_tensor));
    for (size_t i = 0; i < tensor->count; i++)
        md_tensor_set_float(*out_tensor, i, md_tensor_float(tensor, i));
    return MD_OK;
}

md_status md_object_retype(md_arena *arena, md_dtype dtype, md_object *object) {
    if (!is_real(*object) || object->tensor->dtype == dtype)
        return MD_OK;
    bool is_float = md_dtype_is_float(object->tensor->dtype);
    if (is_float ? !md_dtype_is_float(dtype) : !md_dtype_is_integer(dtype) && dtype != MD_BOOL)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(retyped(arena, object->tensor, dtype, &tensor));
    *object = md_object_of(tensor);
    return MD_OK;
}

md_status md_object_largest(md_arena *arena, md_object object, double *out_size) {
    *out_size = 0;
    if (!is_real(object) || !md_dtype_is_float(object.tensor->dtype))
        return MD_OK;
    const md_tensor *tensor;
    MD_TRY(md_tensor_load(arena, object.tensor, &tensor));
    for (size_t i = 0; i < tensor->count; i++) {
        double value = md_tensor_float(tensor, i);
        if (isfinite(value) && value > WIDE_FILL)
            *out_size = fmax(*out_size, fabs(value));
    }
    return MD_OK;
}

/* Zeroes what fills a mask on both sides, and counts what one side has lost. */
static void sift(double *const sides[MD_SIDE_COUNT], bool are_floats, md_gap *gap) {
    for (size_t i = 0; i < gap->count; i++) {
        double a = sides[MD_SIDE_A][i];
        double b = sides[MD_SIDE_B][i];
        if (are_floats && a <= NARROW_FILL && b <= NARROW_FILL && isfinite(fmax(a, b)) &&
            (fmax(a, b) <= WIDE_FILL || (isfinite(fmin(a, b)) && fmin(a, b) <= WIDE_FILL)))
            sides[MD_SIDE_A][i] = sides[MD_SIDE_B][i] = 0;
        for (int side = 0; side < MD_SIDE_COUNT && are_floats; side++) {
            double own = sides[side][i];
            double other = sides[!side][i];
            if (!isfinite(other))
                continue;
            gap->largest = fmax(gap->largest, fabs(other));
            gap->lost_counts[side] += !isfinite(own);
            gap->overflow_counts[side] += isinf(md_dtype_round(MD_FLOAT16, other)) &&
                                          (!isfinite(own) || fabs(own) == MD_LARGEST_FLOAT16);
        }
    }
}

static double largest_relative_error(const double *a, const double *b, size_t count, double scale) {
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        if (a[i] == b[i] || (isnan(a[i]) && isnan(b[i])))
            continue;
        if (!isfinite(a[i]) || !isfinite(b[i]))
            return INFINITY;
        double size = fabs(a[i]) + scale;
        worst = fmax(worst, fabs(a[i] - b[i]) / (size > 0 ? size : 1));
    }
    return worst;
}

static md_status measure_numbers(md_arena *arena, const md_tensor *a, const md_tensor *b,
                                 md_gap *gap) {
    md_tensor *wide[MD_SIDE_COUNT];
    MD_TRY(retyped(arena, a, MD_FLOAT64, &wide[MD_SIDE_A]));
    MD_TRY(retyped(arena, b, MD_FLOAT64, &wide[MD_SIDE_B]));
    double *const sides[] = {wide[MD_SIDE_A]->data, wide[MD_SIDE_B]->data};
    bool are_floats = md_dtype_is_float(a->dtype) || md_dtype_is_float(b->dtype);
    gap->count = a->count;
    sift(sides, are_floats, gap);
    md_comparison comparison = {0};
    MD_TRY(md_compare(arena, &comparison, md_object_of(wide[MD_SIDE_A]),
                      md_object_of(wide[MD_SIDE_B])));
    gap->cosine = md_comparison_cosine(&comparison);
    gap->max_abs_error = md_comparison_error(&comparison);
    gap->relative = largest_relative_error(sides[MD_SIDE_A], sides[MD_SIDE_B], gap->count,
                                           md_comparison_scale(&comparison));
    /* An index or a count that is one off is simply wrong. A byte may be a quantised number. */
    bool is_exact = !are_floats && a->dtype != MD_INT8 && a->dtype != MD_UINT8;
    for (size_t i = 0; i < gap->count && is_exact; i++)
        if (md_tensor_int(a, i) != md_tensor_int(b, i))
            gap->relative = fmax(gap->relative, 1);
    return MD_OK;
}

static bool have_items(md_object a, md_object b) {
    return a.kind == b.kind && a.count == b.count && !a.tensor && !b.tensor;
}

md_status md_gap_measure(md_arena *arena, md_object a, md_object b, md_gap *out_gap) {
    *out_gap = (md_gap){.cosine = 1};
    if (is_real(a) && is_real(b) && md_tensor_same_shape(a.tensor, b.tensor)) {
        MD_TRY(md_tensor_load(arena, a.tensor, &a.tensor));
        MD_TRY(md_tensor_load(arena, b.tensor, &b.tensor));
        return measure_numbers(arena, a.tensor, b.tensor, out_gap);
    }
    if (have_items(a, b)) {
        for (size_t i = 0; i < a.count; i++) {
            md_gap gap;
            MD_TRY(md_gap_measure(arena, a.items[i], b.items[i], &gap));
            if (gap.relative > out_gap->relative)
                *out_gap = gap;
        }
        return MD_OK;
    }
    md_comparison comparison = {.tolerance = md_tolerance_for(MD_FLOAT32, 0)};
    MD_TRY(md_compare(arena, &comparison, a, b));
    out_gap->mismatch = comparison.disagreement;
    out_gap->relative = comparison.disagreement.size ? INFINITY : 0;
    return MD_OK;
}
