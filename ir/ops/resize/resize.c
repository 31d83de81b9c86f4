/* Resize and Upsample. Every mode is separable, so they work along one axis at a time. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"
#include "ir/ops/resize/interpolation.h"
#include "ir/ops/resize/samples.h"

enum { ROI_INPUT = 1, SIZES_INPUT = 3, LARGEST_DENOMINATOR = 64 };

typedef struct axis_list {
    size_t count;
    int items[MD_MAX_RANK];
} axis_list;

static size_t scales_input(const md_view *view) {
    return view->input_count == 2 ? 1 : 2;
}

static md_status list_axes(const md_view *view, int rank, axis_list *out_axes) {
    const md_attr *listed = md_view_attr(view, "axes");
    size_t count = md_attr_count(listed, MD_ATTR_INT);
    bool is_taken[MD_MAX_RANK] = {0};
    out_axes->count = count ? count : (size_t)rank;
    for (size_t i = 0; i < out_axes->count; i++) {
        int axis;
        MD_TRY(md_axis_resolve(count ? listed->ints[i] : (int64_t)i, rank, &axis));
        if (is_taken[axis])
            return md_error(MD_ERR_INVALID, "axis %d is listed twice", axis);
        is_taken[axis] = true;
        out_axes->items[i] = axis;
    }
    return MD_OK;
}

static bool keeps_aspect_ratio(const md_view *view, bool *out_takes_least) {
    md_str policy = md_attr_string(md_view_attr(view, "keep_aspect_ratio_policy"));
    *out_takes_least = md_str_is(policy, "not_larger");
    return *out_takes_least || md_str_is(policy, "not_smaller");
}

static md_status checked_size(double size, md_dim *out_size) {
    if (!(size >= 0 && size < 0x1p53))
        return md_error(MD_ERR_INVALID, "it would give a size of %g", size);
    *out_size = md_dim_of((int64_t)size);
    return MD_OK;
}

/* The product is taken in float32, as ONNX does. A formula exists only where that is exact. */
static md_status scale_size(md_infer *infer, double scale, md_dim *size) {
    if (!(scale > 0))
        return md_error(MD_ERR_INVALID, "a scale of %g is not positive", scale);
    if (md_dim_is_constant(*size))
        return scale == 1 ? MD_OK : checked_size((float)size->value * (float)scale, size);
    double numerator = scale * LARGEST_DENOMINATOR;
    if (numerator != floor(numerator) || numerator > INT32_MAX) {
        *size = md_dim_unknown();
        return MD_OK;
    }
    int64_t top = (int64_t)numerator;
    int64_t bottom = LARGEST_DENOMINATOR;
    for (; top % 2 == 0 && bottom > 1; bottom /= 2)
        top /= 2;
    *size = md_dim_floor_divide(infer->dims, md_dim_multiply(infer->dims, *size, md_dim_of(top)),
                                md_dim_of(bottom));
    return MD_OK;
}

static md_status infer_from_scales(md_infer *infer, const axis_list *axes, md_shape *shape) {
    const md_tensor *scales;
    MD_TRY(md_infer_tensor(infer, scales_input(infer->view), &scales));
    for (size_t i = 0; i < axes->count; i++) {
        if (scales)
            MD_TRY(scale_size(infer, md_tensor_float(scales, i), &shape->dims[axes->items[i]]));
        else
            shape->dims[axes->items[i]] = md_dim_unknown();
    }
    return MD_OK;
}

static md_status infer_from_sizes(md_infer *infer, const axis_list *axes, md_shape *shape) {
    md_elements sizes;
    MD_TRY(md_infer_elements(infer, SIZES_INPUT, &sizes));
    bool takes_least;
    bool keeps_ratio = keeps_aspect_ratio(infer->view, &takes_least);
    bool knows_scale = sizes.is_constant;
    double scale = takes_least ? INFINITY : 0;
    for (size_t i = 0; knows_scale && i < axes->count; i++) {
        md_dim size = shape->dims[axes->items[i]];
        knows_scale = md_dim_is_constant(size);
        scale =
            (takes_least ? fmin : fmax)(scale, (double)sizes.items[i].value / (double)size.value);
    }
    for (size_t i = 0; i < axes->count; i++) {
        md_dim *size = &shape->dims[axes->items[i]];
        if (keeps_ratio && knows_scale)
            MD_TRY(checked_size(scale * (double)size->value + 0.5, size));
        else
            *size = sizes.is_known && !keeps_ratio ? sizes.items[i] : md_dim_unknown();
    }
    return MD_OK;
}

/* Before version 13, an empty tensor stood for an input that was left out. */
static bool may_hold_values(const md_infer *infer, size_t index) {
    return md_infer_has(infer, index) && !md_dim_is(md_infer_count(infer, index), 0);
}

