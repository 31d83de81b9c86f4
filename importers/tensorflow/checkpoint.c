#include "importers/tensorflow/checkpoint.h"

#include "base/number.h"
#include "base/path.h"
#include "formats/tensorflow/table.h"

enum { WHOLE_AXIS = -1 };

struct md_tf_checkpoint {
    md_tf_decoder decoder;
    md_crc32c crc;
    md_map entries;
    bool is_bundle;
    MD_VEC(md_source_file) shards; /* Of a bundle. */
    md_map descriptions;           /* Of a single file: a Tf__SliceMeta for each name. */
};

typedef struct extents {
    int rank;
    int64_t starts[MD_MAX_RANK], lengths[MD_MAX_RANK];
} extents;

/* Reads a table, and the message that stands under its empty key. */
static md_status open_table(md_tf_checkpoint *checkpoint, md_source *source, md_str name,
                            const ProtobufCMessageDescriptor *header, void *out_header) {
    md_str bytes;
    MD_TRY(md_source_open(source, name, &bytes));
    MD_TRY(md_tf_table_read(source->arena, &checkpoint->crc, bytes, &checkpoint->entries));
    const md_str *value = md_map_get(&checkpoint->entries, MD_STR(""));
    if (!value)
        return md_error(MD_ERR_INVALID, "the file is damaged: it has no header");
    return md_tf_parse(source->arena, header, *value, out_header);
}

static md_status open_bundle(md_tf_checkpoint *checkpoint, md_source *source, md_str prefix,
                             md_str index) {
    Tf__BundleHeader *header;
    MD_TRY_IN(open_table(checkpoint, source, index, &tf__bundle_header__descriptor, &header),
              "'%.*s'", MD_STR_ARG(index));
    if (header->endianness != 0)
        return md_error(MD_ERR_UNSUPPORTED, "'%.*s' is big-endian", MD_STR_ARG(index));
    for (int i = 0; i < header->num_shards; i++) {
        md_source_file shard = {0};
        MD_TRY(md_str_format(source->arena, &shard.name, "%.*s.data-%05d-of-%05d",
                             MD_STR_ARG(prefix), i, header->num_shards));
        MD_TRY(md_source_open(source, shard.name, &shard.bytes));
        MD_PUSH(source->arena, &checkpoint->shards, shard);
    }
    return MD_OK;
}

static md_status open_single_file(md_tf_checkpoint *checkpoint, md_source *source, md_str name) {
    Tf__SavedSlices *header;
    MD_TRY_IN(open_table(checkpoint, source, name, &tf__saved_slices__descriptor, &header),
              "'%.*s'", MD_STR_ARG(name));
    for (size_t i = 0; header->meta && i < header->meta->n_tensor; i++)
        MD_TRY(md_map_put(&checkpoint->descriptions, source->arena,
                          md_proto_str(header->meta->tensor[i]->name), header->meta->tensor[i]));
    return MD_OK;
}

static bool is_single_file_of(md_str stem, md_str name) {
    md_str suffix = md_str_slice(name, stem.size, name.size);
    return md_str_equal(md_str_slice(name, 0, stem.size), stem) &&
           (suffix.size == 0 || (suffix.size == strlen("-00000-of-00001") &&
                                 md_str_find(suffix, MD_STR("-of-")) == strlen("-00000")));
}

static md_status open_single_files(md_tf_checkpoint *checkpoint, md_source *source, md_str prefix) {
    md_str folder = md_path_folder(prefix);
    md_strs names = {0};
    MD_TRY(md_status_forgive(md_source_list(source, source->arena,
                                            md_str_is(folder, ".") ? MD_STR("") : folder, &names)));
    for (size_t i = 0; i < names.count; i++) {
        md_str name;
        MD_TRY(md_path_join(source->arena, folder, names.items[i], &name));
        if (is_single_file_of(md_path_name(prefix), names.items[i]) &&
            !md_str_equal(name, source->entry))
            MD_TRY(open_single_file(checkpoint, source, name));
    }
    return MD_OK;
}

md_status md_tf_checkpoint_open(md_source *source, md_str prefix,
                                md_tf_checkpoint **out_checkpoint) {
    md_tf_checkpoint *checkpoint;
    MD_NEW(source->arena, checkpoint, 1);
    checkpoint->decoder.arena = source->arena;
    md_crc32c_init(&checkpoint->crc);
    md_str index;
    MD_TRY(md_str_join(source->arena, prefix, ".", MD_STR("index"), &index));
    checkpoint->is_bundle = md_source_has(source, index);
    if (checkpoint->is_bundle)
        MD_TRY(open_bundle(checkpoint, source, prefix, index));
    else
        MD_TRY(open_single_files(checkpoint, source, prefix));
    *out_checkpoint = checkpoint->entries.count > 0 ? checkpoint : NULL;
    return MD_OK;
}

static md_status parse_part(md_str part, extents *out_extents) {
    md_str rest = md_str_slice(part, md_str_find_last(part, ' ') + 1, part.size);
    for (out_extents->rank = 0; rest.size > 0; out_extents->rank++) {
        md_str extent = md_str_cut(&rest, ':');
        int64_t start = 0;
        int64_t length = WHOLE_AXIS;
        if (out_extents->rank == MD_MAX_RANK ||
            !(md_str_is(extent, "-") ||
              (md_parse_int(md_str_cut(&extent, ','), &start) && md_parse_int(extent, &length))))
            return md_error(MD_ERR_INVALID, "'%.*s' names no part of it", MD_STR_ARG(part));
        out_extents->starts[out_extents->rank] = start;
        out_extents->lengths[out_extents->rank] = length;
    }
    return MD_OK;
}

