/* Col2Im: sums columns of sliding blocks back into an image. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"

typedef struct slide {
    int64_t dilation, stride, before, after;
} slide;

static int64_t listed(const md_view *view, const char *name, int index, int64_t fallback) {
    const md_attr *attr = md_view_attr(view, name);
    return (size_t)index < md_attr_count(attr, MD_ATTR_INT) ? attr->ints[index] : fallback;
}

static slide slide_of(const md_view *view, int axis, int rank) {
    return (slide){listed(view, "dilations", axis, 1), listed(view, "strides", axis, 1),
                   listed(view, "pads", axis, 0), listed(view, "pads", rank + axis, 0)};
}

static md_status count_places(md_infer *infer, slide along, md_dim size, md_dim block,
                              md_dim *out_count) {
    md_dim_pool *dims = infer->dims;
    md_dim one = md_dim_of(1);
    if (along.dilation < 1 || along.stride < 1 || along.before < 0 || along.after < 0)
        return md_error(MD_ERR_INVALID, "a dilation, stride or pad is out of range");
    md_dim reach =
        md_dim_multiply(dims, md_dim_subtract(dims, block, one), md_dim_of(along.dilation));
    md_dim padded =
        md_dim_add(dims, md_dim_add(dims, size, md_dim_of(along.before)), md_dim_of(along.after));
    *out_count =
        md_dim_ceil_divide(dims, md_dim_subtract(dims, padded, reach), md_dim_of(along.stride));
    bool overflows =
        md_dim_is_constant(size) && md_dim_is_constant(block) && md_dim_is_unknown(*out_count);
    if (overflows || md_dim_less(dims, block, one) || md_dim_less(dims, *out_count, one))
        return md_error(MD_ERR_INVALID, "the block does not fit the image");
    return MD_OK;
}

static md_status infer_col2im(md_infer *infer) {
    md_shape image, block;
    MD_TRY(md_infer_listed_shape(infer, 1, &image));
    MD_TRY(md_infer_listed_shape(infer, 2, &block));
    if (image.rank == MD_RANK_UNKNOWN || block.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    if (image.rank != block.rank || image.rank + 2 > MD_MAX_RANK)
        return md_error(MD_ERR_INVALID, "the image has %d axes, and the block %d", image.rank,
                        block.rank);
    md_dim volume = md_dim_product(infer->dims, block.dims, (size_t)block.rank);
    md_dim rows = md_infer_dim(infer, 0, 1), places = md_dim_of(1);
    md_dim dims[MD_MAX_RANK] = {md_infer_dim(infer, 0, 0),
                                md_dim_floor_divide(infer->dims, rows, volume)};
    for (int axis = 0; axis < image.rank; axis++) {
        md_dim count;
        MD_TRY(count_places(infer, slide_of(infer->view, axis, image.rank), image.dims[axis],
                            block.dims[axis], &count));
        places = md_dim_multiply(infer->dims, places, count);
        dims[2 + axis] = image.dims[axis];
    }
    md_dim expected[] = {dims[0], md_dim_multiply(infer->dims, dims[1], volume), places};
    MD_TRY(md_infer_expect_shape(infer, 0, 3, expected));
    return md_infer_set_shape(infer, 0, image.rank + 2, dims);
}

/* Where an element of the input goes in the output, or -1 if it falls on the padding. */
static int64_t target_of(const md_run *run, const slide *slides, size_t index) {
    const md_tensor *x = run->inputs[0], *y = run->outputs[0];
    int64_t place = (int64_t)index % x->dims[2], tap = (int64_t)index / x->dims[2];
    int64_t target = 0, stride = 1;
    for (int axis = y->rank - 3; axis >= 0; axis--) {
        slide along = slides[axis];
        int64_t size = y->dims[2 + axis], block = md_tensor_int(run->inputs[2], (size_t)axis);
        int64_t room = size + along.before + along.after - along.dilation * (block - 1);
        int64_t count = (room - 1) / along.stride + 1;
        int64_t at = place % count * along.stride + tap % block * along.dilation - along.before;
        if (at < 0 || at >= size)
            return -1;
        target += at * stride;
        stride *= size;
        place /= count;
        tap /= block;
    }
    return tap * stride + target;
}

static md_status run_col2im(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0], *sums;
    bool is_float = md_dtype_is_float(x->dtype);
    if (!is_float && !md_dtype_is_integer(x->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "%s cannot be summed", md_dtype_name(x->dtype));
    slide slides[MD_MAX_RANK];
    for (int axis = 0; axis < y->rank - 2; axis++)
        slides[axis] = slide_of(run->view, axis, y->rank - 2);
    MD_TRY(md_run_create_scratch(run, MD_FLOAT64, y->rank, y->dims, &sums));
    for (size_t i = 0; i < x->count; i++) {
        int64_t target = target_of(run, slides, i);
        if (target >= 0 && is_float)
            ((double *)sums->data)[target] += md_tensor_float(x, i);
        else if (target >= 0)
            md_tensor_set_bits(y, (size_t)target,
                               md_tensor_bits(y, (size_t)target) + md_tensor_bits(x, i));
    }
    if (is_float)
        md_tensor_write_doubles(y, 0, y->count, sums->data);
    return MD_OK;
}

const md_op_code md_col2im_ops[] = {
    {"onnx.Col2Im", infer_col2im, run_col2im},
    {0},
};
