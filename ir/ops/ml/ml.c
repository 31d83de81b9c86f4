#include "ir/ops/ml/ml.h"

#include "ir/ops/normalization/softmax.h"

#include <math.h>

md_status md_ml_list(md_arena *arena, const md_view *view, const char *names,
                     const md_tensor **out_list) {
    const md_attr *attr = NULL;
    for (md_str rest = md_str_of(names); rest.size && !(attr && attr->count);) {
        md_str name = md_str_cut(&rest, ' ');
        attr = md_attrs_find_str(&view->attrs, name);
        attr = attr ? attr : md_view_default(view, name);
    }
    if (md_attr_tensor(attr) && md_attr_tensor(attr)->encoding == MD_ENCODING_SPARSE)
        return md_error(MD_ERR_INVALID, "'%.*s' may not be sparse", MD_STR_ARG(attr->name));
    if (md_attr_tensor(attr))
        return md_tensor_load(arena, md_attr_tensor(attr), out_list);
    md_dtype dtype = md_attr_count(attr, MD_ATTR_STRING)  ? MD_STRING
                     : md_attr_count(attr, MD_ATTR_FLOAT) ? MD_FLOAT32
                                                          : MD_INT64;
    int64_t count = (int64_t)(dtype == MD_INT64 ? md_attr_count(attr, MD_ATTR_INT) : attr->count);
    md_str bytes = {count ? attr->data : NULL, (size_t)count * md_dtype_bits(dtype) / 8};
    md_tensor *list;
    MD_TRY(md_tensor_wrap(arena, dtype, 1, &count, MD_ENCODING_RAW, bytes, &list));
    *out_list = list;
    return MD_OK;
}

md_status md_ml_labels(md_arena *arena, const md_view *view, const md_tensor **out_labels) {
    MD_TRY(md_ml_list(arena, view, "classlabels_strings classlabels_int64s classlabels_ints",
                      out_labels));
    if ((*out_labels)->count == 0 ||
        ((*out_labels)->dtype != MD_STRING && (*out_labels)->dtype != MD_INT64))
        return md_error(MD_ERR_INVALID, "it has no class labels");
    return MD_OK;
}

static md_status infer_rows(md_infer *infer, md_dim *out_rows) {
    *out_rows = md_infer_rank(infer, 0) == 1 ? md_dim_of(1) : md_infer_dim(infer, 0, 0);
    return md_infer_expect_rank(infer, 0, 1, 2);
}

md_status md_ml_infer_scores(md_infer *infer, int64_t width) {
    md_dim dims[] = {md_dim_unknown(), md_dim_of(width)};
    MD_TRY(infer_rows(infer, &dims[0]));
    return md_infer_set_shape(infer, 0, 2, dims);
}

md_status md_ml_infer_classes(md_infer *infer, const md_tensor *labels, size_t width) {
    md_dim dims[] = {md_dim_unknown(), md_dim_of((int64_t)width)};
    MD_TRY(infer_rows(infer, &dims[0]));
    MD_TRY(md_infer_set_dtype(infer, 0, labels->dtype));
    MD_TRY(md_infer_set_shape(infer, 0, 1, dims));
    return md_infer_set_shape(infer, 1, 2, dims);
}

static void logistic(double *scores, size_t count) {
    for (size_t i = 0; i < count; i++)
        scores[i] = 1 / (1 + exp(-scores[i]));
}

/* A score of zero means that nothing voted for the class, and stays zero. */
static void softmax_of_nonzero(double *scores, size_t count) {
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any = has_any || scores[i] != 0;
    for (size_t i = 0; has_any && i < count; i++)
        scores[i] = scores[i] == 0 ? -INFINITY : scores[i];
    if (has_any)
        md_softmax(scores, count);
}

/* The inverse of the normal distribution, by bisection. */
static double normal_quantile(double probability) {
    if (!(probability > 0 && probability < 1))
        return probability == 0 ? -INFINITY : probability == 1 ? INFINITY : NAN;
    double low = -40;
    double high = 40;
    for (int step = 0; step < 64; step++) {
        double middle = (low + high) / 2;
        *(erfc(-middle * M_SQRT1_2) / 2 < probability ? &low : &high) = middle;
    }
    return high;
}

static void probit(double *scores, size_t count) {
    for (size_t i = 0; i < count; i++)
        scores[i] = normal_quantile(scores[i]);
}

void md_ml_write_scores(const md_run *run, size_t output, size_t row, double *scores,
                        size_t count) {
    /* TreeEnsemble gives them by number, from 1. */
    static const struct {
        const char *name;
        void (*apply)(double *scores, size_t count);
    } transforms[] = {
        {"SOFTMAX", md_softmax},
        {"LOGISTIC", logistic},
        {"SOFTMAX_ZERO", softmax_of_nonzero},
        {"PROBIT", probit},
    };
    for (size_t i = 0; i < MD_COUNT_OF(transforms); i++)
        if (md_run_attr_is(run, "post_transform", transforms[i].name) ||
            md_run_int(run, "post_transform") == (int64_t)i + 1)
            transforms[i].apply(scores, count);
    if (md_run_output(run, output))
        md_tensor_write_doubles(run->outputs[output], row * count, count, scores);
}
