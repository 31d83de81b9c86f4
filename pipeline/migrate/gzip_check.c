#include "pipeline/migrate/gzip_check.h"

#include "base/background.h"

#include <errno.h>

enum { BLOCK_BYTES = 1 << 16 };

struct md_gzip_check {
    const md_libarchive *library;
    const char *path;
    gzFile file;
    md_background *background;
    int result, system_error;
    char block[BLOCK_BYTES];
};

static void read_through(void *context, md_background *background) {
    md_gzip_check *check = context;
    const md_libarchive *library = check->library;
    while (library->gzread(check->file, check->block, BLOCK_BYTES) > 0 &&
           !library->gzdirect(check->file) && md_background_advance(background, BLOCK_BYTES))
        continue;
    check->system_error = errno;
    library->gzerror(check->file, &check->result);
}

static void close_file(void *resource) {
    const md_gzip_check *check = resource;
    check->library->gzclose(check->file);
}

md_status md_gzip_check_start(md_arena *arena, const md_libarchive *library, const char *path,
                              md_gzip_check **out_check) {
    md_gzip_check *check;
    MD_NEW(arena, check, 1);
    check->library = library;
    check->path = path;
    check->file = library->gzopen(path, "rbe");
    if (!check->file)
        return md_error_errno(errno, "cannot open '%s'", path);
    MD_TRY(md_arena_defer(arena, close_file, check));
    *out_check = check;
    return md_background_start(arena, read_through, check, &check->background);
}

md_status md_gzip_check_finish(md_gzip_check *check, bool *out_is_corrupt) {
    md_background_finish(check->background, "checking the archive", 0);
    *out_is_corrupt = check->result == Z_DATA_ERROR;
    if (check->result == Z_ERRNO)
        return md_error_errno(check->system_error, "cannot read '%s'", check->path);
    return check->result == Z_MEM_ERROR ? md_out_of_memory() : MD_OK;
}
