/* Writes tensors and types. */
#include "exporters/metadef/writer.h"

#include <inttypes.h>
#include <math.h>

static void write_minifloat(md_yaml_writer *yaml, md_dtype dtype, double value) {
    double shortest = value;
    for (int precision = 1; isfinite(value) && precision < 10; precision++) {
        char digits[32];
        double candidate;
        md_format(digits, sizeof digits, "%.*g", precision, value);
        /* Rounding away a whole number's digits would only make it look wrong: 448 as 450. */
        if (md_parse_double(md_str_of(digits), &candidate) &&
            md_dtype_round(dtype, candidate) == value &&
            (fabs(value) > 1e6 || fabs(candidate - value) < 1)) {
            shortest = candidate;
            break;
        }
    }
    md_yaml_put_double(yaml, shortest);
}

static void write_real(md_yaml_writer *yaml, const md_tensor *tensor, size_t index) {
    double value = md_tensor_float(tensor, index);
    uint64_t bits = md_tensor_bits(tensor, index);
    if (isnan(value) && bits != md_metadef_usual_nan(tensor->dtype)) {
        char text[32];
        md_format(text, sizeof text, "nan(0x%" PRIx64 ")", bits);
        md_yaml_put_plain(yaml, text);
    } else if (md_metadef_needs_quotes(tensor, index)) {
        md_yaml_put_plain(yaml, "\"-0.0\"");
    } else if (tensor->dtype == MD_FLOAT64) {
        md_yaml_put_double(yaml, value);
    } else if (tensor->dtype == MD_FLOAT32) {
        md_yaml_put_float(yaml, (float)value);
    } else {
        write_minifloat(yaml, tensor->dtype, value);
    }
}

/* yq, through jq, reads every number as a double, and drops the sign of a zero. */
bool md_metadef_needs_quotes(const md_tensor *tensor, size_t index) {
    const int64_t largest_exact = INT64_C(1) << 53;
    if (md_dtype_is_float(tensor->dtype))
        return md_tensor_float(tensor, index) == 0 && signbit(md_tensor_float(tensor, index));
    if (tensor->dtype == MD_UINT64)
        return md_tensor_bits(tensor, index) > (uint64_t)largest_exact;
    return tensor->dtype == MD_INT64 && (md_tensor_int(tensor, index) > largest_exact ||
                                         md_tensor_int(tensor, index) < -largest_exact);
}

static void write_integer(md_yaml_writer *yaml, const md_tensor *tensor, size_t index) {
    if (!md_metadef_needs_quotes(tensor, index)) {
        md_yaml_put_int(yaml, md_tensor_int(tensor, index));
        return;
    }
    char text[32];
    if (tensor->dtype == MD_UINT64)
        md_format(text, sizeof text, "\"%" PRIu64 "\"", md_tensor_bits(tensor, index));
    else
        md_format(text, sizeof text, "\"%" PRId64 "\"", md_tensor_int(tensor, index));
    md_yaml_put_plain(yaml, text);
}

void md_metadef_write_element(md_yaml_writer *yaml, const md_tensor *tensor, size_t index) {
    if (tensor->dtype == MD_STRING) {
        md_yaml_put_str(yaml, ((const md_str *)tensor->data)[index]);
    } else if (md_dtype_is_complex(tensor->dtype)) {
        md_tensor parts = md_metadef_complex_parts(tensor);
        md_yaml_begin_list(yaml, MD_YAML_FLOW);
        write_real(yaml, &parts, 2 * index);
        write_real(yaml, &parts, 2 * index + 1);
        md_yaml_end(yaml);
    } else if (md_dtype_is_float(tensor->dtype)) {
        write_real(yaml, tensor, index);
    } else if (tensor->dtype == MD_BOOL) {
        md_yaml_put_plain(yaml, md_tensor_bits(tensor, index) ? "true" : "false");
    } else {
        write_integer(yaml, tensor, index);
    }
}

/* Bits that mean nothing, which only the weights file can keep. */
static bool has_stray_bits(const md_tensor *tensor) {
    const uint8_t *bytes = tensor->data;
    for (size_t i = 0; tensor->dtype == MD_BOOL && i < tensor->count; i++)
        if (bytes[i] > 1)
            return true;
    size_t used_bits = tensor->count * md_dtype_bits(tensor->dtype) % 8;
    return used_bits && bytes[tensor->size_bytes - 1] >> used_bits;
}

static void write_elements(md_yaml_writer *yaml, const md_tensor *tensor) {
    md_yaml_put_key(yaml, "value");
    if (tensor->rank)
        md_yaml_begin_list(yaml, MD_YAML_FLOW);
    for (size_t i = 0; i < tensor->count; i++)
        md_metadef_write_element(yaml, tensor, i);
    if (tensor->rank)
        md_yaml_end(yaml);
}

