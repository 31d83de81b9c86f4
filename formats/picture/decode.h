/* The decoders, whose libraries are loaded on first use so that they slow no other command. */
#ifndef MD_FORMATS_PICTURE_DECODE_H
#define MD_FORMATS_PICTURE_DECODE_H

#include "formats/picture/picture.h"

enum { MD_RGBA_CHANNELS = 4 };

/* Makes room for the pixels that `file` declares, if it could hold that many. */
MD_MUST_USE md_status md_picture_reserve(md_arena *arena, md_str file, size_t height, size_t width,
                                         md_picture *out_picture);

/* Each gives RGBA, as it is stored. */
MD_MUST_USE md_status md_png_decode(md_arena *arena, md_str file, md_picture *out_picture);
MD_MUST_USE md_status md_jpeg_decode(md_arena *arena, md_str file, md_picture *out_picture);

#endif
