#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "pipeline/migrate/finder.h"
#include "pipeline/migrate/folder.h"

enum { DEEPEST_ARCHIVE = 8, DEEPEST_FOLDER = 256, MOST_NOTICES = 10000 };

/* The test data that a model may use. */
typedef struct claim {
    md_str data;
    bool is_shared;
} claim;

static md_status walk_folder(md_finder *self, md_place at, claim from_above);

md_status md_place_enter(md_arena *arena, md_place folder, md_str name, md_place *out_place) {
    *out_place = folder;
    out_place->folder_depth++;
    MD_TRY(md_path_join(arena, folder.path, name, &out_place->path));
    return md_path_join(arena, folder.source, name, &out_place->source);
}

static bool is_in_shard(const md_finder *self, md_place at) {
    return md_choice_is_in_shard(&self->search->choice,
                                 at.shard_key.size ? at.shard_key : at.source);
}

static md_status add_job(md_finder *self, md_place at, md_job job) {
    job.source = at.source.size ? at.source : md_path_name(at.path);
    job.path = at.path;
    job.stem = at.stem;
    MD_TRY(md_choice_takes(&self->search->choice, job.source, &job.is_chosen));
    job.is_chosen &= is_in_shard(self, at);
    self->job_count++;
    self->search->summary->model_count += job.is_chosen;
    return md_jobs_add(self->search->jobs, &self->scratch, job);
}

static md_status add_failure(md_finder *self, md_place at, md_setback setback) {
    /* It writes nothing, and no real stem holds "%!", so its id keeps clear of every other. */
    MD_TRY(
        md_str_format(&self->scratch, &at.stem, "%%!%s %.*s", setback.code, MD_STR_ARG(at.source)));
    return add_job(self, at, (md_job){.code = md_str_of(setback.code), .problem = setback.reason});
}

/* Counts a file that is no model. */
static void count_skipped(md_finder *finder, md_place at) {
    finder->search->summary->skipped_count += is_in_shard(finder, at);
}

static md_status add_notice(md_finder *finder, md_place at, md_str problem) {
    md_strs *notices = &finder->search->summary->notices;
    md_str notice = MD_STR("and more, which are not listed");
    bool is_excluded;
    MD_TRY(md_choice_excludes(&finder->search->choice, at.source, &is_excluded));
    if (is_excluded || !is_in_shard(finder, at) || notices->count > MOST_NOTICES)
        return MD_OK;
    if (notices->count < MOST_NOTICES)
        MD_TRY(md_str_join(finder->arena, at.source, ": ", problem, &notice));
    MD_PUSH(finder->arena, notices, notice);
    return MD_OK;
}

md_status md_finder_report(md_finder *finder, md_place at, md_setback setback) {
    if (md_kind_by_name(md_path_name(at.source)) != MD_KIND_OTHER)
        return add_failure(finder, at, setback);
    count_skipped(finder, at);
    return add_notice(finder, at, setback.reason);
}

/* ---- Archives ---- */

static md_status report_refusals(md_finder *self, md_arena *arena, md_place archive,
                                 const md_unpacked *unpacked) {
    md_map seen = {0};
    for (size_t i = 0; i < unpacked->refusals.count; i++) {
        const md_refusal *refusal = &unpacked->refusals.items[i];
        md_place at = archive;
        if (md_map_get(&seen, refusal->name))
            continue;
        MD_TRY(md_map_put(&seen, arena, refusal->name, refusal));
        md_arena_reset(&self->scratch);
        MD_TRY(md_path_join(&self->scratch, archive.source, refusal->name, &at.source));
        MD_TRY(md_finder_report(self, at, (md_setback){"archive-entry", refusal->reason}));
    }
    return MD_OK;
}

/* A data set need not stay unpacked. */
static md_status walk_unpacked(md_finder *self, md_arena *arena, md_place at, bool may_discard) {
    const md_migrate_summary *summary = self->search->summary;
    size_t findings = self->job_count + summary->notices.count;
    size_t skipped_count = summary->skipped_count;
    at.archive_depth++;
    MD_TRY(md_file_real_path(arena, at.path.data, &at.root));
    MD_TRY(walk_folder(self, at, (claim){0}));
    if (!may_discard || self->job_count + summary->notices.count > findings)
        return MD_OK;
    return md_unpacked_discard(arena, at.path, summary->skipped_count - skipped_count);
}

