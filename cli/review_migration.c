/* Decisions for all the models of a migration at once. */
#include "cli/review.h"

#include "base/path.h"
#include "cli/print.h"
#include "pipeline/migrate/migrate.h"
#include "pipeline/review/decisions.h"

typedef struct sweep {
    cli_call *call;
    const cli_reviewed_files *files;
    md_arena scratch; /* For one file. */
    md_str reviewer;
    size_t pending_count, refused_count;
} sweep;

md_status cli_review_list_migration(cli_call *call, md_str folder, cli_reviewed_files *out_files) {
    md_strs names;
    *out_files = (cli_reviewed_files){0};
    MD_TRY(md_migration_list_yaml(call->arena, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        md_str path;
        MD_TRY(md_path_join(call->arena, folder, names.items[i], &path));
        MD_PUSH(call->arena, out_files, (cli_reviewed){path.data, names.items[i]});
    }
    return MD_OK;
}

static md_status open_file(sweep *self, size_t index, md_review *out_review, md_map *out_ids) {
    md_arena_reset(&self->scratch);
    MD_TRY(md_review_open(&self->scratch, self->files->items[index].path, out_review));
    return md_journal_index(&self->scratch, &out_review->journal, out_ids);
}

/* A mistyped id must show before any file is changed. */
static md_status require_known_ids(sweep *self) {
    md_journal unseen;
    MD_TRY(cli_review_gather(self->call, self->call->arena, &(md_journal){0}, &unseen));
    for (size_t i = 0; unseen.count && i < self->files->count; i++) {
        md_review review;
        md_map ids;
        MD_TRY(open_file(self, i, &review, &ids));
        for (size_t j = unseen.count; j-- > 0;)
            if (md_map_get(&ids, unseen.items[j]->id))
                unseen.items[j] = unseen.items[--unseen.count];
    }
    if (unseen.count)
        return md_error(MD_ERR_NOT_FOUND, "no model has the rewrite '%s'",
                        unseen.items[0]->id.data);
    return MD_OK;
}

static md_status decide_in(sweep *self, size_t index) {
    cli_reviewed file = self->files->items[index];
    md_review_request request = {.reviewer = self->reviewer};
    md_review_outcome outcome = {0};
    md_review review;
    md_map ids;
    md_journal given;
    MD_TRY(open_file(self, index, &review, &ids));
    MD_TRY(cli_review_gather(self->call, &self->scratch, &review.journal, &given));
    for (size_t i = 0; i < given.count; i++)
        if (md_map_get(&ids, given.items[i]->id))
            MD_PUSH(&self->scratch, &request.decisions, given.items[i]);
    outcome.pending_count = md_journal_count(&review.journal, MD_VERDICT_PENDING);
    if (request.decisions.count)
        MD_TRY(md_review_decide(&self->scratch, file.path, &request, &outcome));
    cli_review_report(self->call, file, &outcome);
    self->pending_count += outcome.pending_count;
    return MD_OK;
}

/* One model that refuses does not hold up the others. */
static md_status decide_all(sweep *self) {
    MD_TRY(require_known_ids(self));
    for (size_t i = 0; i < self->files->count; i++) {
        md_status refusal = decide_in(self, i);
        if (md_status_code(refusal) == MD_ERR_USAGE)
            return refusal;
        if (refusal)
            cli_note(self->call, "%s", md_status_message(refusal));
        self->refused_count += refusal != MD_OK;
        MD_TRY(md_status_forgive(refusal));
    }
    MD_TRY(md_migration_refresh(self->call->arena, self->call->operands.items[0]));
    self->call->has_written = true;
    if (self->refused_count)
        return md_error(MD_ERR_INVALID, "%zu model%s did not take the decisions",
                        self->refused_count, cli_plural(self->refused_count));
    cli_note(self->call, "%zu pending", self->pending_count);
    return MD_OK;
}

md_status cli_review_decide_all(cli_call *call, const cli_reviewed_files *files, md_str reviewer) {
    sweep self = {call, files, .reviewer = reviewer};
    md_arena_init(&self.scratch, call->arena->allocator);
    md_status status = decide_all(&self);
    md_arena_deinit(&self.scratch);
    return status;
}
