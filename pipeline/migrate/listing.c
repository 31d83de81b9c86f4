/* Sorts the entries of one folder into models, what belongs to them, and the rest. */
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "importers/caffe/net.h"
#include "pipeline/migrate/finder.h"
#include "pipeline/migrate/fingerprint.h"

#include <errno.h>

bool md_name_is_main_model(md_str name) {
    return md_str_is(md_str_cut(&name, '.'), "model") &&
           (!name.size || !memchr(name.data, '.', name.size) || md_str_is(name, "ckpt.meta"));
}

/* Follows a link only to within the root. Gives an objection, or else the file's facts. */
static md_status examine(md_finder *finder, md_place at, struct stat *out_file,
                         md_str *out_objection) {
    *out_objection = (md_str){0};
    bool is_there = lstat(at.path.data, out_file) == 0;
    if (is_there && !S_ISLNK(out_file->st_mode))
        return MD_OK;
    if (!is_there || stat(at.path.data, out_file) != 0)
        return md_str_format(&finder->scratch, out_objection, "it cannot be reached: %s",
                             strerror(errno));
    md_str real = {0};
    MD_TRY(md_status_forgive(md_file_real_path(&finder->scratch, at.path.data, &real)));
    bool is_within = md_str_starts_with(real, at.root.data) &&
                     (real.size == at.root.size || real.data[at.root.size] == '/');
    if (!is_within)
        *out_objection = MD_STR("it is a link that leads outside the source");
    else if (S_ISDIR(out_file->st_mode))
        *out_objection = MD_STR("it is a link to a folder, which is searched under its own name");
    return MD_OK;
}

/* Takes a folder as test data if it holds some, and none of that leads outside. */
static md_status note_data(md_finder *finder, md_listing *listing, md_str name) {
    md_arena *scratch = &finder->scratch;
    md_strs names = {0};
    md_text *found;
    md_place folder;
    MD_TRY(md_text_create(scratch, &found));
    MD_TRY(md_place_enter(scratch, listing->place, name, &folder));
    MD_TRY(md_status_forgive(md_folder_list(scratch, folder.path.data, &names)));
    for (size_t i = 0; i < names.count; i++) {
        md_place at;
        struct stat file;
        md_str objection;
        if (!md_name_is_test_data(names.items[i]))
            continue;
        MD_TRY(md_place_enter(scratch, folder, names.items[i], &at));
        MD_TRY(examine(finder, at, &file, &objection));
        if (objection.size)
            return MD_OK;
        md_text_format(found, "%s/%s%c", name.data, names.items[i].data, 0);
    }
    md_text_add_str(listing->data, md_text_str(found));
    return md_text_status(found);
}

static md_status has_file(md_arena *arena, md_str start, const char *rest, bool *out_has) {
    MD_TRY(md_str_join(arena, start, "", md_str_of(rest), &start));
    *out_has = md_file_kind_of(start.data) == MD_FILE_REGULAR;
    return MD_OK;
}

static md_status is_saved_model(md_arena *arena, md_str folder, bool *out_is) {
    MD_TRY(has_file(arena, folder, "/saved_model.pb", out_is));
    return *out_is ? MD_OK : has_file(arena, folder, "/saved_model.pbtxt", out_is);
}

/* A checkpoint belongs to the graph beside it, or to the SavedModel above it. */
static md_status has_graph(md_arena *arena, md_str path, bool *out_has) {
    md_str folder = md_path_folder(path);
    if (md_str_is(md_path_name(folder), "variables"))
        return is_saved_model(arena, md_path_folder(folder), out_has);
    return has_file(arena,
                    md_str_ends_with(path, ".index") ? md_path_without_extension(path) : path,
                    ".meta", out_has);
}

static md_status sniff(md_finder *finder, md_place at, md_entry *out_entry) {
    md_str name = md_path_name(at.path);
    md_str bytes;
    bool is_part = false;
    if (md_name_is_accessory(name))
        return MD_OK;
    md_status unread = md_file_load(&finder->scratch, at.path.data, &bytes);
    if (unread) {
        md_status status =
            md_finder_report(finder, at, (md_setback){"io", md_str_of(md_status_message(unread))});
        md_status_free(unread);
        out_entry->kind = MD_KIND_REPORTED;
        return status;
    }
    MD_TRY(md_kind_by_content(name, bytes, &out_entry->kind, &out_entry->format));
    if (out_entry->kind == MD_KIND_MODEL && !out_entry->format)
        MD_TRY(has_graph(&finder->scratch, at.path, &is_part));
    if (is_part)
        out_entry->kind = MD_KIND_OTHER;
    return MD_OK;
}

