/* One value in a `.pb` file, as ONNX's test data stores inputs and outputs. */
#ifndef MD_FORMATS_ONNX_VALUE_H
#define MD_FORMATS_ONNX_VALUE_H

#include "base/output.h"
#include "ir/object.h"

/* The name in a tensor's file, borrowed from `bytes`. Empty if it has none, or is no tensor. */
md_str md_onnx_value_name(md_str bytes);

/* The file does not say whether it holds a tensor, a sequence, a map or an optional, so `kind`
 * does; MD_TYPE_UNKNOWN means a tensor. Tensors are raw and aligned, and may point into `bytes`. */
MD_MUST_USE md_status md_onnx_read_value(md_arena *arena, md_str bytes, md_type_kind kind,
                                         md_object *out_object);

/* The caller commits `output`. */
MD_MUST_USE md_status md_onnx_write_value(md_arena *scratch, md_str name, const md_object *object,
                                          md_output *output);

#endif
