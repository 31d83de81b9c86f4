/* Reading files and folders. Every error names the path. */
#ifndef MD_BASE_FILE_H
#define MD_BASE_FILE_H

#include "base/str.h"

typedef enum md_file_kind {
    MD_FILE_ABSENT,
    MD_FILE_REGULAR,
    MD_FILE_FOLDER,
    MD_FILE_OTHER,
} md_file_kind;

md_file_kind md_file_kind_of(const char *path); /* Follows links. */
bool md_file_is_link(const char *path);
/* Whether both paths exist and lead to one file. */
bool md_file_is_same(const char *path, const char *other_path);
/* The absolute path with every link resolved, NUL-terminated. */
MD_MUST_USE md_status md_file_real_path(md_arena *arena, const char *path, md_str *out_path);

/* Maps a regular file, read-only, until `arena` ends. A pipe or device is refused unread. */
MD_MUST_USE md_status md_file_map(md_arena *arena, const char *path, md_str *out_bytes);
/* A mapping follows its file, so a result stands only if no file of `arena` was written to. */
MD_MUST_USE md_status md_file_require_unchanged(const md_arena *arena);
/* Lets the pages of `bytes` leave memory until they are next read, if they lie in a file that
 * `arena` maps. Any other bytes are left alone. */
void md_file_release_pages(const md_arena *arena, md_str bytes);

/* Waits for an advisory lock on the file at `path`, and holds it until `arena` ends. Whoever holds
 * it may rename another file into that place. A file system without locks is no failure. */
MD_MUST_USE md_status md_file_lock(md_arena *arena, const char *path);

/* Goes through bytes a part at a time, releasing the pages of each as it moves on. */
typedef struct md_stream {
    const md_arena *owner;
    md_str rest, part;
    const char *activity; /* NULL, or what to report to the owner as it goes. */
    uint64_t done_bytes;
} md_stream;

bool md_stream_next(md_stream *stream); /* Start with {owner, bytes}. False at the end. */
bool md_streams_equal(md_stream a, md_stream b);

/* The names in a folder, sorted and NUL-terminated, without "." and "..". */
MD_MUST_USE md_status md_folder_list(md_arena *arena, const char *path, md_strs *out_names);
/* The paths of the .yaml and .yml files at any depth under a folder, sorted. A path that is
 * itself a file gives that file. */
MD_MUST_USE md_status md_folder_find_yaml(md_arena *arena, const char *path, md_strs *out_paths);
/* Makes the folder, and any of its parents that are missing. */
MD_MUST_USE md_status md_folder_make(const char *path);
/* Makes a private folder under $TMPDIR, which goes with its files when `arena` ends. */
MD_MUST_USE md_status md_folder_make_temporary(md_arena *arena, md_str *out_path);

#endif
