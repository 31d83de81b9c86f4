/* What the parts of the ONNX importer share. */
#ifndef MD_IMPORTERS_ONNX_IMPORT_H
#define MD_IMPORTERS_ONNX_IMPORT_H

#include "formats/onnx/read.h"
#include "ir/model.h"
#include "ir/scope.h"

typedef struct md_onnx_import {
    md_model *model;
    md_onnx_reader reader;
    const md_opsets *opsets; /* Of the model, or of the function that is being read. */
} md_onnx_import;

/* `outer` is NULL for the main graph. */
MD_MUST_USE md_status md_onnx_import_graph(md_onnx_import *import, const Onnx__GraphProto *proto,
                                           const md_scope *outer, md_graph **out_graph);
MD_MUST_USE md_status md_onnx_import_body(md_onnx_import *import, const Onnx__FunctionProto *proto,
                                          md_graph **out_graph);

/* `scope` is what a graph among them may read, and may be NULL. */
MD_MUST_USE md_status md_onnx_import_attributes(md_onnx_import *import,
                                                Onnx__AttributeProto *const *protos, size_t count,
                                                const md_scope *scope, md_attrs *out_attrs);

/* Gives NULL for NULL. */
MD_MUST_USE md_status md_onnx_import_type(md_onnx_import *import, const Onnx__TypeProto *proto,
                                          const md_type **out_type);

#endif