static md_status look_at_folder(md_finder *finder, md_listing *listing, md_place at,
                                md_entry *out_entry) {
    md_str name = md_path_name(at.path);
    bool is_model;
    MD_TRY(is_saved_model(&finder->scratch, at.path, &is_model));
    out_entry->kind = is_model ? MD_KIND_SAVED_MODEL : MD_KIND_FOLDER;
    return md_str_starts_with(name, "test_data") ? note_data(finder, listing, name) : MD_OK;
}

static md_status look_at(md_finder *finder, md_listing *listing, md_str name, md_entry *out_entry) {
    md_place at;
    struct stat file;
    md_str objection;
    MD_TRY(md_place_enter(&finder->scratch, listing->place, name, &at));
    MD_TRY(examine(finder, at, &file, &objection));
    if (objection.size || (!S_ISDIR(file.st_mode) && !S_ISREG(file.st_mode))) {
        out_entry->kind = MD_KIND_REPORTED;
        return md_finder_report(finder, at,
                                objection.size
                                    ? (md_setback){"link", objection}
                                    : (md_setback){"invalid", MD_STR("it is not a regular file")});
    }
    if (S_ISDIR(file.st_mode))
        MD_TRY(look_at_folder(finder, listing, at, out_entry));
    else
        MD_TRY(sniff(finder, at, out_entry));
    if (at.archive_depth)
        finder->search->summary->unpacked_bytes += (uint64_t)file.st_blocks * 512;
    if (out_entry->kind == MD_KIND_CAFFE_NET)
        listing->nets = md_hash_more(listing->nets, name);
    if (out_entry->kind == MD_KIND_OTHER || out_entry->kind == MD_KIND_CAFFE_NET ||
        md_str_is(name, "variables"))
        listing->surroundings = md_stamp_add(md_hash_more(listing->surroundings, name), &file);
    bool starts_data = md_str_is(name, "input_0.pb") || md_str_is(name, "input_0.npy");
    return starts_data ? note_data(finder, listing, MD_STR(".")) : MD_OK;
}

/* ---- Caffe's pairs ---- */

static md_status index_stems(const md_listing *listing, md_kind kind, md_map *out_stems) {
    *out_stems = (md_map){0};
    for (size_t i = 0; i < listing->names.count; i++)
        if (listing->entries[i].kind == kind)
            MD_TRY(md_map_put(out_stems, listing->arena,
                              md_path_without_extension(listing->names.items[i]), listing));
    return MD_OK;
}

static md_status can_read_net(md_finder *finder, const md_listing *listing, md_str name,
                              bool *out_can) {
    md_arena *scratch = &finder->scratch;
    md_str path;
    md_str bytes;
    md_caffe_net net;
    md_arena_reset(scratch);
    MD_TRY(md_path_join(scratch, listing->place.path, name, &path));
    md_status status = md_file_map(scratch, path.data, &bytes);
    if (!status)
        status = md_caffe_net_read(scratch, bytes, &net);
    *out_can = !status && md_caffe_is_net(bytes);
    return md_status_forgive(status);
}

/* Each file of weights is a model, whose importer finds its net. A net is a model of its own only
 * where no weights can claim it. */
static md_status pair_caffe_files(md_finder *finder, md_listing *listing) {
    md_map nets;
    md_map weights;
    bool has_strays = false;
    MD_TRY(index_stems(listing, MD_KIND_CAFFE_NET, &nets));
    MD_TRY(index_stems(listing, MD_KIND_CAFFE_WEIGHTS, &weights));
    for (size_t i = 0; i < listing->names.count; i++)
        has_strays |= listing->entries[i].kind == MD_KIND_CAFFE_WEIGHTS &&
                      !md_map_get(&nets, md_path_without_extension(listing->names.items[i]));
    for (size_t i = 0; i < listing->names.count; i++) {
        md_str name = listing->names.items[i];
        if (listing->entries[i].kind != MD_KIND_CAFFE_NET)
            continue;
        bool is_claimed = md_map_get(&weights, md_path_without_extension(name));
        if (!is_claimed && has_strays)
            MD_TRY(can_read_net(finder, listing, name, &is_claimed));
        if (is_claimed)
            listing->entries[i].kind = MD_KIND_OTHER;
    }
    return MD_OK;
}

md_status md_listing_read(md_finder *finder, md_listing *listing) {
    MD_NEW(listing->arena, listing->entries, listing->names.count);
    MD_TRY(md_text_create(listing->arena, &listing->data));
    for (size_t i = 0; i < listing->names.count; i++) {
        md_arena_reset(&finder->scratch);
        MD_TRY(look_at(finder, listing, listing->names.items[i], &listing->entries[i]));
    }
    MD_TRY(pair_caffe_files(finder, listing));
    for (size_t i = 0; i < listing->names.count; i++) {
        bool is_model = listing->entries[i].kind >= MD_KIND_SAVED_MODEL;
        listing->model_count += is_model;
        listing->has_main_model |= is_model && md_name_is_main_model(listing->names.items[i]);
    }
    return md_text_status(listing->data);
}
