/* Reads a metadef file: one that we wrote, with its weights, or a graph typed by hand. A file that
 * names weights stands for the source stored there. One that names none is itself the source. */
#ifndef MD_IMPORTERS_METADEF_METADEF_H
#define MD_IMPORTERS_METADEF_METADEF_H

#include "base/yaml.h"
#include "importers/importer.h"

extern const md_importer md_metadef_importer;

/* For jobs that need only a part of the file, or that patch its text. */
typedef struct md_metadef_file {
    const char *path;
    md_str text; /* In UTF-8 with no byte order mark, so the tree's lines and columns apply. */
    const md_yaml *root;
} md_metadef_file;

/* Parses the YAML alone. The result lives in `arena`; `path` is borrowed. */
MD_MUST_USE md_status md_metadef_open(md_arena *arena, const char *path, md_metadef_file *out_file);

/* Copies the entries of `rewrites` to `arena`. Only `id` and `status` must be there. */
MD_MUST_USE md_status md_metadef_read_journal(const md_metadef_file *file, md_arena *arena,
                                              md_journal *out_journal);
/* The same for any list in that form. */
MD_MUST_USE md_status md_metadef_read_rewrites(const md_yaml *list, md_arena *arena,
                                               md_journal *out_journal);

typedef enum md_weights_use {
    MD_WITH_WEIGHTS,
    /* The weights file is not opened. Its tensors are MD_ENCODING_ABSENT, and as constants they
     * have no fact.tensor. The model has no source files, no recipe and little `meta`, and takes
     * every type that is shown as declared. It cannot be written or run. */
    MD_WITHOUT_WEIGHTS,
} md_weights_use;

/* As md_import_path. The model borrows nothing from `file`. Options that already stand in
 * model->recipe take the place of the stored ones; once it has been through the rules, only
 * "opset" does. */
MD_MUST_USE md_status md_metadef_read_model(const md_metadef_file *file, md_weights_use use,
                                            md_model *model);

/* Gives an empty model only its source and recipe, ready for md_import_source. It does not read
 * the graph, so no edit of that is in the way. */
MD_MUST_USE md_status md_metadef_read_source(const md_metadef_file *file, md_model *model);

#endif
