#include "formats/metadef/spelling.h"

#include <math.h>

const char *const md_metadef_type_kinds[MD_TYPE_OPAQUE + 1] = {
    "unknown", "tensor", "sparse_tensor", "sequence", "map", "optional", "opaque"};
const char *const md_metadef_model_keys[] = {"needs", "rules", "plugins", "verified", NULL};
const char *const md_metadef_graph_keys[] = {"resource", NULL};
const char *const md_metadef_node_keys[] = {"overload", "affinity", "ignored", NULL};
const char *const md_mark_names[MD_MARK_COUNT] = {"unnamed", "undeclared", "redeclared", "untyped"};

static const char hex_digits[] = "0123456789abcdef";

md_digits md_metadef_hash_digits(uint64_t hash) {
    md_digits digits = {{0}};
    for (int i = 0; i < 16; i++)
        digits.text[i] = hex_digits[(hash >> (60 - 4 * i)) & 15];
    return digits;
}

bool md_metadef_parse_hex(md_str digits, uint64_t *out_value) {
    *out_value = 0;
    for (size_t i = 0; i < digits.size; i++) {
        const char *digit = memchr(hex_digits, digits.data[i] | ' ', 16);
        if (!digit)
            return false;
        *out_value = *out_value << 4 | (uint64_t)(digit - hex_digits);
    }
    return digits.size > 0 && digits.size <= 16;
}

static bool is_made_of(md_str text, const char *set) {
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i] || !strchr(set, text.data[i]))
            return false;
    return text.size > 0;
}

static bool is_one_of(md_str text, const char *first, const char *second, const char *third) {
    return md_str_is(text, first) || md_str_is(text, second) || md_str_is(text, third);
}

md_attr_kind md_metadef_scalar_kind(md_str text) {
    bool has_sign = md_str_starts_with(text, "-") || md_str_starts_with(text, "+");
    md_str magnitude = md_str_slice(text, has_sign, text.size);
    if (is_made_of(magnitude, "0123456789") || is_one_of(text, "true", "True", "TRUE") ||
        is_one_of(text, "false", "False", "FALSE"))
        return MD_ATTR_INT;
    double number;
    if ((is_made_of(text, "0123456789.eE+-") && md_parse_double(text, &number)) ||
        is_one_of(magnitude, ".inf", ".Inf", ".INF") || is_one_of(text, ".nan", ".NaN", ".NAN") ||
        md_str_starts_with(text, "nan(0x"))
        return MD_ATTR_FLOAT;
    return MD_ATTR_STRING;
}

uint64_t md_metadef_usual_nan(md_dtype dtype) {
    if (dtype == MD_FLOAT64)
        return UINT64_C(0x7FF8000000000000);
    return dtype == MD_FLOAT32 ? 0x7FC00000 : md_minifloat_encode(dtype, NAN, false);
}

md_tensor md_metadef_complex_parts(const md_tensor *tensor) {
    md_tensor parts = *tensor;
    parts.dtype = tensor->dtype == MD_COMPLEX64 ? MD_FLOAT32 : MD_FLOAT64;
    parts.count *= 2;
    return parts;
}

bool md_metadef_parse_kind(md_str word, md_attr_kind *out_kind, bool *out_is_list) {
    bool is_list = md_str_ends_with(word, "s");
    for (md_attr_kind kind = MD_ATTR_INT; kind <= MD_ATTR_RECORD; kind++) {
        if (md_str_is(word, md_attr_kind_name(kind, is_list))) {
            *out_kind = kind;
            *out_is_list = is_list;
            return true;
        }
    }
    return false;
}

int md_metadef_usual_opset(const md_opsets *opsets, md_str op, const md_opdef *def) {
    if (md_str_starts_with(op, "onnx."))
        return md_opsets_version(opsets, MD_STR(""));
    if (def && def->is_semantic)
        return 1;
    size_t dot = md_str_find_last(op, '.');
    return dot == MD_STR_NOT_FOUND ? 0 : md_opsets_version(opsets, md_str_slice(op, 0, dot));
}

bool md_metadef_is_dtype_attr(const md_opdef *def, md_str name) {
    const md_attr_def *attr = def ? md_signature_attr(md_opdef_newest(def), name) : NULL;
    return attr && attr->types_output && attr->kind == MD_ATTR_INT && !attr->is_list;
}
