/* The members of a .pt2 archive: the program as JSON, and each storage as raw bytes. */
#ifndef MD_IMPORTERS_PYTORCH_ARCHIVE_H
#define MD_IMPORTERS_PYTORCH_ARCHIVE_H

#include "formats/json.h"
#include "formats/zip.h"
#include "ir/model.h"

typedef struct md_pytorch_archive {
    md_model *model;
    md_arena *scratch; /* Owns the directory and the JSON trees. */
    md_zip zip;
    md_str root; /* The folder that holds every member, with its slash. */
    md_str program_name;
    json_t *program, *weights, *constants;
    size_t copy_budget_bytes;
} md_pytorch_archive;

MD_MUST_USE md_status md_pytorch_archive_open(md_model *model, md_arena *scratch, md_str file,
                                              md_pytorch_archive *out_archive);

/* A parameter, buffer or constant, by its name in the module. It points into the file, unless it
 * is stored in another order than row-major. */
MD_MUST_USE md_status md_pytorch_archive_tensor(md_pytorch_archive *archive, md_str name,
                                                md_tensor **out_tensor);

#endif
