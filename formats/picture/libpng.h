/* The functions of libpng that we use. */
#ifndef MD_FORMATS_PICTURE_LIBPNG_H
#define MD_FORMATS_PICTURE_LIBPNG_H

#include "base/status.h"

#include <png.h>

typedef struct md_libpng {
    __typeof__(png_create_read_struct) *create_read_struct;
    __typeof__(png_create_write_struct) *create_write_struct;
    __typeof__(png_create_info_struct) *create_info_struct;
    __typeof__(png_destroy_read_struct) *destroy_read_struct;
    __typeof__(png_destroy_write_struct) *destroy_write_struct;
    __typeof__(png_set_user_limits) *set_user_limits;
    __typeof__(png_set_keep_unknown_chunks) *set_keep_unknown_chunks;
    __typeof__(png_set_crc_action) *set_crc_action;
    __typeof__(png_set_read_fn) *set_read_fn;
    __typeof__(png_read_info) *read_info;
    __typeof__(png_get_image_height) *get_image_height;
    __typeof__(png_get_image_width) *get_image_width;
    __typeof__(png_set_expand) *set_expand;
    __typeof__(png_set_strip_16) *set_strip_16;
    __typeof__(png_set_gray_to_rgb) *set_gray_to_rgb;
    __typeof__(png_set_add_alpha) *set_add_alpha;
    __typeof__(png_set_interlace_handling) *set_interlace_handling;
    __typeof__(png_read_update_info) *read_update_info;
    __typeof__(png_read_row) *read_row;
    __typeof__(png_read_end) *read_end;
    __typeof__(png_set_write_fn) *set_write_fn;
    __typeof__(png_set_IHDR) *set_IHDR;
    __typeof__(png_write_info) *write_info;
    __typeof__(png_write_row) *write_row;
    __typeof__(png_write_end) *write_end;
} md_libpng;

MD_MUST_USE md_status md_libpng_load(md_libpng *out_library);

#endif