static md_status write_dense(md_metadef_writer *writer, const md_tensor *tensor, md_str name) {
    if (tensor->encoding == MD_ENCODING_ABSENT)
        return md_error(MD_ERR_NOT_FOUND, "the model was read without its weights");
    if (tensor->dtype == MD_STRING || tensor->count <= MD_METADEF_MOST_INLINE) {
        MD_TRY(md_tensor_load(writer->scratch, tensor, &tensor));
        if (!has_stray_bits(tensor)) {
            write_elements(writer->yaml, tensor);
            return MD_OK;
        }
    }
    uint64_t hash;
    MD_TRY(md_weights_add(writer->weights, name, tensor, &hash));
    if (tensor->encoding == MD_ENCODING_VARINT)
        md_yaml_put_str_at(writer->yaml, "encoding", MD_STR("varint"));
    md_digits digits = md_metadef_hash_digits(hash);
    md_yaml_put_str_at(writer->yaml, "xxh3", md_str_of(digits.text));
    return MD_OK;
}

static md_status write_sparse_part(md_metadef_writer *writer, const char *key,
                                   const md_tensor *part, md_place place, md_str name) {
    MD_TRY(md_str_join(writer->scratch, name, ".", md_str_of(key), &name));
    md_yaml_put_key(writer->yaml, key);
    md_yaml_begin_map(writer->yaml, MD_YAML_FLOW);
    MD_TRY(md_metadef_write_tensor(writer, part, md_place_in(place, key), name));
    md_yaml_end(writer->yaml);
    return MD_OK;
}

md_status md_metadef_write_tensor(md_metadef_writer *writer, const md_tensor *tensor,
                                  md_place place, md_str name) {
    md_yaml_writer *yaml = writer->yaml;
    md_yaml_put_key(yaml, "dtype");
    md_yaml_put_plain(yaml, md_dtype_name(tensor->dtype));
    md_yaml_put_key(yaml, "shape");
    md_yaml_begin_list(yaml, MD_YAML_FLOW);
    for (int axis = 0; axis < tensor->rank; axis++)
        md_yaml_put_int(yaml, tensor->dims[axis]);
    md_yaml_end(yaml);
    MD_TRY(md_metadef_write_meta(writer, tensor->meta, place, NULL));
    if (tensor->encoding != MD_ENCODING_SPARSE)
        return write_dense(writer, tensor, name);
    md_yaml_put_key(yaml, "sparse");
    md_yaml_begin_map(yaml, MD_YAML_FLOW);
    MD_TRY(write_sparse_part(writer, "values", tensor->values, place, name));
    MD_TRY(write_sparse_part(writer, "indices", tensor->indices, place, name));
    md_yaml_end(yaml);
    return MD_OK;
}

static md_status write_dim(md_metadef_writer *writer, md_dim dim) {
    if (md_dim_is_constant(dim)) {
        md_yaml_put_int(writer->yaml, dim.value);
        return MD_OK;
    }
    if (!md_dim_is_expressible(dim)) {
        md_yaml_put_plain(writer->yaml, "null");
        return MD_OK;
    }
    md_str name = md_dim_name(dim);
    if (!name.size) {
        md_text_clear(writer->spelling);
        md_dim_print(writer->spelling, dim);
        MD_TRY(md_text_status(writer->spelling));
        name = md_text_str(writer->spelling);
    }
    if (md_metadef_scalar_kind(name) == MD_ATTR_STRING && !md_str_is(name, "?")) {
        md_yaml_put_str(writer->yaml, name);
        return MD_OK;
    }
    md_yaml_begin_map(writer->yaml, MD_YAML_FLOW);
    md_yaml_put_str_at(writer->yaml, "name", name);
    md_yaml_end(writer->yaml);
    return MD_OK;
}

md_status md_metadef_write_type(md_metadef_writer *writer, const md_type *type, md_place place) {
    md_yaml_writer *yaml = writer->yaml;
    if (type->kind != MD_TYPE_TENSOR || (!type->dtype && type->rank == MD_RANK_UNKNOWN))
        md_yaml_put_str_at(yaml, "type", md_str_of(md_metadef_type_kinds[type->kind]));
    if (type->dtype) {
        md_yaml_put_key(yaml, "dtype");
        md_yaml_put_plain(yaml, md_dtype_name(type->dtype));
    }
    if (type->rank != MD_RANK_UNKNOWN) {
        md_yaml_put_key(yaml, "shape");
        md_yaml_begin_list(yaml, MD_YAML_FLOW);
        for (int axis = 0; axis < type->rank; axis++)
            MD_TRY(write_dim(writer, type->dims[axis]));
        md_yaml_end(yaml);
    }
    if (type->element) {
        md_yaml_put_key(yaml, "element");
        md_yaml_begin_map(yaml, MD_YAML_FLOW);
        MD_TRY(md_metadef_write_type(writer, type->element, md_place_in(place, "element")));
        md_yaml_end(yaml);
    }
    /* This speaks of the axes, so it stands where it can be edited along with them. */
    if (type->meta && type->meta->count) {
        md_yaml_put_key(yaml, "annotations");
        md_attrs_owner owner = {.place = md_place_in(place, "annotations")};
        return md_metadef_write_attrs(writer, type->meta, owner);
    }
    return MD_OK;
}
