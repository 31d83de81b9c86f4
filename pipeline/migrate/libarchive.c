#include "pipeline/migrate/libarchive.h"

#include "base/library.h"

#define FUNCTION(name) "archive_" #name, offsetof(md_libarchive, name)

static const md_symbol functions[] = {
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
    MD_SYMBOL(md_libarchive, gzopen),
    MD_SYMBOL(md_libarchive, gzread),
    MD_SYMBOL(md_libarchive, gzdirect),
    MD_SYMBOL(md_libarchive, gzerror),
    MD_SYMBOL(md_libarchive, gzclose),
    {0},
};

md_status md_libarchive_load(md_libarchive *out_library) {
    MD_TRY_IN(md_library_load_carried("libarchive.so.13", functions, out_library),
              "reading archives needs libarchive");
    out_library->is_loaded = true;
    return MD_OK;
}
