/* The files that a model came from. Importers read only through this, so the same import runs
 * from the disk or from the copy in a weights file, and `revert` works for every format. */
#ifndef MD_IR_SOURCE_H
#define MD_IR_SOURCE_H

#include "base/map.h"

typedef struct md_source_file {
    md_str name; /* Relative to the source's folder. */
    md_str bytes;
    md_str path; /* Where it was read; empty for a stored file. */
} md_source_file;

typedef struct md_source {
    md_arena *arena;
    md_str format; /* "onnx"; "metadef" for a graph typed by hand. */
    md_str entry;  /* The name of the file or folder to import. */
    /* Where the files lie. Empty for a stored source, which has only what `files` lists. */
    md_str folder;
    md_str linked_folder;         /* Where the entry leads, if it is a link. */
    MD_VEC(md_source_file) files; /* Those opened so far: all that `revert` gives back. */
    md_map file_by_name;
} md_source;

/* Points an empty source at a file or folder on the disk. */
MD_MUST_USE md_status md_source_locate(md_source *source, const char *path);
/* Adds a stored file. The name and bytes are borrowed. */
MD_MUST_USE md_status md_source_add(md_source *source, md_str name, md_str bytes);

/* Maps a file and records it. A name or a link that leads out of the folder is refused. */
MD_MUST_USE md_status md_source_open(md_source *source, md_str name, md_str *out_bytes);
/* The same without recording it, for a file that may prove not to belong. It ends with `arena`. */
MD_MUST_USE md_status md_source_peek(const md_source *source, md_arena *arena, md_str name,
                                     md_str *out_bytes);
bool md_source_has(const md_source *source, md_str name);
/* The sorted names of the files directly in `subfolder`, which is empty for the top. */
MD_MUST_USE md_status md_source_list(const md_source *source, md_arena *arena, md_str subfolder,
                                     md_strs *out_names);

/* Whether writing to `path` would overwrite one of the files that were read. */
bool md_source_includes_path(const md_source *source, const char *path);

#endif
