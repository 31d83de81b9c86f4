#include "pipeline/review/replace.h"

#include "base/file.h"
#include "exporters/metadef/metadef.h"
#include "pipeline/review/decisions.h"
#include "pipeline/review/edits.h"
#include "pipeline/review/entries.h"
#include "pipeline/review/replay.h"
#include "pipeline/review/tree.h"

static bool contains(md_str text, const char *part) {
    return md_str_find(text, md_str_of(part)) != MD_STR_NOT_FOUND;
}

/* Most files that are replaced were never touched, and that shows without parsing them. */
static bool is_untouched(md_str text) {
    md_str head = md_str_slice(text, 0, md_str_find(text, MD_STR("\nsummary: ")));
    md_str body = md_str_slice(text, head.size + 1, text.size);
    return contains(head, md_tree_graph_digits(body).text) && !contains(text, "#") &&
           !contains(text, "accepted") && !contains(text, "rejected") && !contains(text, "comment");
}

bool md_replace_is_disposable(md_str text) {
    return !text.size || is_untouched(text);
}

static md_status require_no_edits(md_arena *arena, const md_review *review,
                                  const md_convert_options *options) {
    md_str place;
    if (!md_yaml_get(review->file.root, "weights"))
        return md_error(MD_ERR_INVALID, "it was not written by mdconvert");
    if (options->no_rewrite && options->decisions.count)
        return md_error(MD_ERR_INVALID, "it holds decisions, which --no-rewrite would drop");
    MD_TRY_IN(md_replay_find_edit(arena, review, &place), "it may hold hand edits");
    if (place.size)
        return md_error(MD_ERR_INVALID, "%s was edited after its conversion", place.data);
    return MD_OK;
}

static md_status take_over(md_arena *arena, const char *input, const char *output,
                           md_convert_options *options) {
    md_review *review;
    md_journal decisions;
    MD_NEW(arena, review, 1);
    MD_TRY(md_review_open(arena, output, review));
    options->commented = &review->file;
    if (md_file_is_same(input, output))
        return MD_OK;
    MD_TRY(md_decisions_of(arena, &review->journal, &decisions));
    MD_TRY(md_decisions_add(arena, &decisions, &options->decisions));
    options->decisions = decisions;
    return options->force ? MD_OK : require_no_edits(arena, review, options);
}

md_status md_replace_prepare(md_arena *arena, md_arena *lock, const char *input, const char *output,
                             md_convert_options *options) {
    if (md_file_kind_of(output) != MD_FILE_REGULAR)
        return MD_OK;
    md_str text;
    MD_TRY(md_file_lock(lock, output));
    MD_TRY(md_file_map(arena, output, &text));
    bool is_disposable = md_replace_is_disposable(text);
    md_file_release_pages(arena, text);
    if (is_disposable)
        return MD_OK;
    md_status status = take_over(arena, input, output, options);
    if (options->force)
        return md_status_forgive(status);
    MD_TRY_IN(status, "'%s' is replaced only with --force", output);
    return MD_OK;
}

static md_status is_unedited(md_arena *arena, const char *path, bool *out_is) {
    md_str text;
    md_metadef_file file;
    MD_TRY(md_file_map(arena, path, &text));
    *out_is = is_untouched(text);
    if (*out_is)
        return MD_OK;
    MD_TRY(md_metadef_open(arena, path, &file));
    return md_tree_is_pristine(arena, &file, out_is);
}

md_status md_replace_note_unedited(md_model *model, const char *input,
                                   const md_convert_options *options) {
    if (!model->is_reread || md_file_kind_of(input) != MD_FILE_REGULAR)
        return MD_OK;
    /* A replay would pin or cut before the rules and not after them, so that counts as an edit. */
    for (const md_option *option = md_load_options; option->name; option++)
        if (option->changes_the_result && md_option_is_set(option, options))
            return MD_OK;
    bool is_pristine = false;
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = is_unedited(&scratch, input, &is_pristine);
    md_arena_deinit(&scratch);
    model->is_reread = !is_pristine;
    return status;
}

typedef struct revision {
    bool needs_seals;
    const md_metadef_file *commented;
    md_replace_preview preview;
} revision;

static md_status revise(void *context, md_arena *arena, md_str *text) {
    const revision *wanted = context;
    if (wanted->needs_seals) {
        md_metadef_file file;
        md_journal journal;
        MD_TRY(md_tree_parse(arena, *text, &file));
        MD_TRY(md_metadef_read_journal(&file, arena, &journal));
        MD_TRY(md_entries_update(arena, &file, &journal, text));
    }
    if (wanted->commented)
        MD_TRY(md_comments_carry(arena, wanted->commented, *text, text));
    return wanted->preview.see ? wanted->preview.see(wanted->preview.context, *text) : MD_OK;
}

md_status md_replace_write(const md_model *model, const char *path,
                           const md_convert_options *options) {
    return md_replace_write_previewed(model, path, options, (md_replace_preview){0});
}

md_status md_replace_write_previewed(const md_model *model, const char *path,
                                     const md_convert_options *options,
                                     md_replace_preview preview) {
    revision wanted = {md_journal_count(&model->journal, MD_VERDICT_ACCEPTED) > 0,
                       options->commented, preview};
    md_metadef_options style = {.lists_edges = options->edges,
                                .is_durable = options->commented != NULL};
    if (wanted.needs_seals || wanted.commented || preview.see) {
        style.revise = revise;
        style.context = &wanted;
    }
    return md_export_metadef(model, path, style);
}
