/* Writes ONNX. Weights stream from where they lie, and are never gathered in memory. */
#ifndef MD_EXPORTERS_ONNX_ONNX_H
#define MD_EXPORTERS_ONNX_ONNX_H

#include "ir/model.h"

typedef struct md_onnx_options {
    bool keeps_order;        /* Of the nodes as stored, even where it is no order of execution. */
    bool uses_external_data; /* Even for a model that fits in one file. */
    int least_ir_version;    /* Otherwise the source's, where the model still fits that. */
} md_onnx_options;

/* Writes `path` whole or not at all, and "`path`.data" where weights lie outside it. Semantic
 * operators must have been expanded or made functions, and other formats' lowered: a node that is
 * neither is refused. */
MD_MUST_USE md_status md_export_onnx(const md_model *model, const md_onnx_options *options,
                                     const char *path);

#endif
