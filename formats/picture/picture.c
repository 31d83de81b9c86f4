#include "formats/picture/picture.h"

#include "formats/picture/decode.h"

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
                *next++ = picture->channels == 1 ? gray_of(pixel) : pixel[channel];
        }
    }
}

md_status md_picture_reserve(md_arena *arena, md_str file, size_t height, size_t width,
                             md_picture *out_picture) {
    /* Deflate packs at most 1,032 bytes into one, and a pixel takes at least a bit. */
    enum { MOST_PIXELS_PER_BYTE = 1032 * 8 };
    if (!height || !width)
        return md_error(MD_ERR_INVALID, "the picture has no pixels");
    if (height * width > MD_MOST_PIXELS)
        return md_error(MD_ERR_LIMIT,
                        "the picture has %zu by %zu pixels, and the limit is %d in all", width,
                        height, MD_MOST_PIXELS);
    if (height * width > file.size * MOST_PIXELS_PER_BYTE)
        return md_error(MD_ERR_INVALID, "the picture is too short for its %zu by %zu pixels", width,
                        height);
    *out_picture = (md_picture){height, width, MD_RGBA_CHANNELS};
    MD_NEW(arena, out_picture->pixels, height * width * MD_RGBA_CHANNELS);
    return MD_OK;
}

static md_status read_upright(md_arena *arena, md_arena *scratch, md_str bytes,
                              md_picture *picture) {
    md_picture stored;
    MD_TRY(is_jpeg(bytes) ? md_jpeg_decode(scratch, bytes, &stored)
                          : md_png_decode(scratch, bytes, &stored));
    size_t orientation = is_jpeg(bytes) ? orientation_of(bytes) : 1;
    MD_NEW(arena, picture->pixels, stored.height * stored.width * picture->channels);
    copy_upright(&stored, orientation <= 8 ? orientation : 1, picture);
    return MD_OK;
}

md_status md_picture_read(md_arena *arena, md_str bytes, size_t channels, md_picture *out_picture) {
    md_arena scratch;
    *out_picture = (md_picture){.channels = channels};
    md_arena_init(&scratch, arena->allocator);
    md_status status = read_upright(arena, &scratch, bytes, out_picture);
    md_arena_deinit(&scratch);
    return status;
}
