#include "base/text.h"
#include "formats/onnx/meta.h"
#include "formats/onnx/read.h"
#include "formats/protobuf/reflect.h"
#include "formats/protobuf/wire.h"

md_status md_onnx_read_str(const md_onnx_reader *reader, ProtobufCBinaryData bytes,
                           md_str *out_text) {
    *out_text = MD_STR("");
    return bytes.len ? md_str_copy(reader->arena, md_proto_str(bytes), out_text) : MD_OK;
}

static bool is_listed(const char *words, const char *word) {
    size_t size = strlen(word);
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

/* Outside a oneof, a zero or an empty string says the same as no field. */
static bool is_default(const ProtobufCFieldDescriptor *field, const void *item) {
    static const char zeros[sizeof(uint64_t)];
    if (field->label == PROTOBUF_C_LABEL_REPEATED || field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return false;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return ((const ProtobufCBinaryData *)item)->len == 0;
    return memcmp(item, zeros, md_proto_item_size(field)) == 0;
}

static md_status read_item(const md_onnx_reader *reader, const ProtobufCFieldDescriptor *field,
                           const void *items, size_t index, md_attr *attr) {
    switch (attr->kind) {
    case MD_ATTR_FLOAT:
        attr->floats[index] = ((const float *)items)[index];
        return MD_OK;
    case MD_ATTR_STRING:
        return md_onnx_read_str(reader, ((const ProtobufCBinaryData *)items)[index],
                                &attr->strings[index]);
    case MD_ATTR_TENSOR:
        return md_onnx_read_tensor(reader, ((void *const *)items)[index], false,
                                   &attr->tensors[index]);
    case MD_ATTR_RECORD:
        return md_onnx_read_meta(reader, ((void *const *)items)[index], "", &attr->records[index]);
    default:
        attr->ints[index] = md_proto_item_size(field) == sizeof(int64_t)
                                ? ((const int64_t *)items)[index]
                                : ((const int32_t *)items)[index];
        return MD_OK;
    }
}

static md_status have_distinct_keys(const md_onnx_reader *reader, void *const *entries,
                                    size_t count, bool *out_are_distinct) {
    md_map seen = {0};
    *out_are_distinct = false;
    for (size_t i = 0; i < count; i++) {
        const Onnx__StringStringEntryProto *entry = entries[i];
        if (entry->base.n_unknown_fields || md_map_get(&seen, md_proto_str(entry->key)))
            return MD_OK;
        MD_TRY(md_map_put(&seen, reader->scratch, md_proto_str(entry->key), entry));
    }
    *out_are_distinct = true;
    return MD_OK;
}

/* `author: Ada` reads better than a list of keys and values. */
static md_status read_dictionary(const md_onnx_reader *reader, const char *name,
                                 void *const *entries, size_t count, md_attrs *meta) {
    md_attrs dictionary = {0};
    for (size_t i = 0; i < count; i++) {
        const Onnx__StringStringEntryProto *entry = entries[i];
        md_str key;
        md_attr *attr;
        MD_TRY(md_onnx_read_str(reader, entry->key, &key));
        MD_TRY(md_attrs_add(reader->arena, &dictionary, key, MD_ATTR_STRING, false, 1, &attr));
        MD_TRY(md_onnx_read_str(reader, entry->value, attr->strings));
    }
    return md_attrs_add_record(reader->arena, meta, name, dictionary);
}

static md_status read_field(const md_onnx_reader *reader, const ProtobufCFieldDescriptor *field,
                            const void *items, size_t count, md_attrs *meta) {
    bool is_dictionary = false;
    if (md_onnx_is_dictionary(field))
        MD_TRY(have_distinct_keys(reader, items, count, &is_dictionary));
    if (is_dictionary)
        return read_dictionary(reader, field->name, items, count, meta);
    md_attr *attr;
    MD_TRY(md_attrs_add(reader->arena, meta, md_str_of(field->name), md_onnx_meta_kind(field),
                        field->label == PROTOBUF_C_LABEL_REPEATED, count, &attr));
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_item(reader, field, items, i, attr));
    return MD_OK;
}

static md_status read_unknown_fields(const md_onnx_reader *reader, const ProtobufCMessage *message,
                                     md_attrs *meta) {
    md_text encoded;
    md_text_init(&encoded, reader->arena->allocator);
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
        uint8_t tag[MD_WIRE_LONGEST_VARINT];
        size_t tag_size = md_wire_put_varint((uint64_t)field->tag << 3 | field->wire_type, tag);
        md_text_add_str(&encoded, (md_str){(const char *)tag, tag_size});
        md_text_add_str(&encoded, (md_str){(const char *)field->data, field->len});
    }
    md_str bytes;
    MD_TRY(md_text_finish(&encoded, reader->arena, &bytes));
    return md_attrs_add_string(reader->arena, meta, MD_ONNX_UNKNOWN_FIELDS, bytes);
}

md_status md_onnx_read_meta(const md_onnx_reader *reader, const ProtobufCMessage *message,
                            const char *held, md_attrs *meta) {
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *items;
        size_t count = md_proto_get(message, field, &items);
        if (count && !is_default(field, items) && !is_listed(held, field->name))
            MD_TRY_IN(read_field(reader, field, items, count, meta), "%s", field->name);
    }
    return message->n_unknown_fields ? read_unknown_fields(reader, message, meta) : MD_OK;
}

md_status md_onnx_keep_meta(const md_onnx_reader *reader, md_attrs meta,
                            const md_attrs **out_meta) {
    *out_meta = NULL;
    if (meta.count)
        MD_NEED(*out_meta = md_arena_copy(reader->arena, &meta, 1, sizeof meta));
    return MD_OK;
}
