#include "ir/expr/datum.h"

#include "base/number.h"

enum { LARGEST_CONTENTS = 1 << 16 };

md_datum md_datum_bool(bool truth) {
    return (md_datum){.kind = MD_DATUM_BOOL, .truth = truth};
}

md_datum md_datum_int(int64_t value) {
    return (md_datum){.kind = MD_DATUM_INT, .dim = md_dim_of(value)};
}

md_datum md_datum_dim(md_dim dim) {
    return md_dim_is_unknown(dim) ? MD_UNKNOWN : (md_datum){.kind = MD_DATUM_INT, .dim = dim};
}

md_datum md_datum_float(double value) {
    return (md_datum){.kind = MD_DATUM_FLOAT, .real = value};
}

md_datum md_datum_string(md_str text) {
    return (md_datum){.kind = MD_DATUM_STRING, .text = text};
}

md_datum md_datum_list(const md_datum *items, size_t count) {
    return (md_datum){.kind = MD_DATUM_LIST, .items = items, .count = count};
}

md_datum md_datum_value(md_value *value) {
    return value ? (md_datum){.kind = MD_DATUM_VALUE, .value = value} : MD_NONE;
}

static md_datum attr_item(const md_attr *attr, size_t index) {
    switch (attr->kind) {
    case MD_ATTR_INT:
        return md_datum_int(attr->ints[index]);
    case MD_ATTR_FLOAT:
        return md_datum_float(attr->floats[index]);
    case MD_ATTR_STRING:
        return md_datum_string(attr->strings[index]);
    case MD_ATTR_TENSOR:
        return (md_datum){.kind = MD_DATUM_TENSOR, .tensor = attr->tensors[index]};
    case MD_ATTR_GRAPH:
        return (md_datum){.kind = MD_DATUM_GRAPH, .graph = attr->graphs[index]};
    case MD_ATTR_RECORD:
        return (md_datum){.kind = MD_DATUM_RECORD, .record = &attr->records[index]};
    default:
        return MD_UNKNOWN;
    }
}

md_status md_datum_of_attr(md_arena *arena, const md_attr *attr, md_datum *out_datum) {
    if (!attr || attr->reference.size) {
        *out_datum = attr ? MD_UNKNOWN : MD_NONE;
    } else if (!attr->is_list) {
        *out_datum = attr->count ? attr_item(attr, 0) : MD_NONE;
    } else {
        md_datum *items;
        MD_NEW(arena, items, attr->count);
        for (size_t i = 0; i < attr->count; i++)
            items[i] = attr_item(attr, i);
        *out_datum = md_datum_list(items, attr->count);
    }
    return MD_OK;
}

md_status md_datum_of_shape(md_arena *arena, const md_type *type, md_datum *out_datum) {
    *out_datum = MD_UNKNOWN;
    if (type->rank == MD_RANK_UNKNOWN)
        return MD_OK;
    md_datum *items;
    MD_NEW(arena, items, (size_t)type->rank);
    for (int axis = 0; axis < type->rank; axis++)
        items[axis] = md_datum_dim(type->dims[axis]);
    *out_datum = md_datum_list(items, (size_t)type->rank);
    return MD_OK;
}

const md_tensor *md_datum_tensor(md_datum datum) {
    if (datum.kind == MD_DATUM_VALUE)
        return datum.value->fact.tensor;
    return datum.kind == MD_DATUM_TENSOR ? datum.tensor : NULL;
}

static md_datum tensor_element(const md_tensor *tensor, size_t index) {
    if (tensor->dtype == MD_STRING)
        return md_datum_string(((const md_str *)tensor->data)[index]);
    if (tensor->dtype == MD_BOOL)
        return md_datum_bool(md_tensor_int(tensor, index));
    if (md_dtype_is_float(tensor->dtype))
        return md_datum_float(md_tensor_float(tensor, index));
    if (md_dtype_is_complex(tensor->dtype) ||
        (tensor->dtype == MD_UINT64 && md_tensor_int(tensor, index) < 0))
        return MD_UNKNOWN;
    return md_datum_int(md_tensor_int(tensor, index));
}

