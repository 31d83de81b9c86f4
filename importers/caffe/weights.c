#include "importers/caffe/weights.h"

#include "formats/protobuf/protobuf.h"
#include "formats/protobuf/wire.h"

enum { NET_OLD_LAYER = 2, NET_LAYER = 100, OLD_LAYER_TYPE = 5 };
enum { BLOB_DATA = 5, BLOB_DIFF = 6, BLOB_DOUBLE_DATA = 8, BLOB_RAW_DATA = 12 };
enum { OLD_RANK = 4 };

typedef struct md_caffe_blob_shape blob_shape;

typedef struct stored_blobs {
    Md__Caffe__Blob **items;
    size_t count;
    bool is_text; /* Then the fields hold their values, and not references into a file. */
} stored_blobs;

static const md_proto_bulk_field bulk_fields[] = {
    {&md__caffe__blob__descriptor, BLOB_DATA},
    {&md__caffe__blob__descriptor, BLOB_DIFF},
    {&md__caffe__blob__descriptor, BLOB_DOUBLE_DATA},
    {&md__caffe__blob__descriptor, BLOB_RAW_DATA},
};
static const md_proto_schema schema = {&md__caffe__weights__descriptor, bulk_fields,
                                       MD_COUNT_OF(bulk_fields)};

/* Other formats also have a message as field 2, but none of those has a number as its field 5. */
static bool is_old_layer(md_str bytes) {
    md_wire_field field;
    while (md_wire_next(&bytes, &field) == MD_WIRE_FIELD)
        if (field.number == OLD_LAYER_TYPE && field.type == PROTOBUF_C_WIRE_TYPE_VARINT)
            return true;
    return false;
}

bool md_caffe_is_weights(md_str bytes) {
    /* Only the net's name and inputs come before its first layer. */
    enum { MOST_FIELDS_BEFORE = 256, NET_NAME = 1 };
    for (int i = 0; i < MOST_FIELDS_BEFORE; i++) {
        md_wire_field field = {0};
        md_wire_result result = md_wire_next(&bytes, &field);
        bool is_message = field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
        if (result == MD_WIRE_MALFORMED || (field.number == NET_NAME && (i > 0 || !is_message)))
            return false;
        if (field.number == NET_LAYER)
            return is_message;
        if (result == MD_WIRE_CUT)
            return false;
        if (field.number == NET_OLD_LAYER)
            return is_message && is_old_layer(field.payload);
    }
    return false;
}

static md_status note_layer(md_arena *arena, md_caffe_weights *weights, ProtobufCBinaryData name,
                            stored_blobs blobs) {
    if (blobs.count == 0)
        return MD_OK;
    const stored_blobs *copy = md_arena_copy(arena, &blobs, 1, sizeof blobs);
    MD_NEED(copy);
    return md_map_put(&weights->blobs_by_layer, arena, md_proto_str(name), copy);
}

md_status md_caffe_weights_read(md_arena *arena, md_str bytes, md_caffe_weights *out_weights) {
    Md__Caffe__Weights *net;
    MD_TRY(md_proto_parse(arena, arena, &schema, bytes, &net));
    *out_weights = (md_caffe_weights){0};
    for (size_t i = 0; i < net->n_layers; i++) {
        const Md__Caffe__OldStoredLayer *layer = net->layers[i];
        MD_TRY(note_layer(arena, out_weights, layer->name,
                          (stored_blobs){layer->blobs, layer->n_blobs}));
    }
    for (size_t i = 0; i < net->n_layer; i++) {
        const Md__Caffe__StoredLayer *layer = net->layer[i];
        MD_TRY(note_layer(arena, out_weights, layer->name,
                          (stored_blobs){layer->blobs, layer->n_blobs}));
    }
    return MD_OK;
}

static md_status find_values(md_arena *arena, const Md__Caffe__Blob *blob, bool is_text,
                             md_dtype *out_dtype, md_str *out_bytes) {
    static const md_dtype raw_dtypes[] = {MD_FLOAT64, MD_FLOAT32, MD_FLOAT16};
    *out_dtype = MD_FLOAT32;
    *out_bytes = (md_str){(const char *)blob->data, blob->n_data * sizeof(float)};
    if (blob->n_double_data > 0) {
        *out_dtype = MD_FLOAT64;
        *out_bytes =
            (md_str){(const char *)blob->double_data, blob->n_double_data * sizeof(double)};
    } else if (blob->has_raw_data) {
        if (blob->raw_data_type < 0 || (size_t)blob->raw_data_type >= MD_COUNT_OF(raw_dtypes))
            return md_error(MD_ERR_UNSUPPORTED, "its raw_data_type is %d", blob->raw_data_type);
        *out_dtype = raw_dtypes[blob->raw_data_type];
        *out_bytes = md_proto_str(blob->raw_data);
    }
    return is_text ? MD_OK : md_proto_bulk(arena, out_bytes->data, out_bytes->size, out_bytes);
}

