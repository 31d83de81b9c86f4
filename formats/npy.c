#include "formats/npy.h"

#include "base/number.h"
#include "base/text.h"
#include "base/unicode.h"

#include <inttypes.h>

#define MAGIC "\x93NUMPY"

enum { VERSION_AT = 6, LENGTH_AT = 8, ALIGNMENT = 64, CHARACTER_BYTES = 4 };

static const char *const codes[MD_DTYPE_COUNT] = {
    [MD_BOOL] = "b1",      [MD_INT8] = "i1",        [MD_INT16] = "i2",   [MD_INT32] = "i4",
    [MD_INT64] = "i8",     [MD_UINT8] = "u1",       [MD_UINT16] = "u2",  [MD_UINT32] = "u4",
    [MD_UINT64] = "u8",    [MD_FLOAT16] = "f2",     [MD_FLOAT32] = "f4", [MD_FLOAT64] = "f8",
    [MD_COMPLEX64] = "c8", [MD_COMPLEX128] = "c16",
};

typedef struct layout {
    md_dtype dtype;
    size_t item_bytes;
    size_t word_bytes; /* What byte order applies to: a number, half of one, or a character. */
    bool is_big_endian;
    bool is_fortran_order;
    int rank;
    int64_t dims[MD_MAX_RANK];
} layout;

bool md_npy_recognises(md_str bytes) {
    return md_str_starts_with(bytes, MAGIC);
}

/* The header is a Python dictionary. This gives what follows a key's colon. */
static md_str value_of(md_str header, const char *key) {
    size_t at = md_str_find(header, md_str_of(key));
    md_str rest = md_str_slice(header, at, header.size);
    md_str_cut(&rest, ':');
    return md_str_trim(rest);
}

static md_status read_type(md_str text, layout *array) {
    if (!md_str_starts_with(text, "'") && !md_str_starts_with(text, "\""))
        return md_error(MD_ERR_UNSUPPORTED, "its elements are not of one plain type");
    md_str rest = md_str_slice(text, 1, text.size);
    md_str name = md_str_cut(&rest, text.data[0]);
    md_str code = md_str_slice(name, 1, name.size);
    array->is_big_endian = md_str_starts_with(name, ">");
    for (md_dtype dtype = 0; dtype < MD_DTYPE_COUNT; dtype++) {
        if (codes[dtype] && md_str_is(code, codes[dtype])) {
            array->dtype = dtype;
            array->item_bytes = md_dtype_bits(dtype) / 8;
            array->word_bytes = array->item_bytes / (md_dtype_is_complex(dtype) ? 2 : 1);
            return MD_OK;
        }
    }
    if (md_str_starts_with(code, "O"))
        return md_error(MD_ERR_UNSUPPORTED, "it holds pickled objects; for text, use astype(str)");
    uint64_t width;
    bool is_text = md_str_starts_with(code, "U") || md_str_starts_with(code, "S");
    if (!is_text || !md_parse_uint(md_str_slice(code, 1, code.size), &width) || width == 0 ||
        width > INT32_MAX)
        return md_error(MD_ERR_UNSUPPORTED, "the type '%.*s' is not supported", MD_STR_ARG(name));
    array->dtype = MD_STRING;
    array->word_bytes = code.data[0] == 'U' ? CHARACTER_BYTES : 1;
    array->item_bytes = width * array->word_bytes;
    return MD_OK;
}

static md_status read_shape(md_str text, layout *array) {
    size_t end = md_str_find(text, MD_STR(")"));
    if (!md_str_starts_with(text, "(") || end == MD_STR_NOT_FOUND)
        return md_error(MD_ERR_INVALID, "its header has no shape");
    for (md_str rest = md_str_trim(md_str_slice(text, 1, end)); rest.size; array->rank++) {
        md_str size = md_str_trim(md_str_cut(&rest, ','));
        size.size -= md_str_ends_with(size, "L"); /* Python 2 wrote long integers so. */
        if (array->rank == MD_MAX_RANK || !md_parse_int(size, &array->dims[array->rank]))
            return md_error(MD_ERR_INVALID, "the shape in its header is damaged");
    }
    return MD_OK;
}

static md_status read_header(md_str bytes, layout *array, md_str *out_data) {
    if (!md_npy_recognises(bytes) || bytes.size < LENGTH_AT + sizeof(uint32_t))
        return md_error(MD_ERR_INVALID, "it is not a .npy file");
    uint8_t version = (uint8_t)bytes.data[VERSION_AT];
    if (version < 1 || version > 3)
        return md_error(MD_ERR_UNSUPPORTED, "version %d of .npy is unknown", version);
    size_t start = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    uint32_t length = 0;
    memcpy(&length, bytes.data + LENGTH_AT, start - LENGTH_AT);
    if (length > bytes.size - start)
        return md_error(MD_ERR_INVALID, "the file is cut short in its header");
    md_str header = md_str_slice(bytes, start, start + length);
    *out_data = md_str_slice(bytes, start + length, bytes.size);
    array->is_fortran_order = md_str_starts_with(value_of(header, "fortran_order"), "True");
    MD_TRY(read_type(value_of(header, "descr"), array));
    return read_shape(value_of(header, "shape"), array);
}

/* Where the element with this row-major index lies, if the first axis varies fastest. */
static size_t fortran_index(const layout *array, size_t index) {
    size_t place = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)array->dims[axis];
        place = place * size + index % size;
        index /= size;
    }
    return place;
}

