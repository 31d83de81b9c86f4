#include "formats/onnx/write.h"

md_status md_onnx_write_tensor(md_onnx_writer *writer, const md_tensor *tensor, md_str name,
                               Onnx__TensorProto **out_proto) {
    Onnx__TensorProto *proto;
    MD_TRY(md_onnx_create(writer, &onnx__tensor_proto__descriptor, tensor->meta, &proto));
    MD_PUSH(writer->arena, &writer->tensors, proto);
    *out_proto = proto;
    if (name.size)
        md_onnx_set_str(&proto->has_name, &proto->name, name);
    proto->has_data_type = true;
    proto->data_type = tensor->dtype;
    proto->n_dims = (size_t)tensor->rank;
    proto->dims = (int64_t *)tensor->dims;

    if (tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_tensor_load(writer->arena, tensor, &tensor));
    if (tensor->dtype == MD_STRING) {
        proto->n_string_data = tensor->count;
        return md_onnx_write_strs(writer, tensor->data, tensor->count, &proto->string_data);
    }
    md_onnx_set_str(&proto->has_raw_data, &proto->raw_data, md_tensor_bytes(tensor));
    return MD_OK;
}

md_status md_onnx_write_sparse(md_onnx_writer *writer, const md_tensor *tensor, md_str name,
                               Onnx__SparseTensorProto **out_proto) {
    Onnx__SparseTensorProto *proto;
    MD_TRY(md_onnx_create(writer, &onnx__sparse_tensor_proto__descriptor, tensor->meta, &proto));
    *out_proto = proto;
    proto->n_dims = (size_t)tensor->rank;
    proto->dims = (int64_t *)tensor->dims;
    MD_TRY(md_onnx_write_tensor(writer, tensor->values, name, &proto->values));
    return md_onnx_write_tensor(writer, tensor->indices, MD_STR(""), &proto->indices);
}
