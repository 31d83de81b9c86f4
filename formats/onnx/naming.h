/* ONNX names an operator by a domain and a type; the IR joins them, as in "com.microsoft.Gelu".
 * The default domain becomes "onnx". A domain that clashes with one of our own, such as "nn",
 * becomes "custom.nn", so that a stranger's operator is never taken for ours. */
#ifndef MD_FORMATS_ONNX_NAMING_H
#define MD_FORMATS_ONNX_NAMING_H

#include "ir/attr.h"

typedef struct md_onnx_name {
    md_str domain;
    md_str type;
} md_onnx_name;

/* Adds "domain" to `meta` where the joined name alone would not give the domain back. */
MD_MUST_USE md_status md_onnx_join_name(md_arena *arena, md_onnx_name name, md_attrs *meta,
                                        md_str *out_op);
/* The parts are borrowed from `op` and `meta`. */
md_onnx_name md_onnx_split_name(md_str op, const md_attrs *meta);

/* Whether it is a semantic operator or another format's, which no ONNX runtime knows. */
bool md_onnx_is_foreign(md_str op);

/* The IR version that came with an opset of the default domain. */
int md_onnx_ir_version_of_opset(int opset);

#endif
