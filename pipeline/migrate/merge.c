/* Joins the shards of a migration. */
#include "base/file.h"
#include "base/map.h"
#include "base/output.h"
#include "pipeline/convert.h"
#include "pipeline/migrate/folder.h"
#include "pipeline/migrate/record.h"
#include "pipeline/migrate/report.h"
#include "pipeline/review/replace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct member {
    md_str folder, id, source;
} member;

typedef struct merger {
    md_arena *arena;
    md_arena scratch; /* For one model. */
    md_str folder;
    md_migrate_summary *summary;
    MD_VEC(member) members;
    md_map folder_by_id;
    md_word_map folder_by_shard;
    uint64_t shard_count;
} merger;

/* ---- What there is to merge ---- */

static md_status add_member(merger *self, const md_str *folder, md_str text) {
    md_line line;
    member added = {*folder};
    MD_TRY(md_line_parse(&self->scratch, text, &line));
    MD_TRY(md_str_copy(self->arena, md_line_text(&line, "id"), &added.id));
    MD_TRY(md_str_copy(self->arena, md_line_text(&line, "source"), &added.source));
    const md_str *other = md_map_get(&self->folder_by_id, added.id);
    if (other)
        return md_error(MD_ERR_INVALID, "'%s' is also in '%s'", added.source.data, other->data);
    MD_PUSH(self->arena, &self->members, added);
    return md_map_put(&self->folder_by_id, self->arena, added.id, folder);
}

static md_status add_folder(merger *self, const md_str *folder) {
    md_str manifest = {0};
    md_migrate_summary part = {0};
    if (md_file_is_same(folder->data, self->folder.data))
        return md_error(MD_ERR_USAGE, "-o must be none of the folders that are merged");
    MD_TRY(md_migration_open(self->arena, *folder, &manifest, &part));
    if (self->shard_count && part.shard_count != self->shard_count)
        return md_error(MD_ERR_INVALID, "'%s' is one of %" PRIu64 " shards, not of %" PRIu64,
                        folder->data, part.shard_count, self->shard_count);
    self->shard_count = part.shard_count;
    MD_TRY(md_word_map_put(&self->folder_by_shard, self->arena, part.shard, folder));
    self->summary->skipped_count += part.skipped_count;
    for (size_t i = 0; i < part.notices.count; i++)
        MD_PUSH(self->arena, &self->summary->notices, part.notices.items[i]);
    while (manifest.size) {
        md_arena_reset(&self->scratch);
        MD_TRY_IN(add_member(self, folder, md_str_cut(&manifest, '\n')), "merging '%s'",
                  folder->data);
    }
    return MD_OK;
}

/* The order of a walk, in which a slash comes before every other byte. */
static int compare_members(const void *a, const void *b) {
    const unsigned char *first = (const unsigned char *)((const member *)a)->source.data;
    const unsigned char *second = (const unsigned char *)((const member *)b)->source.data;
    for (; *first && *first == *second; first++)
        second++;
    return (*first == '/' ? 1 : *first) - (*second == '/' ? 1 : *second);
}

/* ---- One model ---- */

/* Nobody edits weights in place, so the two folders may share them. */
static md_status copy_file(md_arena *arena, md_str from, md_str to) {
    md_str bytes;
    md_output *output;
    MD_TRY(md_migration_make_way(arena, to));
    if (md_file_is_same(from.data, to.data) ||
        (md_str_ends_with(to, ".safetensors") && link(from.data, to.data) == 0))
        return MD_OK;
    MD_TRY(md_file_map(arena, from.data, &bytes));
    MD_TRY(md_output_create(arena, to.data, &output));
    md_output_stream_from(output, arena, bytes.size);
    md_output_write(output, bytes);
    return md_output_commit(output);
}

/* Whether the file at `to` is a YAML that holds someone's work, which `from` lacks. */
static md_status is_reviewed(md_arena *arena, md_str from, md_str to, bool *out_is_reviewed) {
    md_str theirs;
    md_str ours;
    *out_is_reviewed = false;
    if (!md_str_ends_with(to, ".yaml") || md_file_kind_of(to.data) != MD_FILE_REGULAR)
        return MD_OK;
    MD_TRY(md_file_map(arena, from.data, &theirs));
    MD_TRY(md_file_map(arena, to.data, &ours));
    *out_is_reviewed = !md_str_equal(theirs, ours) && !md_replace_is_disposable(ours);
    return MD_OK;
}

