#include "formats/onnx/meta.h"
#include "formats/onnx/write.h"
#include "formats/protobuf/reflect.h"
#include "formats/protobuf/wire.h"

static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *descriptor,
                                                  md_str name) {
    for (unsigned i = 0; i < descriptor->n_fields; i++)
        if (md_str_is(name, descriptor->fields[i].name))
            return &descriptor->fields[i];
    return NULL;
}

static md_status misfit(const md_onnx_writer *writer, const md_attr *attr, md_attr_kind kind) {
    if (!writer->is_meta_native)
        return MD_OK;
    return md_error(MD_ERR_INVALID, "'%.*s' has the type %s, and ONNX needs %s",
                    MD_STR_ARG(attr->name), md_attr_kind_name(attr->kind, attr->is_list),
                    md_attr_kind_name(kind, false));
}

static md_status write_item(md_onnx_writer *writer, const ProtobufCFieldDescriptor *field,
                            const md_attr *attr, size_t index, void *items) {
    switch (attr->kind) {
    case MD_ATTR_FLOAT:
        ((float *)items)[index] = attr->floats[index];
        return MD_OK;
    case MD_ATTR_STRING:
        ((ProtobufCBinaryData *)items)[index] = md_proto_bytes(attr->strings[index]);
        return MD_OK;
    case MD_ATTR_TENSOR:
        return md_onnx_write_tensor(writer, attr->tensors[index], MD_STR(""),
                                    (Onnx__TensorProto **)items + index);
    case MD_ATTR_RECORD:
        return md_onnx_create(writer, field->descriptor, &attr->records[index],
                              (void **)items + index);
    default:
        if (md_proto_item_size(field) == sizeof(int64_t))
            ((int64_t *)items)[index] = attr->ints[index];
        else
            ((int32_t *)items)[index] = (int32_t)attr->ints[index];
        return MD_OK;
    }
}

static md_status write_dictionary(md_onnx_writer *writer, const ProtobufCFieldDescriptor *field,
                                  const md_attrs *dictionary, ProtobufCMessage *message) {
    for (size_t i = 0; i < dictionary->count; i++)
        if (md_attr_count(&dictionary->items[i], MD_ATTR_STRING) != 1)
            return misfit(writer, &dictionary->items[i], MD_ATTR_STRING);
    void **entries = md_proto_set(writer->arena, message, field, dictionary->count);
    MD_NEED(entries);
    for (size_t i = 0; i < dictionary->count; i++) {
        Onnx__StringStringEntryProto *entry = md_proto_create(writer->arena, field->descriptor);
        MD_NEED(entries[i] = entry);
        md_onnx_set_str(&entry->has_key, &entry->key, dictionary->items[i].name);
        md_onnx_set_str(&entry->has_value, &entry->value, dictionary->items[i].strings[0]);
    }
    return MD_OK;
}

static md_status write_field(md_onnx_writer *writer, const ProtobufCFieldDescriptor *field,
                             const md_attr *attr, ProtobufCMessage *message) {
    md_attr_kind kind = md_onnx_meta_kind(field);
    if (attr->kind != kind || (attr->count > 1 && field->label != PROTOBUF_C_LABEL_REPEATED))
        return misfit(writer, attr, kind);
    if (md_onnx_is_dictionary(field) && !attr->is_list)
        return write_dictionary(writer, field, attr->records, message);
    void *items = md_proto_set(writer->arena, message, field, attr->count);
    MD_NEED(items);
    for (size_t i = 0; i < attr->count; i++)
        MD_TRY(write_item(writer, field, attr, i, items));
    return MD_OK;
}

static md_status write_unknown_fields(md_onnx_writer *writer, md_str bytes,
                                      ProtobufCMessage *message) {
    MD_VEC(ProtobufCMessageUnknownField) fields = {0};
    while (bytes.size) {
        const char *start = bytes.data;
        md_wire_field field;
        if (md_wire_next(&bytes, &field) != MD_WIRE_FIELD ||
            protobuf_c_message_descriptor_get_field(message->descriptor, field.number))
            return md_error(MD_ERR_INVALID, "'" MD_ONNX_UNKNOWN_FIELDS "' is damaged");
        while ((uint8_t)*start++ >= 0x80) /* protobuf-c wants all that follows the tag. */
            continue;
        MD_PUSH(writer->arena, &fields,
                (ProtobufCMessageUnknownField){field.number, field.type,
                                               (size_t)(bytes.data - start), (uint8_t *)start});
    }
    message->unknown_fields = fields.items;
    message->n_unknown_fields = (unsigned)fields.count;
    return MD_OK;
}

md_status md_onnx_create(md_onnx_writer *writer, const ProtobufCMessageDescriptor *descriptor,
                         const md_attrs *meta, void *out_message) {
    ProtobufCMessage *message = md_proto_create(writer->arena, descriptor);
    MD_NEED(message);
    memcpy(out_message, &message, sizeof message);
    for (size_t i = 0; meta && i < meta->count; i++) {
        const md_attr *attr = &meta->items[i];
        const ProtobufCFieldDescriptor *field = find_field(descriptor, attr->name);
        if (field && attr->count)
            MD_TRY(write_field(writer, field, attr, message));
        else if (writer->is_meta_native && md_str_is(attr->name, MD_ONNX_UNKNOWN_FIELDS))
            MD_TRY(write_unknown_fields(writer, md_attr_string(attr), message));
    }
    return MD_OK;
}

md_status md_onnx_write_strs(md_onnx_writer *writer, const md_str *texts, size_t count,
                             ProtobufCBinaryData **out_items) {
    MD_NEW(writer->arena, *out_items, count);
    for (size_t i = 0; i < count; i++)
        (*out_items)[i] = md_proto_bytes(texts[i]);
    return MD_OK;
}
