/* Tells models and archives from the other files in a source. */
#ifndef MD_PIPELINE_MIGRATE_KIND_H
#define MD_PIPELINE_MIGRATE_KIND_H

#include "base/str.h"

typedef enum md_kind {
    MD_KIND_OTHER,
    MD_KIND_REPORTED, /* It cannot be looked at, and that has been said. */
    MD_KIND_FOLDER,
    MD_KIND_ARCHIVE,
    /* From here on, each is a model. */
    MD_KIND_SAVED_MODEL, /* A folder. */
    MD_KIND_MODEL,       /* A file that is named or shaped like one, and may prove unreadable. */
    MD_KIND_CAFFE_NET,
    MD_KIND_CAFFE_WEIGHTS,
} md_kind;

md_kind md_kind_by_name(md_str name);
/* *out_format is NULL unless an importer recognises the bytes. */
MD_MUST_USE md_status md_kind_by_content(md_str name, md_str bytes, md_kind *out_kind,
                                         const char **out_format);

/* Whether it is input_N.pb or output_N.pb, or the same as .npy. */
bool md_name_is_test_data(md_str name);
/* Whether a file of this name only ever goes with something else. */
bool md_name_is_accessory(md_str name);

#endif
