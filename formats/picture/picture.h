/* PNG and JPEG files, as 8-bit pixels. */
#ifndef MD_FORMATS_PICTURE_PICTURE_H
#define MD_FORMATS_PICTURE_PICTURE_H

#include "base/output.h"

/* A file that declares more is refused unread. */
enum { MD_MOST_PIXELS = 1 << 28 };

typedef struct md_picture {
    size_t height, width;
    size_t channels; /* Gray, RGB or RGBA: 1, 3 or 4. */
    uint8_t *pixels; /* Row by row, with the channels last. */
} md_picture;

bool md_picture_recognises(md_str bytes);
/* Gives it with these channels, turned upright as its Exif data says. Gray is BT.601's. */
MD_MUST_USE md_status md_picture_read(md_arena *arena, md_str bytes, size_t channels,
                                      md_picture *out_picture);
MD_MUST_USE md_status md_picture_write_png(const md_picture *picture, md_output *output);

#endif
