/* The usual order of a graph's value_info, which needs no note in its `meta`. */
#ifndef MD_FORMATS_ONNX_VALUE_INFO_H
#define MD_FORMATS_ONNX_VALUE_INFO_H

#include "ir/graph.h"

/* The graph's values that have a declared type: inputs, constants, then results as stored. */
MD_MUST_USE md_status md_onnx_declared_values(const md_graph *graph, md_arena *arena,
                                              md_values *out_values);

#endif
