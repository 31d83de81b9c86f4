#include "importers/pytorch/archive.h"

#include "importers/pytorch/types.h"

enum {
    SCHEMA_MAJOR_VERSION = 8,
    STRIDED_LAYOUT = 7,
    /* A stride of 0 lets a few bytes stand for any number, so copies need a bound. */
    SPARE_COPY_BYTES = 32 << 20,
};

static const char marker[] = "/archive_format";

static md_status find_member(const md_pytorch_archive *archive, const char *folder, md_str name,
                             const char *ending, md_str *out_bytes) {
    md_str path;
    MD_TRY(md_str_format(archive->scratch, &path, "%.*s%s%.*s%s", MD_STR_ARG(archive->root), folder,
                         MD_STR_ARG(name), ending));
    const md_zip_member *member = md_map_get(&archive->zip.by_name, path);
    if (!member)
        return md_error(MD_ERR_NOT_FOUND, "the archive has no '%s'", path.data);
    if (!member->is_stored)
        return md_error(MD_ERR_UNSUPPORTED,
                        "'%s' is compressed or encrypted, which torch.export.save never does; "
                        "pack the archive again with `zip -0`",
                        path.data);
    *out_bytes = member->bytes;
    return MD_OK;
}

static md_status read_json(const md_pytorch_archive *archive, const char *folder,
                           const char *ending, json_t **out_root) {
    md_str text;
    MD_TRY(find_member(archive, folder, archive->program_name, ending, &text));
    MD_TRY_IN(md_json_parse(archive->scratch, text, out_root), "%s%.*s%s", folder,
              MD_STR_ARG(archive->program_name), ending);
    return MD_OK;
}

static md_status choose_program(md_pytorch_archive *archive) {
    size_t count = 0;
    for (size_t i = 0; i < archive->zip.member_count; i++) {
        md_str path = archive->zip.members[i].name;
        path = md_str_slice(path, archive->root.size, path.size);
        if (!md_str_starts_with(path, "models/") || !md_str_ends_with(path, ".json"))
            continue;
        md_str name = md_str_slice(path, strlen("models/"), path.size - strlen(".json"));
        if (count++ == 0 || md_str_is(name, "model"))
            archive->program_name = name;
    }
    if (count == 0)
        return md_error(MD_ERR_UNSUPPORTED,
                        "the archive holds no exported program, as when AOTInductor has compiled "
                        "it; save the program itself with torch.export.save");
    if (count == 1)
        return MD_OK;
    return md_model_warn(archive->model, "the archive holds %zu programs, and only '%.*s' is read",
                         count, MD_STR_ARG(archive->program_name));
}

static md_status check_versions(const md_pytorch_archive *archive) {
    json_t *version, *major;
    MD_TRY(md_json_require(archive->program, "schema_version", JSON_OBJECT, &version));
    MD_TRY(md_json_require(version, "major", JSON_INTEGER, &major));
    if (json_integer_value(major) != SCHEMA_MAJOR_VERSION)
        return md_error(MD_ERR_UNSUPPORTED, "the program has schema version %lld, and we read %d",
                        json_integer_value(major), SCHEMA_MAJOR_VERSION);
    const md_zip_member *order = md_zip_find_suffix(&archive->zip, "/byteorder");
    if (order && !md_str_is(order->bytes, "little"))
        return md_error(MD_ERR_UNSUPPORTED, "the weights are not little-endian");
    if (!md_zip_find_suffix(&archive->zip, "_weights_config.json"))
        return md_error(MD_ERR_UNSUPPORTED, "the weights are pickled, and unpickling can run code; "
                                            "save the program again with PyTorch 2.9 or later");
    return MD_OK;
}

md_status md_pytorch_archive_open(md_model *model, md_arena *scratch, md_str file,
                                  md_pytorch_archive *out_archive) {
    md_pytorch_archive *archive = out_archive;
    *archive = (md_pytorch_archive){
        .model = model, .scratch = scratch, .copy_budget_bytes = 2 * file.size + SPARE_COPY_BYTES};
    MD_TRY(md_zip_read(scratch, file, &archive->zip));
    const md_zip_member *format = md_zip_find_suffix(&archive->zip, marker);
    if (!format)
        return md_error(MD_ERR_INVALID, "the archive has no 'archive_format'");
    archive->root = md_str_slice(format->name, 0, format->name.size - strlen(marker) + 1);
    MD_TRY(choose_program(archive));
    MD_TRY(read_json(archive, "models/", ".json", &archive->program));
    MD_TRY(check_versions(archive));
    MD_TRY(read_json(archive, "data/weights/", "_weights_config.json", &archive->weights));
    return read_json(archive, "data/constants/", "_constants_config.json", &archive->constants);
}

/* Where a tensor's elements lie in its storage. All are counted in elements. */
typedef struct placement {
    md_dtype dtype;
    int rank;
    int64_t dims[MD_MAX_RANK], strides[MD_MAX_RANK];
    int64_t offset;
} placement;