/* Big-endian, after as many one bits as it has bytes, so that keys sort as the numbers do. */
static void add_ordered_number(md_text *key, int64_t value) {
    uint64_t magnitude = (uint64_t)(value < 0 ? ~value : value);
    int size = 1;
    while (size < 8 && magnitude >> (7 * size - 1))
        size++;
    uint64_t word = (uint64_t)value ^ (((UINT64_C(1) << size) - 1) << (7 * size));
    while (size-- > 0)
        md_text_add_char(key, (char)(word >> 8 * size));
}

/* A part's key is its name and its extents, in TensorFlow's OrderedCode. */
static md_status find_part(const md_tf_checkpoint *checkpoint, md_str name, const extents *part,
                           const md_str **out_value) {
    md_text key;
    md_text_init(&key, checkpoint->decoder.arena->allocator);
    md_text_add_char(&key, 0);
    md_text_add_str(&key, name);
    md_text_add_str(&key, MD_STR("\0\1"));
    if (part->rank > 0)
        md_text_add_char(&key, 1); /* How many bytes the rank takes. */
    md_text_add_char(&key, (char)part->rank);
    for (int axis = 0; axis < part->rank; axis++) {
        add_ordered_number(&key, part->starts[axis]);
        add_ordered_number(&key, part->lengths[axis]);
    }
    *out_value = md_map_get(&checkpoint->entries, md_text_str(&key));
    md_status status = md_text_status(&key);
    md_text_deinit(&key);
    return status;
}

static md_status read_from_bundle(md_tf_checkpoint *checkpoint, md_str name, const extents *part,
                                  const md_tensor **out_tensor) {
    const md_str *value;
    MD_TRY(find_part(checkpoint, name, part, &value));
    if (!value && !(value = md_map_get(&checkpoint->entries, name)))
        return MD_OK;
    Tf__BundleEntry *entry;
    md_tf_shape shape;
    MD_TRY(md_tf_parse(checkpoint->decoder.arena, &tf__bundle_entry__descriptor, *value, &entry));
    MD_TRY(md_tf_decode_shape(entry->shape, &shape));
    md_dtype dtype = md_tf_dtype(entry->dtype);
    if (entry->n_slices > 0 || dtype == MD_STRING || dtype == MD_DTYPE_UNKNOWN)
        return MD_OK;

    if (entry->shard_id < 0 || (size_t)entry->shard_id >= checkpoint->shards.count)
        return md_error(MD_ERR_INVALID, "the checkpoint has no shard %d", entry->shard_id);
    const md_source_file *shard = &checkpoint->shards.items[entry->shard_id];
    md_str bytes = md_str_slice(shard->bytes, (size_t)entry->offset, shard->bytes.size);
    if ((size_t)entry->size > bytes.size)
        return md_error(MD_ERR_INVALID, "'%.*s' is cut short", MD_STR_ARG(shard->name));
    bytes.size = (size_t)entry->size;
    if (md_crc32c_masked(&checkpoint->crc, bytes) != entry->crc32c)
        return md_error(MD_ERR_INVALID, "its values in '%.*s' do not match their checksum",
                        MD_STR_ARG(shard->name));
    md_tensor *tensor;
    MD_TRY(md_tensor_wrap(checkpoint->decoder.arena, dtype, shape.rank, shape.dims, MD_ENCODING_RAW,
                          bytes, &tensor));
    *out_tensor = tensor;
    return MD_OK;
}

static md_status read_from_single_file(md_tf_checkpoint *checkpoint, md_str name, extents *part,
                                       const md_tensor **out_tensor) {
    const Tf__SliceMeta *description = md_map_get(&checkpoint->descriptions, name);
    if (!description)
        return MD_OK;
    md_tf_shape shape;
    MD_TRY(md_tf_decode_shape(description->shape, &shape));
    for (; part->rank < shape.rank; part->rank++)
        part->lengths[part->rank] = WHOLE_AXIS;
    for (int axis = 0; axis < shape.rank; axis++)
        if (part->lengths[axis] != WHOLE_AXIS)
            shape.dims[axis] = part->lengths[axis];

    const md_str *value;
    MD_TRY(find_part(checkpoint, name, part, &value));
    if (!value)
        return MD_OK;
    Tf__SavedSlices *saved;
    MD_TRY(md_tf_parse(checkpoint->decoder.arena, &tf__saved_slices__descriptor, *value, &saved));
    if (!saved->data || !saved->data->data)
        return md_error(MD_ERR_INVALID, "its entry in the checkpoint has no values");
    return md_tf_decode_elements(&checkpoint->decoder, saved->data->data,
                                 md_tf_dtype(description->type), &shape, out_tensor);
}

md_status md_tf_checkpoint_read(md_tf_checkpoint *checkpoint, md_str name, md_str part,
                                const md_tensor **out_tensor) {
    *out_tensor = NULL;
    extents wanted = {0};
    MD_TRY(parse_part(part, &wanted));
    if (checkpoint->is_bundle)
        return read_from_bundle(checkpoint, name, &wanted, out_tensor);
    return read_from_single_file(checkpoint, name, &wanted, out_tensor);
}
