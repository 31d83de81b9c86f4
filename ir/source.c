#include "ir/source.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"

#include <limits.h>
#include <stdlib.h>

md_status md_source_locate(md_source *source, const char *path) {
    md_str real;
    MD_TRY(md_file_real_path(source->arena, path, &real));
    md_str given = md_str_of(path);
    if (md_str_is(md_path_name(given), ".") || md_str_is(md_path_name(given), ".."))
        given = real;
    MD_TRY(md_str_copy(source->arena, md_path_name(given), &source->entry));
    MD_TRY(md_str_copy(source->arena, md_path_folder(given), &source->folder));
    return md_str_copy(source->arena, md_path_folder(real), &source->linked_folder);
}

static md_status check_name(md_str name) {
    if (md_path_stays_inside(name))
        return MD_OK;
    return md_error(MD_ERR_INVALID, "the path '%.*s' leaves the model's folder", MD_STR_ARG(name));
}

static md_status record(md_source *source, md_source_file file) {
    md_source_file *kept = md_arena_copy(source->arena, &file, 1, sizeof file);
    MD_NEED(kept);
    MD_PUSH(source->arena, &source->files, file);
    return md_map_put(&source->file_by_name, source->arena, file.name, kept);
}

md_status md_source_add(md_source *source, md_str name, md_str bytes) {
    MD_TRY(check_name(name));
    return record(source, (md_source_file){name, bytes, {0}});
}

static bool lies_within(md_str path, md_str folder) {
    return md_str_is(folder, "/") ||
           (md_str_starts_with(path, folder.data) && path.data[folder.size] == '/');
}

static md_status find_on_disk(const md_source *source, md_arena *arena, md_str name,
                              md_str *out_path) {
    MD_TRY(check_name(name));
    if (!source->folder.size)
        return md_error(MD_ERR_NOT_FOUND, "the stored source has no file '%.*s'", MD_STR_ARG(name));
    MD_TRY(md_path_join(arena, source->folder, name, out_path));
    if (md_file_kind_of(out_path->data) == MD_FILE_ABSENT) {
        md_str beside_target;
        MD_TRY(md_path_join(arena, source->linked_folder, name, &beside_target));
        if (md_file_kind_of(beside_target.data) != MD_FILE_ABSENT)
            *out_path = beside_target;
    }
    md_str real;
    md_str real_folder;
    MD_TRY(md_file_real_path(arena, out_path->data, &real));
    MD_TRY(md_file_real_path(arena, source->folder.data, &real_folder));
    if (lies_within(real, real_folder) || lies_within(real, source->linked_folder))
        return MD_OK;
    return md_error(MD_ERR_INVALID, "'%s' is a link that leaves the model's folder",
                    out_path->data);
}

static md_status read_file(const md_source *source, md_arena *arena, md_str name,
                           md_source_file *out_file) {
    const md_source_file *known = md_map_get(&source->file_by_name, name);
    if (known) {
        *out_file = *known;
        return MD_OK;
    }
    MD_TRY(find_on_disk(source, arena, name, &out_file->path));
    MD_TRY(md_str_copy(arena, name, &out_file->name));
    return md_file_map(arena, out_file->path.data, &out_file->bytes);
}

md_status md_source_peek(const md_source *source, md_arena *arena, md_str name, md_str *out_bytes) {
    md_source_file file;
    MD_TRY(read_file(source, arena, name, &file));
    *out_bytes = file.bytes;
    return MD_OK;
}

md_status md_source_open(md_source *source, md_str name, md_str *out_bytes) {
    md_source_file file;
    MD_TRY(read_file(source, source->arena, name, &file));
    *out_bytes = file.bytes;
    return md_map_get(&source->file_by_name, name) ? MD_OK : record(source, file);
}

bool md_source_has(const md_source *source, md_str name) {
    if (md_map_get(&source->file_by_name, name))
        return true;
    char path[PATH_MAX];
    return source->folder.size && md_path_stays_inside(name) &&
           md_format(path, sizeof path, "%s/%.*s", source->folder.data, MD_STR_ARG(name)) <
               sizeof path &&
           md_file_kind_of(path) == MD_FILE_REGULAR;
}

static int compare_names(const void *a, const void *b) {
    return md_str_compare(*(const md_str *)a, *(const md_str *)b);
}

static md_status list_stored(const md_source *source, md_arena *arena, md_str subfolder,
                             md_strs *names) {
    for (size_t i = 0; i < source->files.count; i++) {
        md_str name = source->files.items[i].name;
        if (md_str_equal(md_path_folder(name), subfolder.size ? subfolder : MD_STR(".")))
            MD_PUSH(arena, names, md_path_name(name));
    }
    if (names->count)
        qsort(names->items, names->count, sizeof(md_str), compare_names);
    return MD_OK;
}

md_status md_source_list(const md_source *source, md_arena *arena, md_str subfolder,
                         md_strs *out_names) {
    *out_names = (md_strs){0};
    if (!source->folder.size)
        return list_stored(source, arena, subfolder, out_names);
    if (subfolder.size)
        MD_TRY(check_name(subfolder));
    md_str folder;
    md_strs entries;
    MD_TRY(md_str_join(arena, source->folder, "/", subfolder, &folder));
    MD_TRY(md_folder_list(arena, folder.data, &entries));
    for (size_t i = 0; i < entries.count; i++) {
        md_str name;
        MD_TRY(md_path_join(arena, subfolder, entries.items[i], &name));
        if (md_source_has(source, name))
            MD_PUSH(arena, out_names, entries.items[i]);
    }
    return MD_OK;
}

bool md_source_includes_path(const md_source *source, const char *path) {
    for (size_t i = 0; i < source->files.count; i++)
        if (source->files.items[i].path.size &&
            md_file_is_same(source->files.items[i].path.data, path))
            return true;
    return false;
}
