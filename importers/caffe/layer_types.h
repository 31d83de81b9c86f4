/* The layer types that we know: their old names, their parameters and the blobs that they learn. */
#ifndef MD_IMPORTERS_CAFFE_LAYER_TYPES_H
#define MD_IMPORTERS_CAFFE_LAYER_TYPES_H

#include "ir/attr.h"

#include <protobuf-c/protobuf-c.h>

enum { MD_CAFFE_MAX_BLOBS = 4, MD_CAFFE_MAX_BLOB_RANK = 8, MD_CAFFE_ANY = -1 };

/* The blobs that a layer needs. A rank or a size is MD_CAFFE_ANY where only its input tells. */
typedef struct md_caffe_needs {
    size_t count;
    struct md_caffe_blob_shape {
        int rank;
        int64_t dims[MD_CAFFE_MAX_BLOB_RANK];
        bool rank_may_differ; /* Then `dims` is filled to its end. */
    } blobs[MD_CAFFE_MAX_BLOBS];
} md_caffe_needs;

typedef struct md_caffe_type {
    const char *name;
    const char *old_name; /* In `layers`; NULL for a later type. */
    const char *field;    /* The one that holds its parameters, or NULL. */
    const ProtobufCMessageDescriptor *parameters;
    /* NULL if it learns nothing. */
    md_caffe_needs (*needs)(const md_attrs *attrs, size_t bottom_count);
    bool is_input; /* Whether its tops are the net's inputs. */
} md_caffe_type;

/* By either name. NULL for a type that we do not know. */
const md_caffe_type *md_caffe_type_find(md_str name, bool is_old);
/* Whether some type keeps its parameters in this field. */
bool md_caffe_field_has_type(md_str field);

#endif
