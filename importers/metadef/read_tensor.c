/* Reads tensors and types. */
#include "importers/metadef/reader.h"

#include "base/suggest.h"

typedef struct tensor_form {
    md_dtype dtype;
    int rank;
    int64_t dims[MD_MAX_RANK];
} tensor_form;

typedef MD_VEC(const md_yaml *) leaves;

md_status md_metadef_read_dtype(const md_yaml *item, md_dtype *out_dtype) {
    md_suggestion suggestion = {0};
    MD_TRY(md_yaml_to_str(item, &suggestion.typed));
    *out_dtype = md_dtype_of_name(suggestion.typed);
    if (*out_dtype)
        return MD_OK;
    for (md_dtype dtype = MD_FLOAT32; dtype < MD_DTYPE_COUNT; dtype++)
        md_suggestion_offer(&suggestion, md_str_of(md_dtype_name(dtype)));
    return md_metadef_at(item, md_suggestion_error(&suggestion, MD_ERR_INVALID, "dtype"));
}

static md_status read_rank(const md_yaml *shape, int *out_rank) {
    MD_TRY(md_yaml_expect(shape, MD_YAML_LIST));
    if (shape->count > MD_MAX_RANK)
        return md_yaml_error(shape, "rank %u is above the limit of %d", shape->count, MD_MAX_RANK);
    *out_rank = (int)shape->count;
    return MD_OK;
}

static md_status collect_leaves(md_arena *scratch, const md_yaml *item, leaves *found) {
    if (item->kind != MD_YAML_LIST) {
        MD_PUSH(scratch, found, item);
        return md_yaml_expect(item, MD_YAML_SCALAR);
    }
    for (size_t i = 0; i < item->count; i++) {
        if (md_yaml_item_count(&item->items[i]) != md_yaml_item_count(&item->items[0]) &&
            (item->items[i].kind == MD_YAML_LIST || item->items[0].kind == MD_YAML_LIST))
            return md_yaml_error(&item->items[i], "the rows of this value differ in length");
        MD_TRY(collect_leaves(scratch, &item->items[i], found));
    }
    return MD_OK;
}

/* As a person would mean it: whole numbers are int64, and any other number makes it float32. */
static md_dtype guess_dtype(const leaves *values) {
    md_dtype dtype = values->count ? MD_BOOL : MD_FLOAT32;
    for (size_t i = 0; i < values->count; i++) {
        md_str text = md_yaml_str(values->items[i]);
        int64_t number;
        if (md_metadef_scalar_kind(text) != MD_ATTR_INT)
            return MD_FLOAT32;
        if (md_parse_int(text, &number))
            dtype = MD_INT64;
    }
    return dtype;
}

static void guess_shape(const md_yaml *value, tensor_form *form) {
    for (; md_yaml_is(value, MD_YAML_LIST) && form->rank < MD_MAX_RANK;
         value = value->count ? value->items : NULL)
        form->dims[form->rank++] = value->count;
}

static md_status read_form(const md_yaml *map, const leaves *values, tensor_form *form) {
    const md_yaml *value = md_yaml_get(map, "value");
    const md_yaml *dtype = md_yaml_get(map, "dtype");
    const md_yaml *shape = md_yaml_get(map, "shape");
    if (!value) {
        MD_TRY(md_yaml_require(map, "dtype", &dtype));
        MD_TRY(md_yaml_require(map, "shape", &shape));
    }
    if (dtype)
        MD_TRY(md_metadef_read_dtype(dtype, &form->dtype));
    else
        form->dtype = guess_dtype(values);
    if (!shape) {
        guess_shape(value, form);
        form->rank -= form->rank && md_dtype_is_complex(form->dtype);
        return MD_OK;
    }
    MD_TRY(read_rank(shape, &form->rank));
    for (int axis = 0; axis < form->rank; axis++)
        MD_TRY(md_yaml_to_int(&shape->items[axis], &form->dims[axis]));
    return MD_OK;
}

static md_status read_inline(md_arena *arena, const md_yaml *value, const leaves *values,
                             const tensor_form *form, md_tensor **out_tensor) {
    size_t count;
    size_t size_bytes;
    MD_TRY(md_metadef_at(
        value, md_tensor_measure(form->dtype, form->rank, form->dims, &count, &size_bytes)));
    bool is_complex = md_dtype_is_complex(form->dtype);
    count *= is_complex ? 2 : 1;
    if (values->count != count)
        return md_yaml_error(value, "the shape needs %zu value%s, and there %s %zu", count,
                             count == 1 ? "" : "s", values->count == 1 ? "is" : "are",
                             values->count);
    MD_TRY(md_tensor_create(arena, form->dtype, form->rank, form->dims, out_tensor));
    md_tensor target = is_complex ? md_metadef_complex_parts(*out_tensor) : **out_tensor;
    for (size_t i = 0; i < count; i++)
        MD_TRY(form->dtype == MD_STRING
                   ? md_metadef_read_str(arena, values->items[i], (md_str *)target.data + i)
                   : md_metadef_read_number(values->items[i], &target, i));
    return MD_OK;
}

