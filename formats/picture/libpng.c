#include "formats/picture/libpng.h"

#include "base/library.h"

#define FUNCTION(name) "png_" #name, offsetof(md_libpng, name)

static const md_symbol functions[] = {
    {FUNCTION(create_read_struct)},
    {FUNCTION(create_write_struct)},
    {FUNCTION(create_info_struct)},
    {FUNCTION(destroy_read_struct)},
    {FUNCTION(destroy_write_struct)},
    {FUNCTION(set_user_limits)},
    {FUNCTION(set_keep_unknown_chunks)},
    {FUNCTION(set_crc_action)},
    {FUNCTION(set_read_fn)},
    {FUNCTION(read_info)},
    {FUNCTION(get_image_height)},
    {FUNCTION(get_image_width)},
    {FUNCTION(set_expand)},
    {FUNCTION(set_strip_16)},
    {FUNCTION(set_gray_to_rgb)},
    {FUNCTION(set_add_alpha)},
    {FUNCTION(set_interlace_handling)},
    {FUNCTION(read_update_info)},
    {FUNCTION(read_row)},
    {FUNCTION(read_end)},
    {FUNCTION(set_write_fn)},
    {FUNCTION(set_IHDR)},
    {FUNCTION(write_info)},
    {FUNCTION(write_row)},
    {FUNCTION(write_end)},
    {0},
};

md_status md_libpng_load(md_libpng *out_library) {
    MD_TRY_IN(md_library_load_carried("libpng16.so.16", functions, out_library),
              "a PNG needs libpng");
    return MD_OK;
}
