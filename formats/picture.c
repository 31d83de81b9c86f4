#include "formats/picture.h"

#include <limits.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_FAILURE_USERMSG
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

static bool is_jpeg(md_str bytes) {
    return md_str_starts_with(bytes, "\xFF\xD8\xFF");
}

bool md_picture_recognises(md_str bytes) {
    return is_jpeg(bytes) || md_str_starts_with(bytes, "\x89PNG\r\n\x1A\n");
}

/* 0 where the bytes end too soon. */
static size_t number_at(md_str bytes, size_t offset, size_t size, bool is_big_endian) {
    md_str digits = md_str_slice(bytes, offset, offset + size);
    size_t number = 0;
    for (size_t i = 0; digits.size == size && i < size; i++)
        number = number << 8 | (uint8_t)digits.data[is_big_endian ? i : size - 1 - i];
    return number;
}

/* From the first directory of a TIFF header. */
static size_t orientation_in(md_str tiff) {
    enum { ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112 };
    bool is_big = md_str_starts_with(tiff, "MM");
    size_t directory = number_at(tiff, 4, 4, is_big);
    for (size_t i = 0; i < number_at(tiff, directory, 2, is_big); i++) {
        size_t entry = directory + 2 + ENTRY_BYTES * i;
        if (number_at(tiff, entry, 2, is_big) == ORIENTATION_TAG)
            return number_at(tiff, entry + 8, 2, is_big);
    }
    return 1;
}

static size_t orientation_of(md_str jpeg) {
    enum { EXIF_MARKER = 0xFFE1, SCAN_MARKER = 0xFFDA };
    for (size_t at = 2; at < jpeg.size && (uint8_t)jpeg.data[at] == 0xFF;) {
        size_t marker = number_at(jpeg, at, 2, true);
        size_t end = at + 2 + number_at(jpeg, at + 2, 2, true);
        md_str segment = md_str_slice(jpeg, at + 4, end);
        if (marker == EXIF_MARKER && md_str_starts_with(segment, "Exif"))
            return orientation_in(md_str_slice(segment, 6, segment.size));
        at = marker == SCAN_MARKER ? jpeg.size : end;
    }
    return 1;
}

/* In the fixed point that OpenCV uses. */
static uint8_t gray_of(const uint8_t *rgb) {
    return (uint8_t)((rgb[0] * 9798 + rgb[1] * 19235 + rgb[2] * 3735 + (1 << 14)) >> 15);
}

/* Exif's orientations 2 to 8 mirror the stored picture, and from 5 on they swap its axes too. */
static void copy_upright(const md_picture *stored, size_t orientation, md_picture *picture) {
    bool swaps = orientation >= 5;
    bool mirrors_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    bool mirrors_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    picture->height = swaps ? stored->width : stored->height;
    picture->width = swaps ? stored->height : stored->width;
    uint8_t *next = picture->pixels;
    for (size_t row = 0; row < picture->height; row++) {
        for (size_t column = 0; column < picture->width; column++) {
            size_t y = swaps ? column : row;
            size_t x = swaps ? row : column;
            y = mirrors_y ? stored->height - 1 - y : y;
            x = mirrors_x ? stored->width - 1 - x : x;
            const uint8_t *pixel = stored->pixels + (y * stored->width + x) * stored->channels;
            for (size_t channel = 0; channel < picture->channels; channel++)
                *next++ = picture->channels < stored->channels ? gray_of(pixel) : pixel[channel];
        }
    }
}

static md_status refuse_damaged(void) {
    const char *reason = stbi_failure_reason();
    return md_error(MD_ERR_INVALID, "the picture cannot be decoded: %s",
                    reason && *reason ? reason : "it is damaged");
}

/* The decoder would fill what a cut JPEG lacks with gray. */
static bool is_cut_jpeg(md_str bytes) {
    size_t scan = 0;
    size_t end = 0;
    for (size_t at = 0; at + 1 < bytes.size; at++) {
        if ((uint8_t)bytes.data[at] != 0xFF)
            continue;
        scan = (uint8_t)bytes.data[at + 1] == 0xDA ? at : scan;
        end = (uint8_t)bytes.data[at + 1] == 0xD9 ? at : end;
    }
    return end <= scan;
}

md_status md_picture_read(md_arena *arena, md_str bytes, size_t channels, md_picture *out_picture) {
    const stbi_uc *data = (const stbi_uc *)bytes.data;
    int width, height, own_channels;
    if (bytes.size > INT_MAX)
        return md_error(MD_ERR_LIMIT, "the picture's file is above 2 GiB");
    if (!stbi_info_from_memory(data, (int)bytes.size, &width, &height, &own_channels))
        return refuse_damaged();
    if ((int64_t)width * height > MD_MOST_PIXELS)
        return md_error(MD_ERR_LIMIT, "the picture has %d by %d pixels, and the limit is %d in all",
                        width, height, MD_MOST_PIXELS);
    if (is_jpeg(bytes) && is_cut_jpeg(bytes))
        return md_error(MD_ERR_INVALID, "the picture is cut short");
    int decoded_channels = channels == 1 && own_channels > 2 ? 3 : (int)channels;
    uint8_t *decoded = stbi_load_from_memory(data, (int)bytes.size, &width, &height, &own_channels,
                                             decoded_channels);
    if (!decoded)
        return refuse_damaged();
    md_picture stored = {(size_t)height, (size_t)width, (size_t)decoded_channels, decoded};
    size_t orientation = is_jpeg(bytes) ? orientation_of(bytes) : 1;
    *out_picture = (md_picture){.channels = channels};
    out_picture->pixels = md_arena_array(arena, stored.height * stored.width, channels);
    if (out_picture->pixels)
        copy_upright(&stored, orientation <= 8 ? orientation : 1, out_picture);
    stbi_image_free(decoded);
    return out_picture->pixels ? MD_OK : md_out_of_memory();
}

static void write_part(void *output, void *bytes, int size) {
    md_output_write(output, (md_str){bytes, (size_t)size});
}

md_status md_picture_write_png(const md_picture *picture, md_output *output) {
    if (picture->height * picture->width > MD_MOST_PIXELS)
        return md_error(MD_ERR_LIMIT, "a picture may have at most %d pixels", MD_MOST_PIXELS);
    int width = (int)picture->width;
    int channels = (int)picture->channels;
    bool is_written = stbi_write_png_to_func(write_part, output, width, (int)picture->height,
                                             channels, picture->pixels, width * channels);
    return is_written ? MD_OK : md_out_of_memory();
}