static md_status rearrange(md_arena *arena, const layout *array, size_t count, md_str *data) {
    char *copy;
    MD_NEW(arena, copy, data->size);
    /* Words are a power of two long, so this reverses the bytes within each. */
    size_t flip = array->is_big_endian ? array->word_bytes - 1 : 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = array->is_fortran_order ? fortran_index(array, i) : i;
        for (size_t byte = 0; byte < array->item_bytes; byte++)
            copy[i * array->item_bytes + byte] =
                data->data[place * array->item_bytes + (byte ^ flip)];
    }
    data->data = copy;
    return MD_OK;
}

/* An item is bytes or UTF-32, and padded with zeros. */
static md_status read_string(md_arena *arena, const layout *array, md_str item, md_str *out_text) {
    if (array->word_bytes == CHARACTER_BYTES) {
        char *utf8;
        size_t size = 0;
        MD_NEW(arena, utf8, item.size);
        for (size_t at = 0; at < item.size; at += CHARACTER_BYTES) {
            uint32_t code_point;
            memcpy(&code_point, item.data + at, CHARACTER_BYTES);
            if (code_point > 0x10FFFF)
                return md_error(MD_ERR_INVALID, "a string is not Unicode");
            size += md_utf8_encode(code_point, utf8 + size);
        }
        item = (md_str){utf8, size};
    }
    while (item.size && item.data[item.size - 1] == '\0')
        item.size--;
    *out_text = item;
    return MD_OK;
}

md_status md_npy_read(md_arena *arena, md_str bytes, const md_tensor **out_tensor) {
    layout array = {0};
    md_str data = {0};
    size_t count;
    size_t size_bytes;
    MD_TRY(read_header(bytes, &array, &data));
    MD_TRY(md_tensor_measure(array.dtype, array.rank, array.dims, &count, &size_bytes));
    if (__builtin_mul_overflow(count, array.item_bytes, &size_bytes) || size_bytes != data.size)
        return md_error(MD_ERR_INVALID,
                        "its shape needs %zu values of %zu bytes, and it holds %zu bytes", count,
                        array.item_bytes, data.size);
    if (array.is_big_endian || array.is_fortran_order)
        MD_TRY(rearrange(arena, &array, count, &data));

    md_tensor *tensor;
    if (array.dtype != MD_STRING) {
        MD_TRY(md_tensor_wrap(arena, array.dtype, array.rank, array.dims, MD_ENCODING_RAW, data,
                              &tensor));
        return md_tensor_load(arena, tensor, out_tensor);
    }
    MD_TRY(md_tensor_create(arena, MD_STRING, array.rank, array.dims, &tensor));
    *out_tensor = tensor;
    for (size_t i = 0; i < count; i++)
        MD_TRY(read_string(arena, &array,
                           (md_str){data.data + i * array.item_bytes, array.item_bytes},
                           (md_str *)tensor->data + i));
    return MD_OK;
}

static md_status write_header(md_arena *scratch, const md_tensor *tensor, const char *code,
                              md_output *output) {
    md_text *header;
    MD_TRY(md_text_create(scratch, &header));
    md_text_format(header, "{'descr': '<%s', 'fortran_order': False, 'shape': (", code);
    for (int axis = 0; axis < tensor->rank; axis++)
        md_text_format(header, "%" PRId64 ", ", tensor->dims[axis]);
    md_text_add(header, ")}");
    size_t start = LENGTH_AT + sizeof(uint16_t);
    md_text_format(header, "%*s\n", (int)(-(start + header->size + 1) % ALIGNMENT), "");
    MD_TRY(md_text_status(header));
    uint16_t length = (uint16_t)header->size; /* The limit on rank keeps it small. */
    md_output_write(output, MD_STR(MAGIC "\1\0"));
    md_output_write(output, (md_str){(const char *)&length, sizeof length});
    md_output_write(output, md_text_str(header));
    return MD_OK;
}

static md_status write_strings(md_arena *scratch, const md_tensor *tensor, md_output *output) {
    const md_str *strings = tensor->data;
    size_t width = 1; /* The most bytes in any, which bounds its characters. */
    for (size_t i = 0; i < tensor->count; i++) {
        if (!md_utf8_is_valid(strings[i]))
            return md_error(MD_ERR_UNSUPPORTED, "a string is not UTF-8; write a .pb file instead");
        width = strings[i].size > width ? strings[i].size : width;
    }
    char code[24];
    md_format(code, sizeof code, "U%zu", width);
    MD_TRY(write_header(scratch, tensor, code, output));
    for (size_t i = 0; i < tensor->count; i++) {
        md_str rest = strings[i];
        for (size_t j = 0; j < width; j++) {
            uint32_t code_point = 0;
            if (rest.size)
                rest = md_str_slice(rest, md_utf8_decode(rest, &code_point), rest.size);
            md_output_write(output, (md_str){(const char *)&code_point, CHARACTER_BYTES});
        }
    }
    return MD_OK;
}

md_status md_npy_write(md_arena *scratch, const md_tensor *tensor, md_output *output) {
    MD_TRY(md_tensor_load(scratch, tensor, &tensor));
    if (tensor->dtype == MD_STRING)
        return write_strings(scratch, tensor, output);
    if (!codes[tensor->dtype])
        return md_error(MD_ERR_UNSUPPORTED, "NumPy has no %s; write a .pb file instead",
                        md_dtype_name(tensor->dtype));
    MD_TRY(write_header(scratch, tensor, codes[tensor->dtype], output));
    md_output_write(output, md_tensor_bytes(tensor));
    return MD_OK;
}