static md_status find_stored(md_metadef_reader *reader, uint64_t hash, md_encoding encoding,
                             const tensor_form *form, md_tensor **out_tensor) {
    md_str bytes;
    if (form->dtype == MD_STRING)
        return md_error(MD_ERR_INVALID, "strings need a 'value', and cannot be stored");
    if (reader->use == MD_WITHOUT_WEIGHTS) {
        encoding = MD_ENCODING_ABSENT;
        bytes = (md_str){md_arena_copy(reader->arena, &hash, 1, sizeof hash), sizeof hash};
        MD_NEED(bytes.data);
    } else if (!reader->has_weights) {
        return md_error(MD_ERR_INVALID, "this tensor is stored, and the file names no 'weights'");
    } else if (!md_weights_find(&reader->weights, hash, &bytes)) {
        return md_error(MD_ERR_INVALID, "the weights file holds no tensor with this xxh3");
    }
    /* A varint takes a byte at least, so this bounds what decoding would allocate. */
    MD_TRY(md_tensor_wrap(reader->arena, form->dtype, form->rank, form->dims, encoding, bytes,
                          out_tensor));
    if (encoding == MD_ENCODING_VARINT && (*out_tensor)->count / 4 > bytes.size)
        return md_error(MD_ERR_INVALID, "its shape needs more values than it holds");
    if (encoding == MD_ENCODING_ABSENT || (*out_tensor)->count > MD_SMALL_TENSOR)
        return MD_OK;
    const md_tensor *loaded;
    MD_TRY(md_tensor_load(reader->arena, *out_tensor, &loaded));
    **out_tensor = *loaded;
    return MD_OK;
}

static md_status read_stored(md_metadef_reader *reader, const md_yaml *map, const tensor_form *form,
                             md_tensor **out_tensor) {
    const md_yaml *digits = md_yaml_get(map, "xxh3");
    const md_yaml *encoding = md_yaml_get(map, "encoding");
    uint64_t hash;
    if (!md_metadef_parse_hex(md_yaml_str(digits), &hash))
        return md_yaml_error(digits, "expected 16 hexadecimal digits for 'xxh3'");
    if (encoding && !md_str_is(md_yaml_str(encoding), "varint"))
        return md_yaml_error(encoding, "the only encoding is 'varint'");
    return md_metadef_at(map,
                         find_stored(reader, hash, encoding ? MD_ENCODING_VARINT : MD_ENCODING_RAW,
                                     form, out_tensor));
}

static md_status read_sparse_part(md_metadef_reader *reader, const md_yaml *sparse, const char *key,
                                  md_place place, const md_tensor **out_part) {
    const md_yaml *map;
    MD_TRY(md_yaml_require(sparse, key, &map));
    MD_TRY(md_yaml_check_keys(map, "dtype shape value xxh3 encoding"));
    return md_metadef_read_tensor(reader, map, md_place_in(place, key), out_part);
}

static md_status read_sparse(md_metadef_reader *reader, const md_yaml *sparse, md_place place,
                             const tensor_form *form, md_tensor **out_tensor) {
    MD_TRY(md_yaml_check_keys(sparse, "values indices"));
    MD_TRY(md_metadef_at(sparse, md_tensor_wrap(reader->arena, form->dtype, form->rank, form->dims,
                                                MD_ENCODING_SPARSE, MD_STR(""), out_tensor)));
    md_tensor *tensor = *out_tensor;
    MD_TRY(read_sparse_part(reader, sparse, "values", place, &tensor->values));
    MD_TRY(read_sparse_part(reader, sparse, "indices", place, &tensor->indices));
    if (tensor->values->dtype != tensor->dtype)
        return md_yaml_error(sparse, "its values must be %s", md_dtype_name(tensor->dtype));
    return MD_OK;
}

md_status md_metadef_read_tensor(md_metadef_reader *reader, const md_yaml *map, md_place place,
                                 const md_tensor **out_tensor) {
    const md_yaml *value = md_yaml_get(map, "value");
    const md_yaml *sparse = md_yaml_get(map, "sparse");
    if ((value != NULL) + (sparse != NULL) + (md_yaml_get(map, "xxh3") != NULL) != 1)
        return md_yaml_error(map, "a tensor needs just one of 'value', 'xxh3' and 'sparse'");
    leaves values = {0};
    tensor_form form = {0};
    md_tensor *tensor = NULL;
    if (value)
        MD_TRY(collect_leaves(reader->scratch, value, &values));
    MD_TRY(read_form(map, &values, &form));
    if (value)
        MD_TRY(read_inline(reader->arena, value, &values, &form, &tensor));
    else if (sparse)
        MD_TRY(read_sparse(reader, sparse, place, &form, &tensor));
    else
        MD_TRY(read_stored(reader, map, &form, &tensor));
    *out_tensor = tensor;
    return md_metadef_read_note(reader, place, &tensor->meta);
}

