#include "formats/safetensors.h"

#include <inttypes.h>

enum { SIZE_FIELD_BYTES = 8, LARGEST_HEADER_BYTES = 100000000 };

/* Only the types that every release of the safetensors library knows. */
static const char *const dtype_names[MD_DTYPE_COUNT] = {
    [MD_BOOL] = "BOOL",   [MD_UINT8] = "U8",    [MD_INT8] = "I8",       [MD_UINT16] = "U16",
    [MD_INT16] = "I16",   [MD_UINT32] = "U32",  [MD_INT32] = "I32",     [MD_UINT64] = "U64",
    [MD_INT64] = "I64",   [MD_FLOAT16] = "F16", [MD_BFLOAT16] = "BF16", [MD_FLOAT32] = "F32",
    [MD_FLOAT64] = "F64",
};

md_status md_safetensors_parse(md_arena *arena, md_str bytes, md_safetensors *out_file) {
    if (bytes.size <= SIZE_FIELD_BYTES || bytes.data[SIZE_FIELD_BYTES] != '{')
        return md_error(MD_ERR_INVALID, "it is not a safetensors file");
    uint64_t header_bytes;
    memcpy(&header_bytes, bytes.data, sizeof header_bytes);
    if (header_bytes > LARGEST_HEADER_BYTES)
        return md_error(MD_ERR_INVALID, "its header is damaged: it claims %" PRIu64 " bytes",
                        header_bytes);
    size_t data_start = SIZE_FIELD_BYTES + header_bytes;
    if (data_start > bytes.size)
        return md_error(MD_ERR_INVALID, "it is cut short, within its header");
    json_t *header;
    MD_TRY_IN(md_json_parse(arena, md_str_slice(bytes, SIZE_FIELD_BYTES, data_start), &header),
              "its header is damaged");
    *out_file = (md_safetensors){header, md_str_slice(bytes, data_start, bytes.size)};
    return MD_OK;
}

md_str md_safetensors_metadata(const md_safetensors *file, const char *key) {
    return md_json_str(json_object_get(json_object_get(file->header, "__metadata__"), key));
}

md_status md_safetensors_find(const md_safetensors *file, const char *name, md_str *out_bytes) {
    const json_t *offsets = json_object_get(json_object_get(file->header, name), "data_offsets");
    json_int_t start = json_integer_value(json_array_get(offsets, 0));
    json_int_t end = json_integer_value(json_array_get(offsets, 1));
    if (json_array_size(offsets) != 2 || start < 0 || end < start)
        return md_error(MD_ERR_INVALID, "its header is damaged: it does not say where '%s' lies",
                        name);
    if ((uint64_t)end > file->data.size)
        return md_error(MD_ERR_INVALID, "it is cut short, by at least %" PRIu64 " bytes",
                        (uint64_t)end - file->data.size);
    *out_bytes = md_str_slice(file->data, (size_t)start, (size_t)end);
    return MD_OK;
}

static void write_type(md_text *text, const md_safetensors_entry *entry) {
    const md_tensor *tensor = entry->tensor;
    bool is_typed = tensor && tensor->encoding == MD_ENCODING_RAW && dtype_names[tensor->dtype];
    md_text_add(text, "\"dtype\":\"");
    md_text_add(text, dtype_names[is_typed ? tensor->dtype : MD_UINT8]);
    md_text_add(text, "\",\"shape\":[");
    if (!is_typed)
        md_text_add_int(text, (int64_t)entry->size_bytes);
    for (int axis = 0; is_typed && axis < tensor->rank; axis++) {
        md_text_add(text, axis ? "," : "");
        md_text_add_int(text, tensor->dims[axis]);
    }
    md_text_add_char(text, ']');
}

static void write_entry(md_text *text, const md_safetensors_entry *entry) {
    md_text_add_char(text, '"');
    for (size_t i = 0; i < entry->name.size; i++) {
        if (entry->name.data[i] == '"' || entry->name.data[i] == '\\')
            md_text_add_char(text, '\\');
        md_text_add_char(text, entry->name.data[i]);
    }
    md_text_add(text, "\":{");
    write_type(text, entry);
    md_text_format(text, ",\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", entry->offset,
                   entry->offset + entry->size_bytes);
}

void md_safetensors_write_header(md_text *text, md_str metadata,
                                 const md_safetensors_entry *entries, size_t count,
                                 size_t alignment) {
    uint64_t header_bytes = 0;
    md_text_add_str(text, (md_str){(const char *)&header_bytes, SIZE_FIELD_BYTES});
    md_text_add(text, "{\"__metadata__\":");
    md_text_add_str(text, metadata);
    for (size_t i = 0; i < count; i++) {
        md_text_add_char(text, ',');
        write_entry(text, &entries[i]);
    }
    md_text_add_char(text, '}');
    while (!text->has_failed && text->size % alignment)
        md_text_add_char(text, ' ');
    header_bytes = text->size - SIZE_FIELD_BYTES;
    if (!text->has_failed)
        memcpy(text->data, &header_bytes, SIZE_FIELD_BYTES);
}