/* Converting onto a YAML keeps its decisions, and refuses to drop its edits. */
static md_status carry_decisions(md_arena *arena, md_str from, md_str to, md_line *line) {
    md_conversion done;
    md_status refusal = md_convert(arena, from.data, to.data, &(md_convert_options){0}, &done);
    if (!refusal || md_status_code(refusal) == MD_ERR_MEMORY || md_status_is_full_disk(refusal))
        return refusal;
    refusal = md_status_wrap(refusal, "its shard has a newer result");
    md_status status = md_line_set_edited(line, md_str_of(md_status_message(refusal)));
    md_status_free(refusal);
    MD_TRY(status);
    return md_line_set_text(line, "kept", MD_STR("outdated"));
}

static md_status bring_over(merger *self, const md_file_set *from, const md_file_set *to,
                            md_record *record) {
    md_arena *arena = &self->scratch;
    bool has_work = false;
    MD_TRY(md_record_remove(arena, self->folder, md_line_text(&record->line, "id")));
    if (to->paths.count)
        MD_TRY(is_reviewed(arena, from->paths.items[0], to->paths.items[0], &has_work));
    if (has_work)
        MD_TRY(carry_decisions(arena, from->paths.items[0], to->paths.items[0], &record->line));
    for (size_t i = to->paths.count; !has_work && i-- > 0;)
        MD_TRY(copy_file(arena, from->paths.items[i], to->paths.items[i]));
    return md_record_write(arena, self->folder, record);
}

static bool are_all_there(const md_file_set *files) {
    for (size_t i = 0; i < files->paths.count; i++)
        if (md_file_kind_of(files->paths.items[i].data) != MD_FILE_REGULAR)
            return false;
    return true;
}

static md_status merge_member(merger *self, md_report *report, const member *model) {
    md_arena *arena = &self->scratch;
    md_record theirs;
    md_record ours;
    md_file_set from;
    md_file_set to;
    bool is_as_made;
    MD_TRY(md_record_read(arena, model->folder, model->id, &theirs));
    MD_TRY(md_record_read(arena, self->folder, model->id, &ours));
    if (!theirs.line.json)
        return md_error(MD_ERR_NOT_FOUND, "'%s' has lost the record of '%s'; migrate it again",
                        model->folder.data, model->source.data);
    MD_TRY(md_record_outputs(arena, model->folder, &theirs, &from));
    MD_TRY(md_record_outputs(arena, self->folder, &theirs, &to));
    MD_TRY(md_fingerprint_check(arena, &from, &theirs.outputs, &is_as_made));
    if (is_as_made && ours.outputs.digest == theirs.outputs.digest &&
        json_equal(ours.line.json, theirs.line.json) && are_all_there(&to))
        self->summary->reused_count++;
    else
        MD_TRY(bring_over(self, &from, &to, &theirs));
    MD_TRY(md_fingerprint_check(arena, &to, &theirs.outputs, &is_as_made));
    if (!is_as_made)
        MD_TRY(md_migration_catch_up(self->folder, &theirs.line));
    return md_report_add(report, &theirs.line);
}

static md_status merge(merger *self, const md_strs *folders, const md_migrate_options *options) {
    md_report *report;
    for (size_t i = 0; i < folders->count; i++)
        MD_TRY(add_folder(self, &folders->items[i]));
    for (uint64_t shard = 1; shard <= self->shard_count; shard++)
        if (!md_word_map_get(&self->folder_by_shard, shard))
            return md_error(MD_ERR_NOT_FOUND, "shard %" PRIu64 "/%" PRIu64 " is missing", shard,
                            self->shard_count);
    if (self->members.count)
        qsort(self->members.items, self->members.count, sizeof(member), compare_members);
    MD_TRY(md_migration_lock(self->arena, self->folder, &options->listener));
    MD_TRY(md_migration_mark_unfinished(self->arena, self->folder));
    MD_TRY(md_report_begin(self->arena, self->folder, self->summary, &report));
    for (size_t i = 0; i < self->members.count; i++) {
        md_arena_reset(&self->scratch);
        MD_TRY(merge_member(self, report, &self->members.items[i]));
    }
    self->summary->model_count = self->summary->done_count = self->members.count;
    return md_report_finish(report);
}

md_status md_migrate_merge(md_arena *arena, const md_strs *folders,
                           const md_migrate_options *options, md_migrate_summary *out_summary) {
    merger self = {arena, .folder = options->folder, .summary = out_summary};
    *out_summary = (md_migrate_summary){.shard = 1, .shard_count = 1};
    md_arena_init(&self.scratch, arena->allocator);
    md_status status = merge(&self, folders, options);
    md_arena_deinit(&self.scratch);
    return status;
}
