#include "pipeline/migrate/folder.h"

#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "pipeline/review/page.h"
#include "pipeline/review/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 16 };

/* It is there only while the migration is finished. */
#define SUMMARY_FILE MD_STATE_FOLDER "/summary.json"

md_status md_migration_lock_file(md_arena *arena, md_str path,
                                 const md_migrate_listener *listener) {
    int lock = open(path.data, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return md_error_errno(errno, "cannot write '%s'", path.data);
    bool is_held = flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(lock);
    if (is_held && listener && listener->waits)
        listener->waits(listener->self);
    return md_file_lock(arena, path.data);
}

md_status md_migration_lock(md_arena *arena, md_str folder, const md_migrate_listener *listener) {
    md_str path;
    MD_TRY(md_path_join(arena, folder, MD_STR(MD_RECORDS_FOLDER), &path));
    MD_TRY(md_folder_make(path.data));
    MD_TRY(md_path_join(arena, folder, MD_STR(MD_STATE_FOLDER "/lock"), &path));
    return md_migration_lock_file(arena, path, listener);
}

/* A kill can leave the temporary name that base/output.c gives a file on its way into place. */
static int remove_if_temporary(const char *path, const struct stat *file, int type,
                               struct FTW *place) {
    md_str name = md_str_of(path + place->base);
    if (type == FTW_D && md_str_is(name, MD_STATE_FOLDER))
        return FTW_SKIP_SUBTREE; /* Other runs may be at work in it. */
    if (type == FTW_F && md_str_starts_with(name, ".mdconvert-") &&
        (md_str_ends_with(name, ".tmp") || md_str_ends_with(name, ".old")))
        unlink(path);
    return FTW_CONTINUE;
}

md_status md_migration_mark_unfinished(md_arena *arena, md_str folder) {
    md_str path;
    md_str manifest;
    MD_TRY(md_path_join(arena, folder, MD_STR(SUMMARY_FILE), &path));
    MD_TRY(md_path_join(arena, folder, MD_STR(MD_MANIFEST_FILE), &manifest));
    if (md_file_kind_of(path.data) == MD_FILE_ABSENT &&
        md_file_kind_of(manifest.data) == MD_FILE_REGULAR)
        nftw(folder.data, remove_if_temporary, OPEN_FOLDERS, FTW_PHYS | FTW_ACTIONRETVAL);
    return md_migration_remove_file(path);
}

md_status md_migration_mark_finished(md_arena *arena, md_str folder,
                                     const md_migrate_summary *summary) {
    md_line line;
    md_str text;
    md_str path;
    MD_TRY(md_line_create(arena, &line));
    MD_TRY(md_line_set(&line, "shard", json_integer((json_int_t)summary->shard)));
    MD_TRY(md_line_set(&line, "shards", json_integer((json_int_t)summary->shard_count)));
    MD_TRY(md_line_set(&line, "skipped", json_integer((json_int_t)summary->skipped_count)));
    MD_TRY(md_line_set_texts(&line, "notices", summary->notices));
    MD_TRY(md_line_print(&line, &text));
    MD_TRY(md_path_join(arena, folder, MD_STR(SUMMARY_FILE), &path));
    return md_output_save(arena->allocator, path.data, text);
}

static uint64_t count_at(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

md_status md_migration_open(md_arena *arena, md_str folder, md_str *out_manifest,
                            md_migrate_summary *out_summary) {
    md_str path;
    md_str text;
    json_t *json;
    MD_TRY(md_path_join(arena, folder, MD_STR(SUMMARY_FILE), &path));
    if (md_file_kind_of(path.data) == MD_FILE_ABSENT)
        return md_error(MD_ERR_NOT_FOUND, "'%s' holds no finished migration", folder.data);
    MD_TRY(md_file_map(arena, path.data, &text));
    MD_TRY_IN(md_json_parse(arena, text, &json), "reading '%s'", path.data);
    *out_summary = (md_migrate_summary){.shard = count_at(json, "shard"),
                                        .shard_count = count_at(json, "shards"),
                                        .skipped_count = count_at(json, "skipped")};
    const json_t *notices = json_object_get(json, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        MD_PUSH(arena, &out_summary->notices, md_json_str(json_array_get(notices, i)));
    MD_TRY(md_path_join(arena, folder, MD_STR(MD_MANIFEST_FILE), &path));
    return md_file_map(arena, path.data, out_manifest);
}

static md_status recount(md_str folder, md_line *line, md_str *out_edit) {
    md_str output;
    md_str page;
    md_str layouts;
    md_review review;
    MD_TRY(md_line_path(line, folder, "output", &output));
    MD_TRY(md_line_path(line, folder, "page", &page));
    MD_TRY(md_review_open(line->arena, output.data, &review));
    MD_TRY(md_line_set_pending(line, &review.journal));
    MD_TRY(md_path_join(line->arena, folder, MD_STR(MD_LAYOUTS_FOLDER), &layouts));
    if (page.size)
        MD_TRY(md_review_write_bulk_page(line->arena, output.data, page.data, layouts.data));
    return md_replay_find_edit(line->arena, &review, out_edit);
}

md_status md_migration_catch_up(md_str folder, md_line *line) {
    md_str edit = MD_STR("all of it");
    if (md_str_ends_with(md_line_text(line, "output"), ".yaml"))
        MD_TRY(md_status_forgive(recount(folder, line, &edit)));
    if (!edit.size || md_line_state(line) != MD_STATE_VERIFIED)
        return MD_OK;
    return md_line_set_edited(
        line, MD_STR("the output was changed by hand after its check; migrate again to check it"));
}

md_status md_migration_make_way(md_arena *arena, md_str path) {
    MD_TRY(md_str_copy(arena, md_path_folder(path), &path));
    return md_file_kind_of(path.data) == MD_FILE_FOLDER ? MD_OK : md_folder_make(path.data);
}

md_status md_migration_remove_file(md_str path) {
    return unlink(path.data) == 0 || errno == ENOENT
               ? MD_OK
               : md_error_errno(errno, "cannot remove '%s'", path.data);
}

bool md_status_is_full_disk(md_status status) {
    if (md_status_code(status) != MD_ERR_IO)
        return false;
    md_str message = md_str_of(md_status_message(status));
    return md_str_ends_with(message, strerror(ENOSPC)) ||
           md_str_ends_with(message, strerror(EDQUOT));
}