md_status md_datum_contents(md_arena *arena, md_datum datum, md_datum *out_datum) {
    *out_datum = datum;
    if (datum.kind != MD_DATUM_VALUE && datum.kind != MD_DATUM_TENSOR)
        return MD_OK;
    *out_datum = MD_UNKNOWN;
    const md_tensor *tensor = md_datum_tensor(datum);
    int64_t count = tensor ? (int64_t)tensor->count : 0;
    if (!tensor && !(datum.value->fact.elements && md_type_count(datum.value->fact.type, &count)))
        return MD_OK;
    if (count > LARGEST_CONTENTS)
        return MD_OK;
    if (tensor && tensor->encoding != MD_ENCODING_RAW)
        MD_TRY(md_tensor_load(arena, tensor, &tensor));
    md_datum *items;
    MD_NEW(arena, items, (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++)
        items[i] = tensor ? tensor_element(tensor, i) : md_datum_dim(datum.value->fact.elements[i]);
    int rank = tensor ? tensor->rank : datum.value->fact.type->rank;
    *out_datum = rank == 0 ? items[0] : md_datum_list(items, (size_t)count);
    return MD_OK;
}

bool md_datum_to_int(md_datum datum, int64_t *out_value) {
    *out_value = 0;
    if (datum.kind == MD_DATUM_BOOL)
        *out_value = datum.truth;
    else if (datum.kind == MD_DATUM_INT && md_dim_is_constant(datum.dim))
        *out_value = datum.dim.value;
    else
        return false;
    return true;
}

bool md_datum_to_float(md_datum datum, double *out_value) {
    int64_t integer;
    bool is_integer = md_datum_to_int(datum, &integer);
    *out_value = datum.kind == MD_DATUM_FLOAT ? datum.real : (double)integer;
    return is_integer || datum.kind == MD_DATUM_FLOAT;
}

bool md_datum_is_true(md_datum datum) {
    double number;
    if (md_datum_to_float(datum, &number))
        return number != 0;
    if (datum.kind == MD_DATUM_STRING)
        return datum.text.size > 0;
    if (datum.kind == MD_DATUM_LIST)
        return datum.count > 0;
    return datum.kind > MD_DATUM_LIST;
}

static md_datum lists_equal(md_dim_pool *dims, md_datum a, md_datum b) {
    md_datum result = md_datum_bool(a.count == b.count);
    for (size_t i = 0; i < a.count && a.count == b.count; i++) {
        md_datum same = md_datum_equal(dims, a.items[i], b.items[i]);
        if (same.kind == MD_DATUM_UNKNOWN)
            result = same;
        else if (!same.truth)
            return same;
    }
    return result;
}

static md_datum sizes_equal(md_dim_pool *dims, md_dim a, md_dim b) {
    if (md_dim_equal(a, b))
        return md_datum_bool(true);
    return md_dim_less(dims, a, b) || md_dim_less(dims, b, a) ? md_datum_bool(false) : MD_UNKNOWN;
}

md_datum md_datum_equal(md_dim_pool *dims, md_datum a, md_datum b) {
    if (a.kind == MD_DATUM_UNKNOWN || b.kind == MD_DATUM_UNKNOWN)
        return MD_UNKNOWN;
    if (a.kind == MD_DATUM_INT && b.kind == MD_DATUM_INT)
        return sizes_equal(dims, a.dim, b.dim);
    double first;
    double second;
    if (md_datum_to_float(a, &first) && md_datum_to_float(b, &second))
        return md_datum_bool(first == second);
    if (md_datum_tensor(a) && md_datum_tensor(b))
        return md_datum_bool(md_tensor_equal(md_datum_tensor(a), md_datum_tensor(b)));
    bool are_numbers = a.kind >= MD_DATUM_BOOL && a.kind <= MD_DATUM_FLOAT &&
                       b.kind >= MD_DATUM_BOOL && b.kind <= MD_DATUM_FLOAT;
    if (a.kind != b.kind)
        return are_numbers ? MD_UNKNOWN : md_datum_bool(false);
    switch (a.kind) {
    case MD_DATUM_STRING:
        return md_datum_bool(md_str_equal(a.text, b.text));
    case MD_DATUM_LIST:
        return lists_equal(dims, a, b);
    case MD_DATUM_RECORD:
        return md_datum_bool(md_attrs_equal(a.record, b.record));
    case MD_DATUM_VALUE:
        return md_datum_bool(a.value == b.value);
    case MD_DATUM_GRAPH:
        return md_datum_bool(a.graph == b.graph);
    default:
        return md_datum_bool(true);
    }
}

enum { PRINTED_ELEMENTS = 6 };

static void print_float(md_text *text, double value) {
    bool is_single = (double)(float)value == value;
    md_text_add(text, is_single ? md_digits_of_float((float)value).text
                                : md_digits_of_double(value).text);
}

/* False, with nothing printed, for a tensor that is better known by its name. */
static bool print_small_tensor(md_text *text, const md_tensor *tensor) {
    if (!tensor || tensor->encoding != MD_ENCODING_RAW || tensor->count > PRINTED_ELEMENTS)
        return false;
    bool is_scalar = tensor->count == 1 && (tensor->rank == 0 || md_dtype_is_float(tensor->dtype));
    md_text_add(text, is_scalar ? "" : "[");
    for (size_t i = 0; i < tensor->count; i++) {
        md_text_add(text, i ? ", " : "");
        md_datum_print(text, tensor_element(tensor, i));
    }
    md_text_add(text, is_scalar ? "" : "]");
    return true;
}

void md_datum_print(md_text *text, md_datum datum) {
    if (print_small_tensor(text, md_datum_tensor(datum)))
        return;
    switch (datum.kind) {
    case MD_DATUM_BOOL:
        md_text_add(text, datum.truth ? "true" : "false");
        break;
    case MD_DATUM_INT:
        md_dim_print(text, datum.dim);
        break;
    case MD_DATUM_FLOAT:
        print_float(text, datum.real);
        break;
    case MD_DATUM_STRING:
        md_text_add_str(text, datum.text);
        break;
    case MD_DATUM_LIST:
        md_text_add(text, "[");
        for (size_t i = 0; i < datum.count; i++) {
            md_text_add(text, i ? ", " : "");
            md_datum_print(text, datum.items[i]);
        }
        md_text_add(text, "]");
        break;
    case MD_DATUM_VALUE:
        md_text_add_str(text, datum.value->name.size ? datum.value->name : MD_STR("a new value"));
        break;
    default:
        md_text_add(text, md_datum_kind_name(datum));
    }
}

const char *md_datum_kind_name(md_datum datum) {
    static const char *const names[] = {
        "none",   "unknown",  "a truth value", "an integer", "a number", "a string",
        "a list", "a record", "a value",       "a tensor",   "a graph",
    };
    return names[datum.kind];
}
