/* Reads TFLite's Tensor tables: their types, stored values and quantisation. */
#ifndef MD_IMPORTERS_TFLITE_TENSORS_H
#define MD_IMPORTERS_TFLITE_TENSORS_H

#include "formats/flatbuffers/reader.h"
#include "ir/model.h"

typedef struct md_tflite_file {
    md_model *model;
    md_arena *scratch;
    md_flat_reader reader;
    md_flat_vector buffers;
    /* Bounds the tensors that the file implies without storing them: states and sparse ones. */
    uint64_t implied_bytes_left;
} md_tflite_file;

md_dtype md_tflite_dtype(int64_t code); /* MD_DTYPE_UNKNOWN where there is none. */

md_str md_tflite_tensor_name(md_flat_table tensor);
bool md_tflite_tensor_is_state(md_flat_table tensor);
MD_MUST_USE md_status md_tflite_tensor_type(md_tflite_file *file, md_flat_table tensor,
                                            bool is_input, const md_type **out_type);
/* For a tensor that no operator writes. A state gives the values that it starts with. */
MD_MUST_USE md_status md_tflite_tensor_values(md_tflite_file *file, md_flat_table tensor,
                                              const md_tensor **out_values);
/* Empty, or `scale` and `zero_point`: numbers, or else tensors that run along `axis`. A scheme
 * that these cannot describe gives `scheme`, its number. */
MD_MUST_USE md_status md_tflite_tensor_quantization(md_tflite_file *file, md_flat_table tensor,
                                                    md_attrs *out_record);

/* Scatters `stored` into `dense`, which is zeroed, as a SparsityParameters table says. */
MD_MUST_USE md_status md_tflite_densify(md_tflite_file *file, md_flat_table sparsity, md_str stored,
                                        md_tensor *dense);

#endif
