/* Reads a model in any format, found by its content. */
#ifndef MD_IMPORTERS_IMPORTER_H
#define MD_IMPORTERS_IMPORTER_H

#include "ir/model.h"

typedef struct md_importer {
    const char *format; /* "onnx" */
    /* Whether source->entry is in this format. `bytes` are its contents; empty for a folder. */
    bool (*recognises)(const md_source *source, md_str bytes);
    /* Fills in a model whose source is located, and changes nothing of what it reads. Options
     * such as "outputs" and "caffemodel" stand in model->recipe. */
    md_status (*import)(md_model *model);
    const char *why_it_cannot_run; /* NULL, unless the format only describes a model. */
} md_importer;

/* The format of the importer that would take these bytes, or NULL. */
const char *md_import_recognise(const md_source *source, md_str bytes);
/* The `why_it_cannot_run` of the format that a model came from. */
const char *md_import_why_it_cannot_run(const md_model *model);

/* Imports into an empty model, gives its nodes their ids, and verifies its structure. */
MD_MUST_USE md_status md_import_path(md_model *model, const char *path);
/* The same, where model->source is already located or stored. */
MD_MUST_USE md_status md_import_source(md_model *model);
/* What those two do after an importer has filled in the model. */
MD_MUST_USE md_status md_import_finish(md_model *model);

#endif
