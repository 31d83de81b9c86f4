#include "ir/print.h"

#include "base/number.h"

#include <inttypes.h>

enum { MOST_ITEMS = 8, LONGEST_STRING = 200 };

void md_tensor_print_type(md_text *text, const md_tensor *tensor) {
    md_text_format(text, "%s[", md_dtype_name(tensor->dtype));
    for (int i = 0; i < tensor->rank; i++)
        md_text_format(text, "%s%" PRId64, i ? ", " : "", tensor->dims[i]);
    md_text_add(text, "]");
}

static void print_element(md_text *text, const md_tensor *tensor, size_t index) {
    if (tensor->dtype == MD_FLOAT64)
        md_text_add(text, md_digits_of_double(md_tensor_float(tensor, index)).text);
    else if (md_dtype_is_float(tensor->dtype))
        md_text_add(text, md_digits_of_float((float)md_tensor_float(tensor, index)).text);
    else if (tensor->dtype == MD_UINT64)
        md_text_format(text, "%" PRIu64, md_tensor_bits(tensor, index));
    else
        md_text_add_int(text, md_tensor_int(tensor, index));
}

void md_tensor_print(md_text *text, const md_tensor *tensor) {
    md_dtype dtype = tensor->dtype;
    bool is_number = md_dtype_is_float(dtype) || md_dtype_is_integer(dtype) || dtype == MD_BOOL;
    if (!is_number || tensor->encoding != MD_ENCODING_RAW || tensor->count > MOST_ITEMS ||
        tensor->rank > 1) {
        md_tensor_print_type(text, tensor);
        return;
    }
    md_text_add(text, tensor->rank ? "[" : "");
    for (size_t i = 0; i < tensor->count; i++) {
        md_text_add(text, i ? ", " : "");
        print_element(text, tensor, i);
    }
    md_text_add(text, tensor->rank ? "]" : "");
}

static void print_record(md_text *text, const md_attrs *record) {
    md_text_add(text, "{");
    for (size_t i = 0; i < record->count; i++) {
        md_text_add(text, i ? ", " : "");
        md_text_add_str(text, record->items[i].name);
        md_text_add(text, ": ");
        md_attr_print(text, &record->items[i]);
    }
    md_text_add(text, "}");
}

static void print_item(md_text *text, const md_attr *attr, size_t index) {
    switch (attr->kind) {
    case MD_ATTR_INT:
        md_text_add_int(text, attr->ints[index]);
        break;
    case MD_ATTR_FLOAT:
        md_text_add(text, md_digits_of_float(attr->floats[index]).text);
        break;
    case MD_ATTR_STRING:
        md_text_add_str(text, md_str_slice(attr->strings[index], 0, LONGEST_STRING));
        md_text_add(text, attr->strings[index].size > LONGEST_STRING ? "..." : "");
        break;
    case MD_ATTR_TENSOR:
        md_tensor_print(text, attr->tensors[index]);
        break;
    case MD_ATTR_GRAPH:
        md_text_add(text, "a graph");
        break;
    case MD_ATTR_TYPE:
        md_type_print(text, attr->types[index]);
        break;
    case MD_ATTR_RECORD:
        print_record(text, &attr->records[index]);
        break;
    }
}

void md_attr_print(md_text *text, const md_attr *attr) {
    if (attr->reference.size) {
        md_text_add(text, "@");
        md_text_add_str(text, attr->reference);
        return;
    }
    md_text_add(text, attr->is_list ? "[" : "");
    for (size_t i = 0; i < attr->count && i < MOST_ITEMS; i++) {
        md_text_add(text, i ? ", " : "");
        print_item(text, attr, i);
    }
    if (attr->count > MOST_ITEMS)
        md_text_format(text, ", and %zu more", attr->count - MOST_ITEMS);
    md_text_add(text, attr->is_list ? "]" : "");
}
