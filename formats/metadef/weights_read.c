/* Opens a weights file, and finds the source and the tensors in it. */
#include "formats/metadef/weights.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/metadef/spelling.h"
#include "formats/safetensors.h"

md_status md_weights_staged_path(md_arena *arena, md_str path, uint64_t hash, md_str *out_path) {
    md_digits digits = md_metadef_hash_digits(hash);
    return md_str_format(arena, out_path, "%.*s.%s.safetensors",
                         MD_STR_ARG(md_path_without_extension(path)), digits.text);
}

static md_status read_header(md_arena *scratch, md_str bytes, md_weights *weights) {
    if (!bytes.size)
        return md_error(MD_ERR_INVALID, "the file is empty");
    if (md_str_starts_with(bytes, "version https://git-lfs"))
        return md_error(MD_ERR_NOT_FOUND, "it is only a Git LFS pointer; run 'git lfs pull'");
    md_safetensors file;
    MD_TRY(md_safetensors_parse(scratch, bytes, &file));
    int64_t version;
    if (!md_parse_int(md_safetensors_metadata(&file, "metadef"), &version) ||
        !md_metadef_parse_hex(md_safetensors_metadata(&file, "xxh3"), &weights->hash))
        return md_error(MD_ERR_INVALID, "it was not written by mdconvert, or was saved again by "
                                        "another program");
    if (version != MD_METADEF_VERSION)
        return md_error(MD_ERR_UNSUPPORTED, "it needs a newer mdconvert");
    weights->data = file.data;
    MD_TRY(md_safetensors_find(&file, "metadef.notes", &weights->notes));
    MD_TRY(md_safetensors_find(&file, "metadef.files", &weights->files));
    MD_TRY(md_safetensors_find(&file, "metadef.names", &weights->names));
    return md_safetensors_find(&file, "metadef.tensors", &weights->tensors);
}

md_status md_weights_open(md_arena *arena, const char *path, md_weights *out_weights) {
    md_str bytes;
    MD_TRY(md_file_map(arena, path, &bytes));
    out_weights->arena = arena;
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    md_status status = read_header(&scratch, bytes, out_weights);
    md_arena_deinit(&scratch);
    return status ? md_status_wrap(status, "the weights file '%s'", path) : MD_OK;
}

md_status md_weights_verify(const md_weights *weights, md_arena *scratch) {
    md_hasher *hasher;
    MD_TRY(md_hasher_create(scratch, &hasher));
    md_stream stream = {weights->arena, weights->data, .activity = "checking weights"};
    while (md_stream_next(&stream))
        md_hasher_add(hasher, stream.part);
    if (md_hasher_result(hasher) == weights->hash)
        return MD_OK;
    return md_error(MD_ERR_INVALID,
                    "it is damaged: its data no longer has the hash that it states");
}

static bool find_span(const md_weights *weights, uint64_t offset, uint64_t size_bytes,
                      md_str *out_bytes) {
    if (offset > weights->data.size || size_bytes > weights->data.size - offset)
        return false;
    *out_bytes = (md_str){weights->data.data + offset, size_bytes};
    return true;
}

md_status md_weights_load_source(const md_weights *weights, md_source *source) {
    *source = (md_source){.arena = source->arena};
    md_str names = weights->names;
    uint64_t span[2];
    bool is_sound = names.size && !names.data[names.size - 1];
    source->format = md_str_cut(&names, '\0');
    source->entry = md_str_cut(&names, '\0');
    for (size_t at = 0; is_sound && weights->files.size - at >= sizeof span; at += sizeof span) {
        memcpy(span, weights->files.data + at, sizeof span);
        md_str name = md_str_cut(&names, '\0');
        md_str bytes;
        is_sound = name.size && find_span(weights, span[0], span[1], &bytes);
        if (is_sound)
            MD_TRY(md_source_add(source, name, bytes));
    }
    if (is_sound && !names.size)
        return MD_OK;
    return md_error(MD_ERR_INVALID, "its list of source files is damaged");
}

bool md_weights_find(const md_weights *weights, uint64_t hash, md_str *out_bytes) {
    md_weights_row row;
    for (size_t low = 0, high = weights->tensors.size / sizeof row; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&row, weights->tensors.data + middle * sizeof row, sizeof row);
        if (row.hash == hash)
            return find_span(weights, row.offset, row.size_bytes, out_bytes);
        if (row.hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}
