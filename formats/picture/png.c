/* PNG, through libpng, which reports an error by a jump. */
#include "formats/picture/decode.h"
#include "formats/picture/libpng.h"

#include <setjmp.h>

typedef struct codec {
    md_libpng library;
    png_structp png;
    png_infop info;
    jmp_buf on_error;
    md_status error;
    md_str unread;     /* When decoding. */
    md_output *output; /* When encoding. */
} codec;

/* A callback could ask libpng for its context only through the table that the context holds. */
static _Thread_local codec *current;

static void fail(png_structp png, const char *reason) {
    current->error = md_error(MD_ERR_INVALID, "the picture cannot be %s: %s",
                              current->output ? "encoded" : "decoded", reason);
    longjmp(current->on_error, 1);
}

/* libpng warns only of what leaves the pixels as they are. */
static void ignore(png_structp png, const char *reason) {
}

static void read_part(png_structp png, png_bytep bytes, size_t size) {
    if (size > current->unread.size)
        fail(png, "it is cut short");
    memcpy(bytes, current->unread.data, size);
    current->unread = md_str_slice(current->unread, size, current->unread.size);
}

static void write_part(png_structp png, png_bytep bytes, size_t size) {
    md_output_write(current->output, (md_str){(const char *)bytes, size});
}

static void flush_nothing(png_structp png) {
}

static md_status decode(codec *self, md_arena *arena, md_str file, md_picture *out_picture) {
    const md_libpng *library = &self->library;
    library->set_read_fn(self->png, self, read_part);
    library->set_user_limits(self->png, MD_MOST_PIXELS, MD_MOST_PIXELS);
    library->set_crc_action(self->png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    /* Of the optional chunks, this keeps transparency alone. */
    library->set_keep_unknown_chunks(self->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    library->read_info(self->png, self->info);
    size_t height = library->get_image_height(self->png, self->info);
    size_t width = library->get_image_width(self->png, self->info);
    MD_TRY(md_picture_reserve(arena, file, height, width, out_picture));

    library->set_expand(self->png);
    library->set_strip_16(self->png);
    library->set_gray_to_rgb(self->png);
    library->set_add_alpha(self->png, UINT8_MAX, PNG_FILLER_AFTER);
    int passes = library->set_interlace_handling(self->png);
    library->read_update_info(self->png, self->info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            library->read_row(self->png, out_picture->pixels + y * width * MD_RGBA_CHANNELS, NULL);
    library->read_end(self->png, NULL);
    return MD_OK;
}

static md_status try_decoding(codec *self, md_arena *arena, md_str file, md_picture *out_picture) {
    if (setjmp(self->on_error))
        return self->error;
    self->png = self->library.create_read_struct(PNG_LIBPNG_VER_STRING, self, fail, ignore);
    MD_NEED(self->info = self->library.create_info_struct(self->png));
    return decode(self, arena, file, out_picture);
}

md_status md_png_decode(md_arena *arena, md_str file, md_picture *out_picture) {
    codec self = {.unread = file};
    MD_TRY(md_libpng_load(&self.library));
    current = &self;
    md_status status = try_decoding(&self, arena, file, out_picture);
    self.library.destroy_read_struct(&self.png, &self.info, NULL);
    current = NULL;
    return status;
}

static void encode(codec *self, const md_picture *picture) {
    static const int colours[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGBA};
    const md_libpng *library = &self->library;
    library->set_write_fn(self->png, self, write_part, flush_nothing);
    library->set_user_limits(self->png, MD_MOST_PIXELS, MD_MOST_PIXELS);
    library->set_IHDR(self->png, self->info, (png_uint_32)picture->width,
                      (png_uint_32)picture->height, 8, colours[picture->channels],
                      PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    library->write_info(self->png, self->info);
    for (size_t y = 0; y < picture->height; y++)
        library->write_row(self->png, picture->pixels + y * picture->width * picture->channels);
    library->write_end(self->png, NULL);
}

static md_status try_encoding(codec *self, const md_picture *picture) {
    if (setjmp(self->on_error))
        return self->error;
    self->png = self->library.create_write_struct(PNG_LIBPNG_VER_STRING, self, fail, ignore);
    MD_NEED(self->info = self->library.create_info_struct(self->png));
    encode(self, picture);
    return MD_OK;
}

md_status md_picture_write_png(const md_picture *picture, md_output *output) {
    codec self = {.output = output};
    if (picture->height * picture->width > MD_MOST_PIXELS)
        return md_error(MD_ERR_LIMIT, "a picture may have at most %d pixels", MD_MOST_PIXELS);
    MD_TRY(md_libpng_load(&self.library));
    current = &self;
    md_status status = try_encoding(&self, picture);
    self.library.destroy_write_struct(&self.png, &self.info);
    current = NULL;
    return status;
}
