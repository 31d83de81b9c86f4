#include "pipeline/review/replay.h"

#include "base/file.h"
#include "base/path.h"
#include "exporters/metadef/metadef.h"
#include "ir/names.h"
#include "pipeline/convert.h"
#include "pipeline/review/decisions.h"
#include "pipeline/review/edits.h"
#include "pipeline/review/tree.h"

#include <strings.h>

static bool is_rewritten(const md_review *review) {
    return !md_str_is(md_yaml_str(md_yaml_get(review->file.root, "rewritten")), "false");
}

static md_status rewrite_source(md_model *model, const md_review *review,
                                const md_journal *decisions, md_convert_options options) {
    const md_yaml *root = review->file.root;
    if (!md_yaml_get(root, "weights"))
        return md_error(MD_ERR_INVALID, "it names no weights file, so it has no source to replay");
    options.decisions = *decisions;
    options.decisions_path = (md_str){0};
    options.no_rewrite = !is_rewritten(review);
    MD_TRY(md_convert_load_stored(model, &review->file, &options));
    MD_TRY(md_convert_rewrite(model, &options));
    return model->is_rewritten ? md_model_unshadow_names(model) : MD_OK;
}

static md_metadef_options style_of(const md_review *review) {
    const md_yaml *graph = md_yaml_get(review->file.root, "graph");
    return (md_metadef_options){.lists_edges = md_yaml_get(graph, "edges") != NULL};
}

/* A replay of the decisions that the file's graph was made under. */
typedef struct baseline {
    bool is_the_file; /* Its graph is the file's, byte for byte. The rest is then not read. */
    md_metadef_file file;
    md_journal journal;
} baseline;

static md_status render_baseline(md_arena *arena, md_model *model, const md_review *review,
                                 bool is_pristine, baseline *out_base) {
    md_map unapplied;
    md_journal rejections = {0};
    md_str text;
    MD_TRY(md_journal_index(arena, &review->unapplied, &unapplied));
    for (size_t i = 0; i < review->journal.count; i++) {
        md_rewrite *rewrite = review->journal.items[i];
        if (rewrite->verdict == MD_VERDICT_REJECTED && !md_map_get(&unapplied, rewrite->id))
            MD_PUSH(arena, &rejections, rewrite);
    }
    MD_TRY(rewrite_source(model, review, &rejections, (md_convert_options){0}));
    MD_TRY(md_metadef_render(model, arena, style_of(review), &text));
    md_str stated = md_yaml_str(md_yaml_get(review->file.root, "graph_xxh3"));
    out_base->is_the_file = is_pristine && md_str_is(stated, md_tree_graph_digits(text).text);
    if (out_base->is_the_file)
        return MD_OK;
    MD_TRY(md_tree_parse(arena, text, &out_base->file));
    return md_metadef_read_journal(&out_base->file, arena, &out_base->journal);
}

static md_status make_baseline(md_arena *arena, const md_review *review, bool is_pristine,
                               baseline *out_base) {
    md_model *model;
    MD_TRY(md_model_create(arena->allocator, &model));
    model->arena.progress = arena->progress;
    md_status status = render_baseline(arena, model, review, is_pristine, out_base);
    md_model_destroy(model);
    return status;
}

md_status md_replay_find_edit(md_arena *arena, const md_review *review, md_str *out_place) {
    bool is_pristine;
    baseline base;
    *out_place = (md_str){0};
    MD_TRY(md_tree_is_pristine(arena, &review->file, &is_pristine));
    if (is_pristine)
        return MD_OK;
    MD_TRY(make_baseline(arena, review, is_pristine, &base));
    return md_edits_find(arena, base.file.root, review->file.root, out_place);
}

/* The id of a standing rewrite in `journal` that `other` lacks, or has by another rule. */
static md_status find_unshared(md_arena *arena, const md_journal *journal, const md_journal *other,
                               md_str *id) {
    md_map ids;
    MD_TRY(md_journal_index(arena, other, &ids));
    for (size_t i = 0; i < journal->count && !id->size; i++) {
        const md_rewrite *rewrite = journal->items[i];
        const md_rewrite *twin = md_map_get(&ids, rewrite->id);
        if (rewrite->verdict != MD_VERDICT_REJECTED &&
            (!twin || !md_str_equal(twin->rule, rewrite->rule)))
            *id = rewrite->id;
    }
    return MD_OK;
}

static md_status require_same_rules(md_arena *arena, const md_review *review, const baseline *base,
                                    md_str place) {
    md_str id = {0};
    MD_TRY(find_unshared(arena, &review->journal, &base->journal, &id));
    MD_TRY(find_unshared(arena, &base->journal, &review->journal, &id));
    if (!id.size)
        return MD_OK;
    return md_error(MD_ERR_MISMATCH,
                    "it was edited by hand, and today's rules no longer give the rewrites that it "
                    "lists (%.*s, for one), so its edits cannot be told from their changes, as at "
                    "%s; convert the source onto it with --force, and make the edits again",
                    MD_STR_ARG(id), place.data);
}

