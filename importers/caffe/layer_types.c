#include "importers/caffe/layer_types.h"

#include "formats/caffe/caffe.pb-c.h"

typedef struct md_caffe_blob_shape blob_shape;

static const blob_shape any_shape = {MD_CAFFE_ANY};

static int64_t number(const md_attrs *attrs, const char *name) {
    return md_attr_int(md_attrs_find(attrs, name), 0);
}

static md_caffe_needs with_bias(const md_attrs *attrs, blob_shape weights) {
    blob_shape bias = {1, {number(attrs, "num_output")}};
    return (md_caffe_needs){number(attrs, "bias_term") ? 2 : 1, {weights, bias}};
}

/* One kernel_size serves for any number of axes. */
static blob_shape filters(const md_attrs *attrs, int64_t first, int64_t second) {
    const md_attr *sizes = md_attrs_find(attrs, "kernel_size");
    size_t count = md_attr_count(sizes, MD_ATTR_INT);
    if (count == 0)
        return (blob_shape){4,
                            {first, second, number(attrs, "kernel_h"), number(attrs, "kernel_w")}};
    blob_shape shape = {4, {first, second}, count == 1};
    if (count > MD_CAFFE_MAX_BLOB_RANK - 2)
        return any_shape;
    if (count > 1)
        shape.rank = (int)count + 2;
    for (size_t i = 2; i < MD_CAFFE_MAX_BLOB_RANK; i++)
        shape.dims[i] = sizes->ints[i - 2 < count ? i - 2 : 0];
    return shape;
}

static md_caffe_needs convolution_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)bottom_count;
    return with_bias(attrs, filters(attrs, number(attrs, "num_output"), MD_CAFFE_ANY));
}

static md_caffe_needs deconvolution_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)bottom_count;
    int64_t groups = number(attrs, "group");
    int64_t per_group = groups > 0 ? number(attrs, "num_output") / groups : 0;
    return with_bias(attrs, filters(attrs, MD_CAFFE_ANY, per_group));
}

static md_caffe_needs inner_product_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)bottom_count;
    blob_shape weights = {2, {MD_CAFFE_ANY, MD_CAFFE_ANY}};
    weights.dims[number(attrs, "transpose")] = number(attrs, "num_output");
    return with_bias(attrs, weights);
}

static md_caffe_needs embed_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)bottom_count;
    return with_bias(attrs,
                     (blob_shape){2, {number(attrs, "input_dim"), number(attrs, "num_output")}});
}

static md_caffe_needs batch_norm_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)attrs;
    (void)bottom_count;
    return (md_caffe_needs){3, {{1, {MD_CAFFE_ANY}}, {1, {MD_CAFFE_ANY}}, {1, {1}}}};
}

/* A second bottom takes the place of the first blob. */
static md_caffe_needs bias_needs(const md_attrs *attrs, size_t bottom_count) {
    blob_shape shape = number(attrs, "num_axes") == 1 ? (blob_shape){1, {MD_CAFFE_ANY}} : any_shape;
    if (bottom_count > 1)
        return (md_caffe_needs){0, {any_shape}};
    return (md_caffe_needs){1, {shape, shape}};
}

static md_caffe_needs scale_needs(const md_attrs *attrs, size_t bottom_count) {
    md_caffe_needs needs = bias_needs(attrs, bottom_count);
    needs.count += number(attrs, "bias_term") != 0;
    return needs;
}

static md_caffe_needs slope_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)bottom_count;
    return (md_caffe_needs){1, {{1, {number(attrs, "channel_shared") ? 1 : MD_CAFFE_ANY}}}};
}

static md_caffe_needs parameter_needs(const md_attrs *attrs, size_t bottom_count) {
    (void)attrs;
    (void)bottom_count;
    return (md_caffe_needs){1, {any_shape}};
}

static md_caffe_needs lstm_needs(const md_attrs *attrs, size_t bottom_count) {
    int64_t cells = number(attrs, "num_output");
    blob_shape input = {2, {4 * cells, MD_CAFFE_ANY}}, bias = {1, {4 * cells}};
    blob_shape hidden = {2, {4 * cells, cells}};
    /* A static input is a third bottom, before the two states if those are exposed. */
    if (bottom_count == (number(attrs, "expose_hidden") ? 5 : 3))
        return (md_caffe_needs){4, {input, bias, input, hidden}};
    return (md_caffe_needs){3, {input, bias, hidden}};
}

