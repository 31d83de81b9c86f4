/* JPEG, through libjpeg-turbo. */
#include "formats/picture/decode.h"

#include "base/library.h"

#include <turbojpeg.h>

typedef struct turbojpeg {
    __typeof__(tjInitDecompress) *tjInitDecompress;
    __typeof__(tjDecompressHeader3) *tjDecompressHeader3;
    __typeof__(tjDecompress2) *tjDecompress2;
    __typeof__(tjGetErrorStr2) *tjGetErrorStr2;
    __typeof__(tjDestroy) *tjDestroy;
} turbojpeg;

static const md_symbol functions[] = {
    MD_SYMBOL(turbojpeg, tjInitDecompress), MD_SYMBOL(turbojpeg, tjDecompressHeader3),
    MD_SYMBOL(turbojpeg, tjDecompress2),    MD_SYMBOL(turbojpeg, tjGetErrorStr2),
    MD_SYMBOL(turbojpeg, tjDestroy),        {0},
};

static md_status refuse(const turbojpeg *library, tjhandle decoder) {
    return md_error(MD_ERR_INVALID, "the picture cannot be decoded: %s",
                    library->tjGetErrorStr2(decoder));
}

/* The inks are stored inverted, as Adobe's programs write them. The arithmetic is OpenCV's. */
static void inks_to_rgba(md_picture *picture) {
    for (size_t i = 0; i < picture->height * picture->width; i++) {
        uint8_t *pixel = picture->pixels + i * MD_RGBA_CHANNELS;
        int black = pixel[3];
        for (size_t channel = 0; channel < 3; channel++)
            pixel[channel] = (uint8_t)(black - ((UINT8_MAX - pixel[channel]) * black >> 8));
        pixel[3] = UINT8_MAX;
    }
}

static md_status decode(const turbojpeg *library, tjhandle decoder, md_arena *arena, md_str file,
                        md_picture *out_picture) {
    /* After a mere warning, the library would make up what is missing or damaged. */
    const int flags = TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS | TJFLAG_ACCURATEDCT;
    const unsigned char *bytes = (const unsigned char *)file.data;
    int width = 0, height = 0, sampling, space = TJCS_RGB;
    if (library->tjDecompressHeader3(decoder, bytes, file.size, &width, &height, &sampling, &space))
        return refuse(library, decoder);
    MD_TRY(md_picture_reserve(arena, file, (size_t)height, (size_t)width, out_picture));
    bool has_inks = space == TJCS_CMYK || space == TJCS_YCCK;
    if (library->tjDecompress2(decoder, bytes, file.size, out_picture->pixels, width, 0, height,
                               has_inks ? TJPF_CMYK : TJPF_RGBA, flags))
        return refuse(library, decoder);
    if (has_inks)
        inks_to_rgba(out_picture);
    return MD_OK;
}

md_status md_jpeg_decode(md_arena *arena, md_str file, md_picture *out_picture) {
    turbojpeg library;
    MD_TRY_IN(md_library_load_carried("libturbojpeg.so.0", functions, &library),
              "reading a JPEG needs libjpeg-turbo");
    tjhandle decoder = library.tjInitDecompress();
    MD_NEED(decoder);
    md_status status = decode(&library, decoder, arena, file, out_picture);
    library.tjDestroy(decoder);
    return status;
}
