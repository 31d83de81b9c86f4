/* What the parts of the ONNX exporter share. */
#ifndef MD_EXPORTERS_ONNX_EXPORT_H
#define MD_EXPORTERS_ONNX_EXPORT_H

#include "exporters/onnx/onnx.h"
#include "formats/onnx/write.h"

typedef struct md_onnx_export {
    const md_model *model;
    const md_onnx_options *options;
    md_onnx_writer writer;
    int ir_version;
    /* Whether the graph is as an ONNX file stated it, so that nothing may be added or left out. */
    bool is_verbatim;
    md_opsets *opsets; /* Of the model, or of the function being written. Nodes add to them. */
} md_onnx_export;

MD_MUST_USE md_status md_onnx_export_graph(md_onnx_export *export, const md_graph *graph,
                                           Onnx__GraphProto **out_proto);
/* Fills in a function's inputs, outputs, nodes and value_info. */
MD_MUST_USE md_status md_onnx_export_body(md_onnx_export *export, const md_graph *body,
                                          Onnx__FunctionProto *proto);
MD_MUST_USE md_status md_onnx_export_attributes(md_onnx_export *export, const md_attrs *attrs,
                                                Onnx__AttributeProto ***out_protos);
/* Gives NULL for NULL. */
MD_MUST_USE md_status md_onnx_export_type(md_onnx_export *export, const md_type *type,
                                          Onnx__TypeProto **out_proto);

/* Writes a finished message, and its tensors beside it if it is too large or the options ask. */
MD_MUST_USE md_status md_onnx_export_files(md_onnx_export *export, const Onnx__ModelProto *proto,
                                           const char *path);

#endif