static const md_caffe_type types[] = {
    {"AbsVal", "ABSVAL"},
    {"Accuracy", "ACCURACY"},
    {"AnnotatedData", NULL, .is_input = true},
    {"ArgMax", "ARGMAX", "argmax_param", &md__caffe__arg_max__descriptor},
    {"Axpy"},
    {"BatchNorm", NULL, "batch_norm_param", &md__caffe__batch_norm__descriptor, batch_norm_needs},
    {"Bias", NULL, "bias_param", &md__caffe__bias__descriptor, bias_needs},
    {"BNLL", "BNLL"},
    {"Clip", NULL, "clip_param", &md__caffe__clip__descriptor},
    {"Concat", "CONCAT", "concat_param", &md__caffe__concat__descriptor},
    {"Convolution", "CONVOLUTION", "convolution_param", &md__caffe__convolution__descriptor,
     convolution_needs},
    {"ConvolutionDepthwise", NULL, "convolution_param", &md__caffe__convolution__descriptor,
     convolution_needs},
    {"Crop", NULL, "crop_param", &md__caffe__crop__descriptor},
    {"Data", "DATA", .is_input = true},
    {"Deconvolution", "DECONVOLUTION", "convolution_param", &md__caffe__convolution__descriptor,
     deconvolution_needs},
    {"DepthwiseConvolution", NULL, "convolution_param", &md__caffe__convolution__descriptor,
     convolution_needs},
    {"DetectionOutput", NULL, "detection_output_param", &md__caffe__detection_output__descriptor},
    {"Dropout", "DROPOUT", "dropout_param", &md__caffe__dropout__descriptor},
    {"Eltwise", "ELTWISE", "eltwise_param", &md__caffe__eltwise__descriptor},
    {"ELU", NULL, "elu_param", &md__caffe__elu__descriptor},
    {"Embed", NULL, "embed_param", &md__caffe__embed__descriptor, embed_needs},
    {"Exp", "EXP", "exp_param", &md__caffe__exponent__descriptor},
    {"Flatten", "FLATTEN", "flatten_param", &md__caffe__flatten__descriptor},
    {"HDF5Data", "HDF5_DATA", .is_input = true},
    {"ImageData", "IMAGE_DATA", .is_input = true},
    {"InnerProduct", "INNER_PRODUCT", "inner_product_param", &md__caffe__inner_product__descriptor,
     inner_product_needs},
    {"Input", NULL, "input_param", &md__caffe__input__descriptor, .is_input = true},
    {"Interp", NULL, "interp_param", &md__caffe__interp__descriptor},
    {"Log", NULL, "log_param", &md__caffe__exponent__descriptor},
    {"LRN", "LRN", "lrn_param", &md__caffe__lrn__descriptor},
    {"LSTM", NULL, "recurrent_param", &md__caffe__recurrent__descriptor, lstm_needs},
    {"MemoryData", "MEMORY_DATA", "memory_data_param", &md__caffe__memory_data__descriptor,
     .is_input = true},
    {"MVN", "MVN", "mvn_param", &md__caffe__mvn__descriptor},
    {"Normalize", NULL, "norm_param", &md__caffe__normalize__descriptor, slope_needs},
    {"Parameter", NULL, "parameter_param", &md__caffe__parameter__descriptor, parameter_needs},
    {"Permute", NULL, "permute_param", &md__caffe__permute__descriptor},
    {"Pooling", "POOLING", "pooling_param", &md__caffe__pooling__descriptor},
    {"Power", "POWER", "power_param", &md__caffe__power__descriptor},
    {"PReLU", NULL, "prelu_param", &md__caffe__prelu__descriptor, slope_needs},
    {"PriorBox", NULL, "prior_box_param", &md__caffe__prior_box__descriptor},
    {"Reduction", NULL, "reduction_param", &md__caffe__reduction__descriptor},
    {"ReLU", "RELU", "relu_param", &md__caffe__relu__descriptor},
    {"ReLU6", NULL, "relu6_param", &md__caffe__relu__descriptor},
    {"Reshape", NULL, "reshape_param", &md__caffe__reshape__descriptor},
    {"ROIPooling", NULL, "roi_pooling_param", &md__caffe__roi_pooling__descriptor},
    {"Scale", NULL, "scale_param", &md__caffe__scale__descriptor, scale_needs},
    {"ShuffleChannel", NULL, "shuffle_channel_param", &md__caffe__shuffle_channel__descriptor},
    {"Sigmoid", "SIGMOID", "sigmoid_param", &md__caffe__no_parameters__descriptor},
    {"Silence", "SILENCE"},
    {"Slice", "SLICE", "slice_param", &md__caffe__slice__descriptor},
    {"Softmax", "SOFTMAX", "softmax_param", &md__caffe__softmax__descriptor},
    {"SoftmaxWithLoss", "SOFTMAX_LOSS"},
    {"Split", "SPLIT"},
    {"SPP", NULL, "spp_param", &md__caffe__spp__descriptor},
    {"Swish", NULL, "swish_param", &md__caffe__swish__descriptor},
    {"TanH", "TANH", "tanh_param", &md__caffe__no_parameters__descriptor},
    {"Threshold", "THRESHOLD", "threshold_param", &md__caffe__threshold__descriptor},
    {"Tile", NULL, "tile_param", &md__caffe__tile__descriptor},
    {"WindowData", "WINDOW_DATA", .is_input = true},
};

const md_caffe_type *md_caffe_type_find(md_str name, bool is_old) {
    for (size_t i = 0; name.size > 0 && i < MD_COUNT_OF(types); i++)
        if (md_str_is(name, is_old ? types[i].old_name : types[i].name))
            return &types[i];
    return NULL;
}

bool md_caffe_field_has_type(md_str field) {
    for (size_t i = 0; i < MD_COUNT_OF(types); i++)
        if (md_str_is(field, types[i].field))
            return true;
    return false;
}
