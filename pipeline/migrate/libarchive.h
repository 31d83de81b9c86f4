/* libarchive, loaded on first use: with all that it links, it would slow every start. */
#ifndef MD_PIPELINE_MIGRATE_LIBARCHIVE_H
#define MD_PIPELINE_MIGRATE_LIBARCHIVE_H

#include "base/status.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

/* Each is the library's function of that name, less "archive_". */
typedef struct md_libarchive {
    struct archive *(*read_new)(void);
    int (*read_free)(struct archive *);
    int (*read_support_filter_by_code)(struct archive *, int);
    int (*read_support_format_by_code)(struct archive *, int);
    int (*read_open_filename)(struct archive *, const char *, size_t);
    int (*read_next_header)(struct archive *, struct archive_entry **);
    la_ssize_t (*read_data)(struct archive *, void *, size_t);
    int (*filter_count)(struct archive *);
    int (*format)(struct archive *);
    int (*error_number)(struct archive *); /* archive_errno */
    const char *(*error_string)(struct archive *);
    const char *(*entry_pathname)(struct archive_entry *);
    const char *(*entry_symlink)(struct archive_entry *);
    const char *(*entry_hardlink)(struct archive_entry *);
    mode_t (*entry_filetype)(struct archive_entry *);
    la_int64_t (*entry_size)(struct archive_entry *);
    /* Of zlib, which it links. */
    gzFile (*gzopen)(const char *, const char *);
    int (*gzread)(gzFile, void *, unsigned);
    int (*gzdirect)(gzFile);
    const char *(*gzerror)(gzFile, int *);
    int (*gzclose)(gzFile);
    bool is_loaded;
} md_libarchive;

/* The library stays loaded. */
MD_MUST_USE md_status md_libarchive_load(md_libarchive *out_library);

#endif
