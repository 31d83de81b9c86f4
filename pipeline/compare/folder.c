/* Tensors that another runtime dumped, as .npy files named after the model's values. */
#include "base/file.h"
#include "base/path.h"
#include "formats/npy.h"
#include "ir/eval.h"
#include "pipeline/compare/work.h"

#include <ctype.h>

enum { DEEPEST_FOLDER = 16 };

typedef struct reader {
    md_triage_work *work;
    md_map by_name, by_key; /* Values. A key that several share has `ambiguous`. */
    md_map paths;           /* Of the file that each value has, by its name. */
} reader;

static const md_value ambiguous;

/* A name as any tool might make a file's name of it: "/conv/Conv:0" gives "conv_Conv_0". */
static md_status key_of(md_arena *arena, md_str name, md_str *out_key) {
    char *key;
    MD_NEW(arena, key, name.size + 1);
    *out_key = (md_str){key, 0};
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (byte >= 0x80 || isalnum(byte))
            key[out_key->size++] = (char)byte;
        else if (out_key->size && key[out_key->size - 1] != '_')
            key[out_key->size++] = '_';
    }
    return MD_OK;
}

static md_status offer(reader *reader, const md_value *value) {
    md_arena *arena = reader->work->arena;
    if (!value)
        return MD_OK;
    md_str key;
    MD_TRY(md_map_put(&reader->by_name, arena, value->name, value));
    MD_TRY(key_of(arena, value->name, &key));
    return md_map_put(&reader->by_key, arena, key,
                      md_map_get(&reader->by_key, key) ? &ambiguous : value);
}

static md_status find_value(const reader *reader, md_str stem, const md_value **out_value) {
    md_arena *arena = reader->work->arena;
    *out_value = md_map_get(&reader->by_name, stem);
    if (*out_value)
        return MD_OK;
    /* TensorFlow's "x:0" and "x" are one tensor. */
    md_str keys[3];
    MD_TRY(key_of(arena, stem, &keys[0]));
    MD_TRY(md_str_join(arena, keys[0], "_", MD_STR("0"), &keys[1]));
    keys[2] = md_str_ends_with(stem, ":0") ? md_str_slice(keys[0], 0, keys[0].size - 2) : keys[0];
    for (size_t i = 0; i < MD_COUNT_OF(keys) && !*out_value; i++)
        *out_value = md_map_get(&reader->by_key, keys[i]);
    return MD_OK;
}

static md_status read_file(reader *reader, md_str path, md_str relative) {
    md_triage_work *work = reader->work;
    const md_value *value;
    MD_TRY(find_value(reader, md_path_without_extension(relative), &value));
    if (!value || value == &ambiguous) {
        md_str note;
        MD_TRY(md_str_format(work->arena, &note, "%s%s", relative.data,
                             value ? " (which fits several values)" : ""));
        MD_PUSH(work->arena, &work->triage->unused_files, note);
        return MD_OK;
    }
    const char *earlier = md_map_get(&reader->paths, value->name);
    if (earlier)
        return md_error(MD_ERR_INVALID, "'%s' and '%s' both stand for the value '%.*s'", earlier,
                        path.data, MD_STR_ARG(value->name));
    MD_TRY(md_map_put(&reader->paths, work->arena, value->name, path.data));
    md_str bytes;
    const md_tensor *tensor;
    md_object *object;
    MD_TRY(md_file_map(work->arena, path.data, &bytes));
    MD_TRY_IN(md_npy_read(work->arena, bytes, &tensor), "reading '%s'", path.data);
    MD_NEW(work->arena, object, 1);
    *object = md_object_of(tensor);
    return md_map_put(&work->record, work->arena, value->name, object);
}

/* A name with slashes may have become folders. */
static md_status read_tree(reader *reader, md_str folder, md_str relative, int depth) {
    md_arena *arena = reader->work->arena;
    md_strs names = {0};
    MD_TRY(md_folder_list(arena, folder.data, &names));
    for (size_t i = 0; i < names.count; i++) {
        md_str path;
        md_str inner;
        MD_TRY(md_path_join(arena, folder, names.items[i], &path));
        MD_TRY(md_path_join(arena, relative, names.items[i], &inner));
        bool is_folder = md_file_kind_of(path.data) == MD_FILE_FOLDER;
        if (is_folder && depth < DEEPEST_FOLDER && !md_file_is_link(path.data))
            MD_TRY(read_tree(reader, path, inner, depth + 1));
        else if (!is_folder && md_str_ends_with(path, ".npy"))
            MD_TRY(read_file(reader, path, inner));
    }
    return MD_OK;
}

md_status md_triage_read_folder(md_triage_work *work) {
    reader reader = {work};
    for (size_t i = 0; i < work->graph->inputs.count; i++)
        MD_TRY(offer(&reader, work->graph->inputs.items[i]));
    for (const md_node *node = work->graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            MD_TRY(offer(&reader, node->outputs[i]));
    MD_TRY(read_tree(&reader, work->options->against, MD_STR("."), 0));
    if (reader.paths.count)
        return MD_OK;
    return md_error(MD_ERR_NOT_FOUND, "no .npy file in '%s' is named after a value of the model",
                    work->options->against.data);
}

/* Whether the two differ only in axes of size 1, or the dump has lost its shape. */
static bool is_reshaped(const md_tensor *dumped, const md_tensor *like) {
    if (dumped->count != like->count)
        return false;
    int next = 0;
    for (int axis = 0; axis < like->rank && dumped->rank > 1; axis++) {
        if (like->dims[axis] == 1)
            continue;
        while (next < dumped->rank && dumped->dims[next] == 1)
            next++;
        if (next == dumped->rank || dumped->dims[next++] != like->dims[axis])
            return false;
    }
    return true;
}

/* The channels in each block: all of them for NHWC. 0 if the dump has neither layout. */
static size_t find_block(const md_tensor *dumped, const md_tensor *like) {
    bool is_blocked = dumped->rank == like->rank + 1;
    if (like->rank < 3 || like->count == 0 || (!is_blocked && dumped->rank != like->rank) ||
        dumped->dims[0] != like->dims[0])
        return 0;
    for (int axis = 2; axis < like->rank; axis++)
        if (dumped->dims[is_blocked ? axis : axis - 1] != like->dims[axis])
            return 0;
    int64_t block = dumped->dims[dumped->rank - 1];
    bool fits = is_blocked ? block > 0 && dumped->dims[1] == (like->dims[1] + block - 1) / block
                           : block == like->dims[1];
    return fits ? (size_t)block : 0;
}

md_status md_triage_unblock(md_arena *arena, const md_tensor *like, md_object *dumped) {
    const md_tensor *source = dumped->tensor;
    md_tensor *result;
    if (is_reshaped(source, like)) {
        MD_TRY(md_tensor_reshape(arena, source, like->rank, like->dims, &result));
        *dumped = md_object_of(result);
        return MD_OK;
    }
    size_t block = find_block(source, like);
    if (!block)
        return MD_OK;
    MD_TRY(md_tensor_create(arena, source->dtype, like->rank, like->dims, &result));
    size_t channels = (size_t)like->dims[1];
    size_t area = md_tensor_span(like, 2, like->rank);
    size_t block_count = (channels + block - 1) / block;
    for (size_t i = 0; i < result->count; i++) {
        size_t channel = i / area % channels;
        size_t block_index = i / area / channels * block_count + channel / block;
        md_tensor_copy_elements(result, i, source,
                                (block_index * area + i % area) * block + channel % block, 1);
    }
    *dumped = md_object_of(result);
    return MD_OK;
}