static bool read_count(const json_t *size, int64_t *out_count) {
    const json_t *number = json_object_get(size, "as_int");
    *out_count = json_integer_value(number);
    return json_is_integer(number) && *out_count >= 0;
}

static md_status read_placement(const json_t *meta, placement *place) {
    place->dtype = md_pytorch_dtype(json_object_get(meta, "dtype"));
    if (place->dtype == MD_DTYPE_UNKNOWN)
        return md_error(MD_ERR_UNSUPPORTED, "its element type is not one that we know");
    if (json_integer_value(json_object_get(meta, "layout")) != STRIDED_LAYOUT)
        return md_error(MD_ERR_UNSUPPORTED, "it is not a dense tensor");
    const json_t *sizes = json_object_get(meta, "sizes");
    const json_t *strides = json_object_get(meta, "strides");
    size_t rank = json_array_size(sizes);
    bool is_valid = json_is_array(sizes) && rank <= MD_MAX_RANK &&
                    read_count(json_object_get(meta, "storage_offset"), &place->offset);
    for (size_t i = 0; is_valid && i < rank; i++)
        is_valid = read_count(json_array_get(sizes, i), &place->dims[i]) &&
                   read_count(json_array_get(strides, i), &place->strides[i]);
    place->rank = (int)rank;
    return is_valid ? MD_OK : md_error(MD_ERR_INVALID, "its sizes, strides or offset are invalid");
}

/* For a tensor that is not empty. */
static bool fits_storage(const placement *place, size_t storage_count) {
    int64_t last = place->offset;
    for (int i = 0; i < place->rank; i++) {
        int64_t span;
        if (__builtin_mul_overflow(place->dims[i] - 1, place->strides[i], &span) ||
            __builtin_add_overflow(last, span, &last))
            return false;
    }
    return (uint64_t)last < storage_count;
}

static bool is_row_major(const placement *place) {
    int64_t expected = 1;
    for (int i = place->rank; i-- > 0; expected *= place->dims[i])
        if (place->dims[i] != 1 && place->strides[i] != expected)
            return false;
    return true;
}

static void gather(const placement *place, md_str storage, md_tensor *target) {
    size_t element_bytes = md_dtype_bits(place->dtype) / 8;
    for (size_t index = 0; index < target->count; index++) {
        size_t position = (size_t)place->offset, rest = index;
        for (int i = place->rank; i-- > 0; rest /= (size_t)place->dims[i])
            position += rest % (size_t)place->dims[i] * (size_t)place->strides[i];
        memcpy((char *)target->data + index * element_bytes,
               storage.data + position * element_bytes, element_bytes);
    }
}

static md_status place_tensor(md_pytorch_archive *archive, const placement *place, md_str storage,
                              md_tensor **out_tensor) {
    md_arena *arena = &archive->model->arena;
    size_t count, size_bytes, element_bytes = md_dtype_bits(place->dtype) / 8;
    MD_TRY(md_tensor_measure(place->dtype, place->rank, place->dims, &count, &size_bytes));
    if (count && !fits_storage(place, storage.size / element_bytes))
        return md_error(MD_ERR_INVALID, "its elements do not fit the %zu bytes that are stored",
                        storage.size);
    if (count && is_row_major(place)) {
        size_t start = (size_t)place->offset * element_bytes;
        return md_tensor_wrap(arena, place->dtype, place->rank, place->dims, MD_ENCODING_RAW,
                              md_str_slice(storage, start, start + size_bytes), out_tensor);
    }
    if (size_bytes > archive->copy_budget_bytes)
        return md_error(MD_ERR_LIMIT, "it would expand to %zu bytes", size_bytes);
    archive->copy_budget_bytes -= size_bytes;
    MD_TRY(md_tensor_create(arena, place->dtype, place->rank, place->dims, out_tensor));
    gather(place, storage, *out_tensor);
    return MD_OK;
}

md_status md_pytorch_archive_tensor(md_pytorch_archive *archive, md_str name,
                                    md_tensor **out_tensor) {
    const json_t *weight = md_json_get(json_object_get(archive->weights, "config"), name);
    const json_t *entry =
        weight ? weight : md_json_get(json_object_get(archive->constants, "config"), name);
    if (!entry)
        return md_error(MD_ERR_INVALID, "the archive does not hold it");
    if (json_is_true(json_object_get(entry, "use_pickle")))
        return md_error(MD_ERR_UNSUPPORTED, "it is a pickled subclass of Tensor, and unpickling "
                                            "can run code; export with plain tensors");
    placement place = {0};
    MD_TRY(read_placement(json_object_get(entry, "tensor_meta"), &place));
    md_str storage = {0};
    MD_TRY(find_member(archive, weight ? "data/weights/" : "data/constants/",
                       md_json_str(json_object_get(entry, "path_name")), "", &storage));
    return place_tensor(archive, &place, storage, out_tensor);
}