static md_status read_dim(md_metadef_reader *reader, const md_yaml *item, md_dim *out_dim) {
    md_str name = md_yaml_str(item);
    *out_dim = md_dim_unknown();
    if (md_yaml_is_null(item) || md_str_is(name, "?"))
        return MD_OK;
    if (item->kind == MD_YAML_MAP) {
        MD_TRY(md_yaml_check_keys(item, "name"));
        MD_TRY(md_yaml_require(item, "name", &item));
    } else if (!item->is_binary && md_metadef_scalar_kind(name) != MD_ATTR_STRING) {
        *out_dim = md_dim_of(0);
        return md_yaml_to_int(item, &out_dim->value);
    }
    if (item->is_binary || item->kind != MD_YAML_SCALAR)
        MD_TRY(md_metadef_read_str(reader->scratch, item, &name));
    else
        name = md_yaml_str(item);
    *out_dim = md_dim_symbol(reader->model->dims, name);
    return MD_OK;
}

static md_status read_type_kind(const md_yaml *item, md_type_kind *out_kind) {
    md_suggestion suggestion = {0};
    MD_TRY(md_yaml_to_str(item, &suggestion.typed));
    for (*out_kind = MD_TYPE_UNKNOWN; *out_kind <= MD_TYPE_OPAQUE; ++*out_kind) {
        if (md_str_is(suggestion.typed, md_metadef_type_kinds[*out_kind]))
            return MD_OK;
        md_suggestion_offer(&suggestion, md_str_of(md_metadef_type_kinds[*out_kind]));
    }
    if (md_dtype_of_name(suggestion.typed))
        return md_yaml_error(item, "write 'dtype: %s'", item->text);
    return md_metadef_at(item, md_suggestion_error(&suggestion, MD_ERR_INVALID, "type"));
}

static md_status read_shape(md_metadef_reader *reader, const md_yaml *shape, md_type *type) {
    if (type->kind != MD_TYPE_TENSOR && type->kind != MD_TYPE_SPARSE_TENSOR)
        return md_yaml_error(shape, "only a tensor has a shape");
    md_dim *dims;
    MD_TRY(read_rank(shape, &type->rank));
    MD_NEW(reader->arena, dims, shape->count);
    for (size_t axis = 0; axis < shape->count; axis++)
        MD_TRY(read_dim(reader, &shape->items[axis], &dims[axis]));
    type->dims = dims;
    return MD_OK;
}

static md_status read_annotations(md_metadef_reader *reader, const md_yaml *map, md_place place,
                                  md_type *type) {
    md_attrs *meta;
    MD_NEW(reader->arena, meta, 1);
    type->meta = meta;
    return md_metadef_read_attrs(reader, map, (md_attrs_context){place}, meta);
}

md_status md_metadef_read_type(md_metadef_reader *reader, const md_yaml *map, md_place place,
                               const md_type **out_type) {
    const md_yaml *kind = md_yaml_get(map, "type");
    const md_yaml *dtype = md_yaml_get(map, "dtype");
    const md_yaml *shape = md_yaml_get(map, "shape");
    const md_yaml *element = md_yaml_get(map, "element");
    const md_yaml *annotations = md_yaml_get(map, "annotations");
    *out_type = NULL;
    if (!kind && !dtype && !shape && !element && !annotations)
        return MD_OK;
    md_type *type;
    MD_NEW(reader->arena, type, 1);
    *type = (md_type){.kind = MD_TYPE_TENSOR, .rank = MD_RANK_UNKNOWN};
    *out_type = type;
    if (kind)
        MD_TRY(read_type_kind(kind, &type->kind));
    if (dtype)
        MD_TRY(md_metadef_read_dtype(dtype, &type->dtype));
    if (!md_yaml_is_null(shape))
        MD_TRY(read_shape(reader, shape, type));
    if (element && (type->kind < MD_TYPE_SEQUENCE || type->kind > MD_TYPE_OPTIONAL))
        return md_yaml_error(element, "only a sequence, a map or an optional has an element");
    if (element)
        MD_TRY(md_metadef_read_lone_type(reader, element, md_place_in(place, "element"),
                                         &type->element));
    if (annotations)
        MD_TRY(read_annotations(reader, annotations, md_place_in(place, "annotations"), type));
    return MD_OK;
}

md_status md_metadef_read_lone_type(md_metadef_reader *reader, const md_yaml *map, md_place place,
                                    const md_type **out_type) {
    MD_TRY(md_yaml_check_keys(map, MD_TYPE_KEYS));
    return md_metadef_read_type(reader, map, place, out_type);
}