static md_status merge_edits(void *context, md_arena *arena, md_str *text) {
    md_versions *roots = context;
    md_metadef_file next;
    MD_TRY(md_tree_parse(arena, *text, &next));
    roots->next = next.root;
    return md_edits_merge(arena, *roots, text);
}

/* The merged text is read back as any file is, which checks it. Its weights stay mapped. */
static md_status load_with_edits(md_model *model, md_arena *scratch, const md_model *next,
                                 const md_review *review, const baseline *base) {
    md_versions roots = {base->file.root, review->file.root};
    md_metadef_options options = style_of(review);
    options.revise = merge_edits;
    options.context = &roots;
    md_str path;
    MD_TRY(md_folder_make_temporary(scratch, &path));
    MD_TRY(md_path_join(scratch, path, MD_STR("merged.yaml"), &path));
    MD_TRY(md_export_metadef(next, path.data, options));
    MD_TRY_IN(md_convert_load(model, path.data, &(md_convert_options){0}),
              "its edits do not fit the new graph");
    for (size_t i = 0; i < next->warnings.count; i++)
        MD_TRY(md_model_warn(model, "%.*s", MD_STR_ARG(next->warnings.items[i])));
    return MD_OK;
}

/* A seal is made afresh, since a neighbour's names may change. One that is broken stays so. */
static md_status combine(md_arena *arena, const md_review *review, const md_journal *later,
                         md_journal *out_decisions) {
    md_map edited;
    md_map listed;
    MD_TRY(md_journal_index(arena, &review->edited, &edited));
    MD_TRY(md_journal_index(arena, &review->journal, &listed));
    MD_TRY(md_decisions_of(arena, &review->journal, out_decisions));
    for (size_t i = 0; i < out_decisions->count; i++) {
        const md_rewrite *broken = md_map_get(&edited, out_decisions->items[i]->id);
        if (broken)
            out_decisions->items[i]->seal = broken->seal;
    }
    MD_TRY(md_decisions_add(arena, out_decisions, later));
    for (size_t i = 0; i < out_decisions->count; i++) {
        md_rewrite *decision = out_decisions->items[i];
        if (!md_map_get(&edited, decision->id))
            decision->seal = (md_str){0};
        decision->stays_listed = decision->rule.size && md_map_get(&listed, decision->id);
    }
    return MD_OK;
}

static md_status replay(md_model *model, md_arena *scratch, const md_review *review,
                        const md_journal *later, const md_convert_options *options) {
    md_journal decisions;
    baseline base;
    bool is_pristine;
    md_str place = {0};
    MD_TRY(combine(&model->arena, review, later, &decisions));
    MD_TRY(md_tree_is_pristine(scratch, &review->file, &is_pristine));
    MD_TRY(make_baseline(scratch, review, is_pristine, &base));
    if (!base.is_the_file)
        MD_TRY(md_edits_find(scratch, base.file.root, review->file.root, &place));
    /* What `plan -o` has added is no work of the rules, so it is carried over as an edit is. */
    const md_yaml *resource = md_yaml_get(md_yaml_get(review->file.root, "graph"), "resource");
    is_pristine = is_pristine && !md_yaml_get(resource, "planned");
    if (md_yaml_get(review->file.root, "verified") && !options->verify)
        MD_TRY(md_model_warn(model, "the whole model was verified before this change, so it no "
                                    "longer counts as verified; convert it again with --verify"));
    if (place.size && is_pristine)
        MD_TRY(md_model_warn(model,
                             "the rules have changed since this file was written, so more changes "
                             "than was decided, starting with %s",
                             place.data));
    if (!place.size || is_pristine)
        return rewrite_source(model, review, &decisions, *options);
    md_model *next;
    MD_TRY(require_same_rules(scratch, review, &base, place));
    MD_TRY(md_model_create_in(scratch, &next));
    MD_TRY(rewrite_source(next, review, &decisions, *options));
    return load_with_edits(model, scratch, next, review, &base);
}

md_status md_replay(md_model *model, const md_review *review, const md_journal *decisions,
                    const md_convert_options *options) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    scratch.progress = model->arena.progress;
    md_status status = replay(model, &scratch, review, decisions, options);
    md_arena_deinit(&scratch);
    return status;
}

md_status md_replay_if_decided(md_model *model, const char *path, const md_convert_options *options,
                               bool *out_is_replayed) {
    md_str extension = md_path_extension(md_str_of(path));
    bool is_yaml = extension.size &&
                   (!strcasecmp(extension.data, ".yaml") || !strcasecmp(extension.data, ".yml"));
    *out_is_replayed = false;
    if (!is_yaml || options->no_rewrite ||
        (!options->decisions.count && !options->decisions_path.size))
        return MD_OK;
    md_review review;
    md_journal decisions;
    MD_TRY(md_review_open(&model->arena, path, &review));
    if (!md_yaml_get(review.file.root, "weights") || !is_rewritten(&review))
        return MD_OK;
    *out_is_replayed = true;
    MD_TRY(md_decisions_gather(&model->arena, options, &decisions));
    MD_TRY_IN(md_replay(model, &review, &decisions, options), "applying decisions to '%s'", path);
    return MD_OK;
}