/* Caffe computes in float32, whatever a blob was stored as. */
static md_status widen(md_arena *arena, const md_tensor *stored, md_tensor **out_tensor) {
    MD_TRY(md_tensor_create(arena, MD_FLOAT32, stored->rank, stored->dims, out_tensor));
    for (size_t i = 0; i < stored->count; i++)
        md_tensor_set_float(*out_tensor, i, md_tensor_float(stored, i));
    return MD_OK;
}

static md_status read_blob(md_arena *arena, const Md__Caffe__Blob *blob, bool is_text,
                           int wanted_rank, const md_tensor **out_tensor) {
    const int64_t old_dims[OLD_RANK] = {blob->num, blob->channels, blob->height, blob->width};
    const int64_t *dims = blob->shape ? blob->shape->dim : NULL;
    size_t rank = blob->shape ? blob->shape->n_dim : 0;
    if (blob->has_num || blob->has_channels || blob->has_height || blob->has_width) {
        /* The old form fills a shape up to four sizes with leading ones. */
        size_t least_rank = wanted_rank == MD_CAFFE_ANY ? OLD_RANK : (size_t)wanted_rank;
        for (dims = old_dims, rank = OLD_RANK; rank > least_rank && *dims == 1; rank--)
            dims++;
    }
    if (rank > MD_MAX_RANK)
        return md_error(MD_ERR_LIMIT, "it has %zu axes, and the limit is %d", rank, MD_MAX_RANK);
    /* One shared slope or scale has been stored both as a scalar and as a list. */
    if (rank == 0 && wanted_rank == 1) {
        static const int64_t one = 1;
        dims = &one;
        rank = 1;
    }
    md_dtype dtype;
    md_str bytes;
    md_tensor *tensor;
    MD_TRY(find_values(arena, blob, is_text, &dtype, &bytes));
    MD_TRY(md_tensor_wrap(arena, dtype, (int)rank, dims, MD_ENCODING_RAW, bytes, &tensor));
    if (dtype != MD_FLOAT32)
        MD_TRY(widen(arena, tensor, &tensor));
    *out_tensor = tensor;
    return MD_OK;
}

static bool fits(const md_tensor *tensor, const blob_shape *wanted) {
    if (wanted->rank == MD_CAFFE_ANY)
        return true;
    if (tensor->rank != wanted->rank &&
        (!wanted->rank_may_differ || tensor->rank < 2 || tensor->rank > MD_CAFFE_MAX_BLOB_RANK))
        return false;
    for (int i = 0; i < tensor->rank; i++)
        if (wanted->dims[i] != MD_CAFFE_ANY && wanted->dims[i] != tensor->dims[i])
            return false;
    return true;
}

static void add_shape(md_text *text, int rank, const int64_t *dims) {
    md_text_add_char(text, '[');
    for (int i = 0; i < rank; i++) {
        md_text_add(text, i > 0 ? ", " : "");
        if (dims[i] == MD_CAFFE_ANY)
            md_text_add_char(text, '?');
        else
            md_text_add_int(text, dims[i]);
    }
    md_text_add_char(text, ']');
}

static md_status misfit(md_arena *arena, const md_tensor *tensor, const blob_shape *wanted) {
    md_text *text;
    MD_TRY(md_text_create(arena, &text));
    add_shape(text, tensor->rank, tensor->dims);
    md_text_add(text, ", and the layer needs ");
    add_shape(text, wanted->rank, wanted->dims);
    MD_TRY(md_text_status(text));
    return md_error(MD_ERR_INVALID, "the stored shape is %s", md_text_str(text).data);
}

md_status md_caffe_layer_blobs(md_arena *arena, const md_caffe_layer *layer,
                               const md_caffe_weights *weights, md_caffe_blobs *out_blobs) {
    const stored_blobs written = {layer->message->blobs, layer->message->n_blobs, true};
    const stored_blobs *stored = md_map_get(&weights->blobs_by_layer, layer->name);
    md_caffe_needs needs = md_caffe_layer_needs(layer);
    /* A layer or a parameter that we do not know may need any blobs. */
    bool is_checked = layer->type && layer->unknown_field.size == 0;
    /* An activation often has the name of the layer before it, and takes none of its blobs. */
    if (!stored || (is_checked && !layer->type->needs))
        stored = &written;
    if (stored->count == 0 && needs.count > 0)
        return md_error(MD_ERR_INVALID, "no weights are stored under its name");
    if (is_checked && stored->count != needs.count)
        return md_error(MD_ERR_INVALID, "the number of its blobs should be %zu, and is %zu",
                        needs.count, stored->count);
    *out_blobs = (md_caffe_blobs){0};
    for (size_t i = 0; i < stored->count; i++) {
        blob_shape wanted = i < needs.count ? needs.blobs[i] : (blob_shape){MD_CAFFE_ANY};
        const md_tensor *tensor = NULL;
        MD_TRY_IN(read_blob(arena, stored->items[i], stored->is_text, wanted.rank, &tensor),
                  "blob %zu", i);
        if (is_checked && !fits(tensor, &wanted))
            return md_status_wrap(misfit(arena, tensor, &wanted), "blob %zu", i);
        MD_PUSH(arena, out_blobs, tensor);
    }
    return MD_OK;
}