static md_status infer_resize(md_infer *infer) {
    size_t scales = scales_input(infer->view);
    bool has_scales = may_hold_values(infer, scales);
    bool has_sizes = may_hold_values(infer, SIZES_INPUT);
    md_shape shape;
    md_infer_shape(infer, 0, &shape);
    if (shape.rank == MD_RANK_UNKNOWN)
        return MD_OK;
    bool knows_counts = md_dim_is_constant(md_infer_count(infer, scales)) &&
                        md_dim_is_constant(md_infer_count(infer, SIZES_INPUT));
    if (has_scales && has_sizes && !knows_counts)
        return md_infer_set_shape(infer, 0, shape.rank, NULL);
    if (has_scales == has_sizes)
        return md_error(MD_ERR_INVALID, "it needs either scales or sizes");
    axis_list axes;
    MD_TRY(list_axes(infer->view, shape.rank, &axes));
    md_dim count = md_dim_of((int64_t)axes.count);
    MD_TRY(md_infer_expect_shape(infer, has_sizes ? SIZES_INPUT : scales, 1, &count));
    MD_TRY(has_sizes ? infer_from_sizes(infer, &axes, &shape)
                     : infer_from_scales(infer, &axes, &shape));
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

/* How one axis of the output maps to the input. */
typedef struct axis_map {
    int axis;
    double size, new_size;
    double scale;
    double exact_size; /* The new size before it was rounded. */
    double start, end; /* Of the region of interest, as fractions. */
} axis_map;

static bool maps_by(const md_run *run, const char *mode) {
    return md_run_attr_is(run, "coordinate_transformation_mode", mode);
}

/* In float32 for the nearest element, whose ties ONNX's runtimes break by that rounding. */
static double unscale(const md_run *run, double position, double scale) {
    if (md_run_attr_is(run, "mode", "nearest"))
        return (float)position / (float)scale;
    return position / scale;
}

static double source_of(const md_run *run, const axis_map *map, double position) {
    double last = map->size - 1;
    if (run->view->version < 11 || maps_by(run, "asymmetric"))
        return unscale(run, position, map->scale);
    if (maps_by(run, "align_corners"))
        return map->new_size == 1 ? 0 : position * last / (map->exact_size - 1);
    if (maps_by(run, "tf_crop_and_resize")) {
        double length = (map->end - map->start) * last;
        double along = map->new_size == 1 ? length / 2 : position * length / (map->exact_size - 1);
        return (float)(map->start * last + along);
    }
    double center = unscale(run, position + 0.5, map->scale);
    if (maps_by(run, "tf_half_pixel_for_nn"))
        return center;
    if (maps_by(run, "pytorch_half_pixel") && map->new_size == 1)
        return 0;
    if (maps_by(run, "half_pixel_symmetric"))
        center += map->size / 2 * (1 - map->new_size / map->exact_size);
    return center - 0.5;
}

static size_t nearest_index(const md_run *run, const axis_map *map, double source) {
    double index = ceil(source - 0.5);
    /* Version 10 does not say how it rounds, but its tests do. */
    if (run->view->version < 11)
        index = map->scale < 1 ? ceil(source) : floor(source);
    else if (md_run_attr_is(run, "nearest_mode", "floor"))
        index = floor(source);
    else if (md_run_attr_is(run, "nearest_mode", "ceil"))
        index = ceil(source);
    else if (md_run_attr_is(run, "nearest_mode", "round_prefer_ceil"))
        index = floor(source + 0.5);
    return (size_t)md_clamp(index, 0, map->size - 1);
}

/* One slice of the output, along the axis at hand. */
typedef struct slice {
    const md_tensor *from;
    md_tensor *to;
    size_t size, new_size, inner, outer;
    size_t position;
} slice;

static void copy_slice(const slice *slice, size_t index) {
    for (size_t i = 0; i < slice->outer; i++)
        md_tensor_copy_elements(slice->to, (i * slice->new_size + slice->position) * slice->inner,
                                slice->from, (i * slice->size + index) * slice->inner,
                                slice->inner);
}

/* Both tensors are float64. */
static void add_slice(const slice *slice, size_t index, double weight) {
    for (size_t i = 0; i < slice->outer; i++) {
        const double *from =
            (const double *)slice->from->data + (i * slice->size + index) * slice->inner;
        double *to =
            (double *)slice->to->data + (i * slice->new_size + slice->position) * slice->inner;
        for (size_t j = 0; j < slice->inner; j++)
            to[j] += weight * from[j];
    }
}

typedef struct filter {
    bool is_cubic, excludes_outside;
    double coefficient;
    double stretch; /* Above 1 when it smooths for a smaller output. */
} filter;

static double filter_weight(const filter *filter, const axis_map *map, double at, double source) {
    if (filter->excludes_outside && (at < 0 || at >= map->size))
        return 0;
    double distance = (at - source) / filter->stretch;
    return filter->is_cubic ? md_cubic_weight(distance, filter->coefficient)
                            : md_linear_weight(distance);
}

/* The places that a filter reaches from one source, and the sum of their weights. */
typedef struct footprint {
    filter filter;
    int64_t first, last;
    double total;
} footprint;

static footprint footprint_at(const md_run *run, const axis_map *map, double source) {
    filter filter = {md_run_attr_is(run, "mode", "cubic"), md_run_int(run, "exclude_outside") != 0,
                     md_run_float(run, "cubic_coeff_a"),
                     md_run_int(run, "antialias") ? fmax(1 / map->scale, 1) : 1};
    double radius = (filter.is_cubic ? 2 : 1) * filter.stretch;
    footprint found = {filter, (int64_t)ceil(source - radius), (int64_t)floor(source + radius)};
    for (int64_t at = found.first; at <= found.last; at++)
        found.total += filter_weight(&filter, map, (double)at, source);
    return found;
}

static void interpolate_slice(const md_run *run, const axis_map *map, const slice *slice,
                              double source) {
    footprint reach = footprint_at(run, map, source);
    for (int64_t at = reach.first; at <= reach.last; at++) {
        double weight = filter_weight(&reach.filter, map, (double)at, source);
        if (weight != 0)
            add_slice(slice, (size_t)md_clamp((double)at, 0, map->size - 1), weight / reach.total);
    }
}

static bool is_outside(const md_run *run, const axis_map *map, double source) {
    return maps_by(run, "tf_crop_and_resize") && !(source >= 0 && source <= map->size - 1);
}

static md_status resize_axis(md_run *run, const axis_map *map, const md_tensor **tensor) {
    const md_tensor *from = *tensor;
    int64_t dims[MD_MAX_RANK];
    memcpy(dims, from->dims, (size_t)from->rank * sizeof *dims);
    dims[map->axis] = (int64_t)map->new_size;
    slice slice = {.from = from,
                   .size = (size_t)map->size,
                   .new_size = (size_t)map->new_size,
                   .inner = md_tensor_span(from, map->axis + 1, from->rank),
                   .outer = md_tensor_span(from, 0, map->axis)};
    MD_TRY(md_run_create_scratch(run, from->dtype, from->rank, dims, &slice.to));
    /* A smoothing filter is as wide as the scale is small, even where the image is not. */
    double taps = md_run_int(run, "antialias") ? 4 * fmax(1 / map->scale, 1) : 1;
    MD_TRY(md_run_spend(run, taps * ((double)slice.to->count / 4 + 16 * map->new_size)));
    for (; slice.position < slice.new_size; slice.position++) {
        double source = source_of(run, map, (double)slice.position);
        if (is_outside(run, map, source))
            continue;
        if (md_run_attr_is(run, "mode", "nearest"))
            copy_slice(&slice, nearest_index(run, map, source));
        else
            interpolate_slice(run, map, &slice, source);
    }
    *tensor = slice.to;
    return MD_OK;
}

static void extrapolate(const md_run *run, const axis_map *map, md_tensor *y) {
    size_t inner = md_tensor_span(y, map->axis + 1, y->rank);
    size_t new_size = (size_t)map->new_size;
    double value = md_run_float(run, "extrapolation_value");
    for (size_t position = 0; position < new_size; position++) {
        if (!is_outside(run, map, source_of(run, map, (double)position)))
            continue;
        for (size_t start = position * inner; start < y->count; start += new_size * inner)
            for (size_t i = start; i < start + inner; i++)
                md_tensor_set_float(y, i, value);
    }
}

static double scale_of(const md_run *run, const axis_list *axes, size_t index) {
    const md_tensor *sizes = md_run_input(run, SIZES_INPUT);
    if (!sizes || sizes->count == 0)
        return md_tensor_float(run->inputs[scales_input(run->view)], index);
    bool takes_least;
    bool keeps_ratio = keeps_aspect_ratio(run->view, &takes_least);
    const int64_t *dims = run->inputs[0]->dims;
    double scale = md_tensor_float(sizes, index) / (double)dims[axes->items[index]];
    for (size_t i = 0; keeps_ratio && i < axes->count; i++)
        scale = (takes_least ? fmin : fmax)(scale, md_tensor_float(sizes, i) /
                                                       (double)dims[axes->items[i]]);
    return scale;
}

static md_status map_axes(const md_run *run, axis_map *maps, size_t *out_count) {
    axis_list axes;
    MD_TRY(list_axes(run->view, run->inputs[0]->rank, &axes));
    bool crops = maps_by(run, "tf_crop_and_resize");
    const md_tensor *roi = md_run_input(run, ROI_INPUT);
    if (crops && (!roi || roi->count != 2 * axes.count))
        return md_error(MD_ERR_INVALID, "cropping needs a roi of %zu values", 2 * axes.count);
    *out_count = 0;
    for (size_t i = 0; i < axes.count; i++) {
        axis_map map = {.axis = axes.items[i], .scale = scale_of(run, &axes, i)};
        map.size = (double)run->inputs[0]->dims[map.axis];
        map.new_size = (double)run->outputs[0]->dims[map.axis];
        map.exact_size = (float)(map.size * map.scale);
        map.start = crops ? md_tensor_float(roi, i) : 0;
        map.end = crops ? md_tensor_float(roi, axes.count + i) : 1;
        if (map.scale != 1 || map.start != 0 || map.end != 1)
            maps[(*out_count)++] = map;
    }
    return MD_OK;
}

static md_status list_place(const md_run *run, const axis_map *map, double source,
                            md_resize_samples *samples) {
    if (md_run_attr_is(run, "mode", "nearest")) {
        MD_PUSH(run->scratch, &samples->indices, (int64_t)nearest_index(run, map, source));
        MD_PUSH(run->scratch, &samples->weights, 1);
        return MD_OK;
    }
    footprint reach = footprint_at(run, map, source);
    for (int64_t at = reach.first; at <= reach.last; at++) {
        double weight = filter_weight(&reach.filter, map, (double)at, source);
        if (weight == 0)
            continue;
        MD_PUSH(run->scratch, &samples->indices, (int64_t)md_clamp((double)at, 0, map->size - 1));
        MD_PUSH(run->scratch, &samples->weights, (float)(weight / reach.total));
    }
    return MD_OK;
}

md_status md_resize_list_samples(md_arena *arena, const md_view *view,
                                 const md_tensor *const *inputs, md_tensor *output,
                                 md_resize_samples **out_axes) {
    const md_run run = {arena, view, view->input_count, 1, inputs, &output};
    axis_map maps[MD_MAX_RANK];
    size_t count = 0;
    MD_TRY(map_axes(&run, maps, &count));
    MD_NEW(arena, *out_axes, (size_t)output->rank);
    for (const axis_map *map = maps; map < maps + count; map++) {
        md_resize_samples *samples = &(*out_axes)[map->axis];
        MD_NEW(arena, samples->ends, (size_t)map->new_size);
        for (size_t place = 0; place < (size_t)map->new_size; place++) {
            MD_TRY(list_place(&run, map, source_of(&run, map, (double)place), samples));
            samples->ends[place] = samples->indices.count;
        }
    }
    return MD_OK;
}

static md_status run_resize(md_run *run) {
    const md_tensor *tensor = run->inputs[0];
    md_tensor *y = run->outputs[0];
    bool interpolates = !md_run_attr_is(run, "mode", "nearest");
    bool is_number = md_dtype_is_float(y->dtype) || md_dtype_is_integer(y->dtype);
    if (tensor->count == 0)
        return md_error(MD_ERR_INVALID, "an empty tensor has nothing to sample");
    if (!is_number && (interpolates || maps_by(run, "tf_crop_and_resize")))
        return md_error(MD_ERR_UNSUPPORTED, "it cannot interpolate %s", md_dtype_name(y->dtype));
    axis_map maps[MD_MAX_RANK];
    size_t count = 0;
    MD_TRY(map_axes(run, maps, &count));
    if (interpolates && count > 0) {
        md_tensor *wide;
        MD_TRY(md_tensor_create(run->scratch, MD_FLOAT64, tensor->rank, tensor->dims, &wide));
        md_tensor_read_doubles(tensor, 0, tensor->count, wide->data);
        tensor = wide;
    }
    /* Shrinking first keeps every step within the size of the input or the output. */
    for (int grows = 0; grows <= 1; grows++)
        for (size_t i = 0; i < count; i++)
            if ((maps[i].new_size > maps[i].size) == grows)
                MD_TRY(resize_axis(run, &maps[i], &tensor));
    if (tensor->dtype == y->dtype) {
        md_tensor_copy_elements(y, 0, tensor, 0, y->count);
    } else {
        double *values = tensor->data;
        for (size_t i = 0; md_dtype_is_integer(y->dtype) && i < y->count; i++)
            values[i] = nearbyint(values[i]);
        md_tensor_write_doubles(y, 0, y->count, values);
    }
    for (size_t i = 0; i < count; i++)
        extrapolate(run, &maps[i], y);
    return MD_OK;
}

const md_op_code md_resize_ops[] = {
    {"onnx.Resize", infer_resize, run_resize},
    {"onnx.Upsample", infer_resize, run_resize},
    {0},
};
