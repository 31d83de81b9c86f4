/* Reads names and numbers. */
#include "importers/metadef/reader.h"

#include "base/base64.h"

#include <limits.h>
#include <math.h>

md_status md_metadef_at(const md_yaml *item, md_status status) {
    return status ? md_status_wrap(status, "line %u", item->line) : MD_OK;
}

md_status md_metadef_read_str(md_arena *arena, const md_yaml *item, md_str *out_text) {
    MD_TRY(md_yaml_to_str(item, out_text));
    if (item->is_binary)
        return md_metadef_at(item, md_base64_decode(arena, *out_text, out_text));
    return md_str_copy(arena, *out_text, out_text);
}

md_status md_metadef_read_str_at(md_arena *arena, const md_yaml *map, const char *key,
                                 md_str *out_text) {
    const md_yaml *item = md_yaml_get(map, key);
    *out_text = MD_STR("");
    return md_yaml_is_null(item) ? MD_OK : md_metadef_read_str(arena, item, out_text);
}

md_status md_metadef_read_strs(md_arena *arena, const md_yaml *list, md_strs *texts) {
    texts->count = texts->capacity = md_yaml_item_count(list);
    MD_NEW(arena, texts->items, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        MD_TRY(md_metadef_read_str(arena, md_yaml_item(list, i), &texts->items[i]));
    return MD_OK;
}

md_status md_metadef_read_version_at(const md_yaml *map, const char *key, int *value) {
    const md_yaml *item = md_yaml_get(map, key);
    if (!item)
        return MD_OK;
    int64_t number;
    MD_TRY(md_yaml_to_int(item, &number));
    if (number < INT_MIN || number > INT_MAX)
        return md_yaml_error(item, "the %s %s is out of range", key, item->text);
    *value = (int)number;
    return MD_OK;
}

static md_status out_of_range(const md_yaml *item, md_dtype dtype) {
    return md_yaml_error(item, "%s cannot hold %s", md_dtype_name(dtype), item->text);
}

static md_status read_nan_bits(const md_yaml *item, md_tensor *tensor, size_t index) {
    md_str text = md_yaml_str(item);
    uint64_t bits;
    if (md_str_ends_with(text, ")") &&
        md_metadef_parse_hex(md_str_slice(text, strlen("nan(0x"), text.size - 1), &bits)) {
        md_tensor_set_bits(tensor, index, bits);
        if (md_tensor_bits(tensor, index) == bits && isnan(md_tensor_float(tensor, index)))
            return MD_OK;
    }
    return md_yaml_error(item, "'%s' is no NaN of %s", item->text, md_dtype_name(tensor->dtype));
}

static md_status read_real(const md_yaml *item, md_tensor *tensor, size_t index) {
    if (md_str_starts_with(md_yaml_str(item), "nan(0x"))
        return read_nan_bits(item, tensor, index);
    double value;
    float single;
    MD_TRY(md_yaml_to_double(item, &value));
    if (isnan(value))
        md_tensor_set_bits(tensor, index, md_metadef_usual_nan(tensor->dtype));
    else if (tensor->dtype == MD_FLOAT32 && md_parse_float(md_yaml_str(item), &single))
        md_tensor_set_float(tensor, index, single);
    else
        md_tensor_set_float(tensor, index, value);
    double stored = md_tensor_float(tensor, index);
    bool fits = !isnan(stored) == !isnan(value) && !isinf(stored) == !isinf(value);
    return fits ? MD_OK : out_of_range(item, tensor->dtype);
}

static md_status read_integer(const md_yaml *item, md_tensor *tensor, size_t index) {
    uint64_t magnitude;
    if (tensor->dtype == MD_UINT64 && md_parse_uint(md_yaml_str(item), &magnitude)) {
        md_tensor_set_bits(tensor, index, magnitude);
        return MD_OK;
    }
    int64_t value;
    if (!md_parse_int(md_yaml_str(item), &value)) {
        bool truth;
        md_status status = md_yaml_to_bool(item, &truth);
        if (status && tensor->dtype != MD_BOOL) {
            md_status_free(status);
            return md_yaml_to_int(item, &value);
        }
        MD_TRY(status);
        value = truth;
    }
    md_tensor_set_int(tensor, index, value);
    if (md_tensor_int(tensor, index) != value || (tensor->dtype == MD_UINT64 && value < 0))
        return out_of_range(item, tensor->dtype);
    return MD_OK;
}

md_status md_metadef_read_number(const md_yaml *item, md_tensor *tensor, size_t index) {
    return (md_dtype_is_float(tensor->dtype) ? read_real : read_integer)(item, tensor, index);
}
