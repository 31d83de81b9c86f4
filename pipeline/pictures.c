#include "pipeline/pictures.h"

#include "ir/eval.h"

#include <math.h>

/* Where a picture's axes lie in a tensor. */
typedef struct framing {
    int rank;
    int channel_axis; /* -1 if there is none. */
    size_t channels;
} framing;

static bool is_channel_count(md_dim size) {
    return md_dim_is(size, 1) || md_dim_is(size, 3) || md_dim_is(size, 4);
}

/* [H, W], [C, H, W] or [H, W, C], the last two perhaps after a batch. */
static bool find_framing(const md_type *type, framing *out_framing) {
    int rank = type->rank == MD_RANK_UNKNOWN ? 4 : type->rank;
    *out_framing = (framing){rank, rank - 3, rank == 2 ? 1 : 3};
    if (type->rank < 3 || type->rank > 4)
        return rank == 2 || rank == 4;
    if (!is_channel_count(type->dims[rank - 3]) && is_channel_count(type->dims[rank - 1]))
        out_framing->channel_axis = rank - 1;
    md_dim channels = type->dims[out_framing->channel_axis];
    if (is_channel_count(channels))
        out_framing->channels = (size_t)channels.value;
    return is_channel_count(channels) || !md_dim_is_constant(channels);
}

static bool wants_blue_first(const md_value *input) {
    for (const md_use *use = input->uses; use; use = use->next)
        if (md_node_is(use->node, "io.Imread"))
            return md_str_is(md_attr_string(md_attrs_find(&use->node->attrs, "color_mode")), "bgr");
    return false;
}

static size_t place_of(framing framing, const md_picture *picture, size_t pixel, size_t channel) {
    bool has_channels_last = framing.channel_axis == framing.rank - 1;
    return has_channels_last ? pixel * picture->channels + channel
                             : channel * picture->height * picture->width + pixel;
}

md_status md_tensor_of_picture(md_arena *arena, md_str bytes, const md_value *input,
                               const md_type *type, const md_tensor **out_tensor) {
    framing framing;
    md_dtype dtype = type->dtype ? type->dtype : MD_FLOAT32;
    if (!find_framing(type, &framing) || md_dtype_is_complex(dtype) || dtype == MD_STRING ||
        md_dtype_highest(dtype) < UINT8_MAX) {
        md_str described;
        MD_TRY(md_type_describe(arena, type, &described));
        return md_error(MD_ERR_INVALID, "a picture does not fit %s", described.data);
    }
    md_picture picture;
    MD_TRY(md_picture_read(arena, bytes, framing.channels, &picture));
    int64_t dims[] = {1, 1, 1, 1};
    int height_axis = framing.rank - (framing.channel_axis == framing.rank - 1 ? 3 : 2);
    dims[height_axis] = (int64_t)picture.height;
    dims[height_axis + 1] = (int64_t)picture.width;
    if (framing.channel_axis >= 0)
        dims[framing.channel_axis] = (int64_t)picture.channels;
    md_tensor *tensor;
    MD_TRY(md_tensor_create(arena, dtype, framing.rank, dims, &tensor));
    bool is_reversed = picture.channels == 3 && wants_blue_first(input);
    for (size_t channel = 0; channel < picture.channels; channel++) {
        const uint8_t *source = picture.pixels + (is_reversed ? 2 - channel : channel);
        for (size_t pixel = 0; pixel < picture.height * picture.width; pixel++) {
            size_t place = place_of(framing, &picture, pixel, channel);
            if (dtype == MD_FLOAT32)
                ((float *)tensor->data)[place] = source[pixel * picture.channels];
            else
                md_tensor_set_float(tensor, place, source[pixel * picture.channels]);
        }
    }
    *out_tensor = tensor;
    return MD_OK;
}

static double scale_for(const md_tensor *tensor) {
    /* Rounding may carry a normalised value just past its bound. */
    const double margin = 1e-3;
    for (size_t i = 0; i < tensor->count; i++) {
        double value = md_tensor_float(tensor, i);
        if (value < -margin || value > 1 + margin)
            return 1;
    }
    return md_dtype_is_integer(tensor->dtype) ? 1 : UINT8_MAX;
}

md_status md_picture_of_tensor(md_arena *arena, const md_tensor *tensor, md_picture *out_picture) {
    const md_type *type;
    framing framing;
    MD_TRY(md_type_of_tensor(arena, tensor, &type));
    if (!find_framing(type, &framing) || (tensor->rank == 4 && tensor->dims[0] != 1) ||
        tensor->count == 0 || md_dtype_is_complex(tensor->dtype) || tensor->dtype == MD_STRING) {
        md_str described;
        MD_TRY(md_type_describe(arena, type, &described));
        return md_error(MD_ERR_INVALID, "%s is not one picture of 1, 3 or 4 channels",
                        described.data);
    }
    int height_axis = framing.rank - (framing.channel_axis == framing.rank - 1 ? 3 : 2);
    md_picture picture = {(size_t)tensor->dims[height_axis], (size_t)tensor->dims[height_axis + 1],
                          framing.channels};
    MD_NEW(arena, picture.pixels, tensor->count);
    double scale = scale_for(tensor);
    for (size_t i = 0; i < tensor->count; i++) {
        size_t place = place_of(framing, &picture, i / picture.channels, i % picture.channels);
        double value = md_tensor_float(tensor, place) * scale;
        picture.pixels[i] = value > 0 ? (uint8_t)nearbyint(fmin(value, UINT8_MAX)) : 0;
    }
    *out_picture = picture;
    return MD_OK;
}
