#include "pipeline/migrate/libarchive.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#define FUNCTION(name) "archive_" #name, offsetof(md_libarchive, name)

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
    {FUNCTION(read_new)},
    {FUNCTION(read_free)},
    {FUNCTION(read_support_filter_by_code)},
    {FUNCTION(read_support_format_by_code)},
    {FUNCTION(read_open_filename)},
    {FUNCTION(read_next_header)},
    {FUNCTION(read_data)},
    {FUNCTION(filter_count)},
    {FUNCTION(format)},
    {FUNCTION(error_string)},
    {FUNCTION(entry_pathname)},
    {FUNCTION(entry_symlink)},
    {FUNCTION(entry_hardlink)},
    {FUNCTION(entry_filetype)},
    {FUNCTION(entry_size)},
    {"archive_errno", offsetof(md_libarchive, error_number)},
    {"gzopen", offsetof(md_libarchive, gzopen)},
    {"gzread", offsetof(md_libarchive, gzread)},
    {"gzdirect", offsetof(md_libarchive, gzdirect)},
    {"gzerror", offsetof(md_libarchive, gzerror)},
    {"gzclose", offsetof(md_libarchive, gzclose)},
};

md_status md_libarchive_load(md_libarchive *out_library) {
    /* The Python package carries its own, behind a library beside the program. */
    void *handle = dlopen("$ORIGIN/libmetadef_archive.so", RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        handle = dlopen("libarchive.so.13", RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; i < MD_COUNT_OF(functions); i++) {
        void *function = handle ? dlsym(handle, functions[i].name) : NULL;
        if (!function)
            return md_error(MD_ERR_NOT_FOUND, "reading archives needs libarchive: %s", dlerror());
        memcpy((char *)out_library + functions[i].offset, &function, sizeof function);
    }
    out_library->is_loaded = true;
    return MD_OK;
}
