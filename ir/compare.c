#include "ir/compare.h"

#include "base/number.h"

#include <math.h>

/* Masks are filled with numbers from here up, which say nothing of a tensor's scale. */
static const double FILL_MAGNITUDE = 1e9;
enum { ROUNDINGS_ALLOWED = 16 };

double md_tolerance_for(md_dtype dtype, double tolerance) {
    /* Narrower floats only store values: nothing is computed in them. */
    if (md_dtype_bits(dtype) < 16)
        return tolerance;
    return fmax(tolerance, ROUNDINGS_ALLOWED * md_dtype_epsilon(dtype));
}

static double measure_scale(md_comparison *comparison, const md_tensor *tensor) {
    double fill = tensor->dtype == MD_FLOAT16 ? md_dtype_highest(MD_FLOAT16) / 2 : FILL_MAGNITUDE;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        double value = md_tensor_float(tensor, i);
        if (fabs(value) < fill) {
            sum += value * value;
            count++;
        }
    }
    comparison->scale_square += sum;
    comparison->scale_count += count;
    return count ? sqrt(sum / (double)count) : 0;
}

double md_comparison_scale(const md_comparison *comparison) {
    return comparison->scale_count
               ? sqrt(comparison->scale_square / (double)comparison->scale_count)
               : 0;
}

/* Adds a pair to the sums, and gives by how much it passes what is allowed. */
static double weigh_pair(md_comparison *comparison, double expected, double actual,
                         double allowed) {
    if (!isfinite(expected) || !isfinite(actual))
        return expected == actual || (isnan(expected) && isnan(actual)) ? 0 : INFINITY;
    double error = fabs(expected - actual);
    comparison->finite_count++;
    comparison->max_abs_error = fmax(comparison->max_abs_error, error);
    comparison->dot += expected * actual;
    comparison->expected_square += expected * expected;
    comparison->actual_square += actual * actual;
    return error - allowed;
}

static md_status compare_numbers(md_arena *arena, md_comparison *comparison,
                                 const md_tensor *expected, const md_tensor *actual) {
    md_dtype dtype = expected->dtype;
    bool is_exact = !md_dtype_is_float(dtype) && dtype != MD_INT8 && dtype != MD_UINT8;
    double tolerance = is_exact ? 0 : comparison->tolerance;
    double scale = fmax(measure_scale(comparison, expected), comparison->least_scale);
    double worst_excess = 0;
    size_t worst = 0;
    for (size_t i = 0; i < expected->count; i++) {
        double value = md_tensor_float(expected, i);
        double excess = weigh_pair(comparison, value, md_tensor_float(actual, i),
                                   tolerance * (fabs(value) + scale));
        /* A double does not tell all 64-bit integers apart. */
        if (is_exact && md_tensor_bits(expected, i) != md_tensor_bits(actual, i))
            excess = fmax(excess, 1);
        if (excess > worst_excess) {
            worst_excess = excess;
            worst = i;
        }
    }
    if (worst_excess == 0 || comparison->disagreement.size)
        return MD_OK;
    return md_str_format(arena, &comparison->disagreement, "element %zu is %.7g, not %.7g", worst,
                         md_tensor_float(actual, worst), md_tensor_float(expected, worst));
}

/* A complex tensor, as one of its real and imaginary parts in turn. */
static md_tensor as_real(md_tensor tensor) {
    if (md_dtype_is_complex(tensor.dtype)) {
        tensor.dtype = tensor.dtype == MD_COMPLEX64 ? MD_FLOAT32 : MD_FLOAT64;
        tensor.count *= 2;
    }
    return tensor;
}

static md_status compare_tensors(md_arena *arena, md_comparison *comparison,
                                 const md_tensor *expected, const md_tensor *actual) {
    MD_TRY(md_tensor_load(arena, expected, &expected));
    MD_TRY(md_tensor_load(arena, actual, &actual));
    if (expected->dtype != MD_STRING) {
        md_tensor parts[] = {as_real(*expected), as_real(*actual)};
        return compare_numbers(arena, comparison, &parts[0], &parts[1]);
    }
    comparison->finite_count += expected->count;
    if (!comparison->disagreement.size && !md_tensor_equal(expected, actual))
        comparison->disagreement = MD_STR("a string differs");
    return MD_OK;
}

static bool same_form(md_object a, md_object b) {
    if (a.kind != b.kind || a.count != b.count || !a.tensor != !b.tensor)
        return false;
    return !a.tensor ||
           (a.tensor->dtype == b.tensor->dtype && md_tensor_same_shape(a.tensor, b.tensor));
}

static md_status note_other_form(md_arena *arena, md_comparison *comparison, md_object expected,
                                 md_object actual) {
    if (comparison->disagreement.size)
        return MD_OK;
    if (expected.kind == actual.kind && expected.count != actual.count)
        return md_str_format(arena, &comparison->disagreement, "it has %zu items, not %zu",
                             actual.count, expected.count);
    const md_object objects[] = {actual, expected};
    md_str names[2];
    for (size_t i = 0; i < MD_COUNT_OF(objects); i++) {
        const md_type *type;
        MD_TRY(md_type_of_object(arena, objects[i], &type));
        MD_TRY(md_type_describe(arena, type, &names[i]));
    }
    return md_str_format(arena, &comparison->disagreement, "it is %s, not %s", names[0].data,
                         names[1].data);
}

md_status md_compare(md_arena *arena, md_comparison *comparison, md_object expected,
                     md_object actual) {
    if (!same_form(expected, actual))
        return note_other_form(arena, comparison, expected, actual);
    if (expected.tensor)
        MD_TRY(compare_tensors(arena, comparison, expected.tensor, actual.tensor));
    for (size_t i = 0; i < expected.count; i++)
        MD_TRY(md_compare(arena, comparison, expected.items[i], actual.items[i]));
    return MD_OK;
}

static double rounded(double value, int digit_count) {
    md_digits digits;
    md_format(digits.text, sizeof digits.text, "%.*g", digit_count, value);
    double result;
    return md_parse_double(md_str_of(digits.text), &result) ? result : value;
}

double md_comparison_error(const md_comparison *comparison) {
    return rounded(comparison->max_abs_error, 3);
}

double md_comparison_cosine(const md_comparison *comparison) {
    if (comparison->max_abs_error == 0)
        return 1;
    double cosine =
        comparison->dot / (sqrt(comparison->expected_square) * sqrt(comparison->actual_square));
    return isfinite(cosine) ? rounded(cosine, 12) : 0;
}