/* An archive within the source goes whole to one shard, so that no other need unpack it. */
static md_status walk_archive(md_finder *self, md_arena *arena, md_place at) {
    md_unpacked unpacked;
    bool is_unwanted = false;
    at.shard_key = at.shard_key.size ? at.shard_key : at.source;
    if (at.source.size) {
        MD_TRY(md_choice_excludes(&self->search->choice, at.source, &is_unwanted));
        is_unwanted |= !is_in_shard(self, at);
    }
    if (at.archive_depth == DEEPEST_ARCHIVE)
        return add_failure(self, at, (md_setback){"limit", MD_STR("archives nest over 8 deep")});
    const md_packed packed = {at.path, at.source, at.archive_depth == 0, is_unwanted};
    MD_TRY(md_unpack(self->unpacker, arena, &packed, &unpacked));
    if (unpacked.damage.code)
        MD_TRY(add_failure(self, at, unpacked.damage));
    MD_TRY(report_refusals(self, arena, at, &unpacked));
    if (unpacked.discarded_count && is_in_shard(self, at))
        self->search->summary->skipped_count += unpacked.discarded_count;
    else if (!unpacked.folder.size && !unpacked.damage.code)
        count_skipped(self, at);
    at.path = unpacked.folder;
    /* Only a walk that passes over nothing shows that there is no model. */
    bool is_whole = at.source.size && !is_unwanted && !self->search->choice.exclude.count;
    return at.path.size ? walk_unpacked(self, arena, at, is_whole) : MD_OK;
}

/* ---- Folders ---- */

/* Test data does not say whose it is. */
static claim claim_data(const md_listing *listing, md_str name, claim from_above) {
    if (!listing->data->size)
        return md_str_starts_with(name, "saved_model.") ? from_above : (claim){0};
    if (listing->has_main_model && !md_name_is_main_model(name))
        return (claim){0};
    return (claim){md_text_str(listing->data),
                   listing->model_count > 1 && !listing->has_main_model};
}

/* The same files, as named from a subfolder. */
static md_status lower_claim(md_arena *arena, claim *lowered) {
    md_text text;
    md_text_init(&text, arena->allocator);
    for (md_str rest = lowered->data; rest.size;)
        md_text_format(&text, "../%s%c", md_str_cut(&rest, '\0').data, 0);
    return md_text_finish(&text, arena, &lowered->data);
}

static md_status add_model(md_finder *self, md_arena *arena, const md_listing *listing, md_place at,
                           const md_entry *entry, claim data) {
    md_job job = {.format = md_str_of(entry->format),
                  .data = data.data,
                  .shares_data = data.is_shared,
                  .partners = entry->kind == MD_KIND_CAFFE_WEIGHTS ? listing->nets : 0,
                  .surroundings = listing->surroundings};
    if (md_str_is(self->search->options->to, "onnx") && md_str_ends_with(at.path, ".onnx")) {
        md_str namesake;
        MD_TRY(md_str_copy(arena, md_path_without_extension(at.path), &namesake));
        job.has_namesake = md_file_kind_of(namesake.data) == MD_FILE_REGULAR;
    }
    return add_job(self, at, job);
}

/* They hold old versions of what lies beside them, under other names. */
static bool is_version_control(md_str name) {
    return md_str_is(name, ".git") || md_str_is(name, ".hg") || md_str_is(name, ".svn");
}

