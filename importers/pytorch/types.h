/* PyTorch's element types and symbolic sizes, as torch/_export/serde/schema.py encodes them. */
#ifndef MD_IMPORTERS_PYTORCH_TYPES_H
#define MD_IMPORTERS_PYTORCH_TYPES_H

#include "formats/json.h"
#include "ir/model.h"

/* From a ScalarType. MD_DTYPE_UNKNOWN if we have no such type. */
md_dtype md_pytorch_dtype(const json_t *code);

/* From a TensorMeta. A size whose formula we cannot express is unknown. */
MD_MUST_USE md_status md_pytorch_tensor_type(md_model *model, const json_t *tensor_meta,
                                             const md_type **out_type);

#endif