static md_status visit(md_finder *self, md_arena *arena, const md_listing *listing, size_t index,
                       claim from_above) {
    const md_entry *entry = &listing->entries[index];
    md_str name = listing->names.items[index];
    md_place at;
    if (entry->kind == MD_KIND_REPORTED || is_version_control(name) ||
        md_str_is(name, MD_STATE_FOLDER))
        return MD_OK;
    MD_TRY(md_place_enter(arena, listing->place, name, &at));
    if (entry->kind == MD_KIND_OTHER) {
        count_skipped(self, at);
        return MD_OK;
    }
    claim data = claim_data(listing, name, from_above);
    MD_TRY(md_stem_join(arena, at.stem, name, entry->kind < MD_KIND_MODEL, &at.stem));
    switch (entry->kind) {
    case MD_KIND_FOLDER:
        return walk_folder(self, at, (claim){0});
    case MD_KIND_SAVED_MODEL:
        MD_TRY(lower_claim(arena, &data));
        return walk_folder(self, at, data);
    case MD_KIND_ARCHIVE:
        return walk_archive(self, arena, at);
    default:
        return add_model(self, arena, listing, at, entry, data);
    }
}

static bool holds_a_migration(const md_listing *listing) {
    for (size_t i = 0; i < listing->names.count; i++)
        if (md_str_is(listing->names.items[i], MD_STATE_FOLDER))
            return true;
    return false;
}

static md_status walk_listing(md_finder *self, md_arena *each, md_listing *listing,
                              claim from_above) {
    const md_migrate_options *options = self->search->options;
    if (listing->place.source.size && holds_a_migration(listing))
        return md_file_is_same(listing->place.path.data, options->folder.data)
                   ? MD_OK
                   : add_notice(self, listing->place, MD_STR("it holds a migration"));
    MD_TRY(md_listing_read(self, listing));
    for (size_t i = 0; i < listing->names.count; i++) {
        md_arena_reset(each);
        md_arena_reset(&self->scratch);
        MD_TRY(visit(self, each, listing, i, from_above));
    }
    if (options->listener.searches)
        options->listener.searches(options->listener.self, self->search->summary);
    return MD_OK;
}

static md_status walk_folder(md_finder *self, md_place at, claim from_above) {
    if (at.folder_depth > DEEPEST_FOLDER)
        return add_failure(self, at, (md_setback){"limit", MD_STR("folders nest over 256 deep")});
    md_arena arena;
    md_arena each;
    md_listing listing = {&arena, at};
    md_arena_init(&arena, self->arena->allocator);
    md_arena_init(&each, self->arena->allocator);
    md_status unlisted = md_folder_list(&arena, at.path.data, &listing.names);
    md_status status =
        unlisted ? add_failure(self, at, (md_setback){"io", md_str_of(md_status_message(unlisted))})
                 : walk_listing(self, &each, &listing, from_above);
    md_status_free(unlisted);
    md_arena_deinit(&each);
    md_arena_deinit(&arena);
    return status;
}

/* ---- The search ---- */

md_status md_search_init(md_search *search, md_arena *arena, const md_migrate_options *options,
                         md_migrate_summary *summary) {
    *search = (md_search){options, .summary = summary};
    MD_TRY(md_choice_init(&search->choice, arena, options));
    summary->shard = search->choice.shard;
    summary->shard_count = search->choice.shard_count;
    return md_jobs_create(arena, &search->jobs);
}

md_status md_search_check_source(md_arena *arena, const char *source) {
    md_str bytes;
    md_entry entry;
    if (md_file_kind_of(source) == MD_FILE_FOLDER)
        return MD_OK;
    MD_TRY(md_file_map(arena, source, &bytes));
    MD_TRY(md_kind_by_content(md_path_name(md_str_of(source)), bytes, &entry.kind, &entry.format));
    if (entry.kind != MD_KIND_ARCHIVE)
        return md_error(MD_ERR_INVALID, "'%s' is neither a folder nor an archive", source);
    return MD_OK;
}

md_status md_search_run(md_search *search, md_arena *arena, const char *source) {
    md_finder self = {search, arena};
    md_place top = {md_str_of(source)};
    MD_TRY(md_file_real_path(arena, source, &top.root));
    MD_TRY(md_unpacker_create(arena, search->store, top.root, &self.unpacker));
    md_arena_init(&self.scratch, arena->allocator);
    md_status status = md_file_kind_of(source) == MD_FILE_FOLDER
                           ? walk_folder(&self, top, (claim){0})
                           : walk_archive(&self, arena, top);
    md_arena_deinit(&self.scratch);
    return status;
}
