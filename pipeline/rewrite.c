/* The rewriting step of a conversion. */
#include "pipeline/convert.h"

#include "patterns/retarget.h"
#include "pipeline/review/decisions.h"
#include "pipeline/rule_files.h"

static void apply_options(const md_convert_options *options, md_rewrite_settings *settings) {
    settings->builtins = options->builtins;
    settings->enable = options->enable;
    settings->disable = options->disable;
    settings->keep = options->keep;
    settings->max_risk = options->max_risk;
    settings->measures_all = options->verify;
    settings->effort = options->effort;
    settings->seed = (uint64_t)options->seed;
    settings->tolerance = options->tolerance;
}

static size_t count_made(const md_journal *journal) {
    return journal->count - md_journal_count(journal, MD_VERDICT_REJECTED);
}

static md_status run_rounds(md_model *model, const md_user_rule_files *files,
                            md_rewrite_settings settings) {
    int64_t last = files->count ? files->items[files->count - 1].round : 0;
    size_t most_rewrites = settings.most_rewrites;
    for (int64_t round = model->is_rewritten ? last : 0; round <= last; round++) {
        size_t made = count_made(&model->journal);
        settings.most_rewrites = most_rewrites > made ? most_rewrites - made : 0;
        if (settings.near_misses)
            settings.near_misses->count = 0;
        MD_TRY(md_rule_files_select(&model->arena, files, round, &settings));
        MD_TRY(md_rewrite_model(model, &settings));
    }
    return MD_OK;
}

static md_status warn_of_idle_options(md_model *model, const md_convert_options *options) {
    if (options->decisions.count || options->decisions_path.size)
        return MD_OK; /* It was replayed, with all the options. */
    for (const md_option *option = md_rewrite_options; option->name; option++)
        if (option->changes_the_result && md_option_is_set(option, options))
            MD_TRY(md_model_warn(model,
                                 "--%s has no effect on a YAML that has been through the "
                                 "rules; convert its source again",
                                 option->name));
    return MD_OK;
}

static md_status rewrite(md_model *model, const md_convert_options *options,
                         md_rewrite_settings settings) {
    if (options->no_rewrite)
        return MD_OK;
    md_user_rule_files files;
    bool has_new_rules;
    MD_TRY(md_rule_files_gather(model, &options->rule_folders, &files, &has_new_rules));
    if (model->is_rewritten && !has_new_rules)
        return warn_of_idle_options(model, options);
    /* Training steps read the graph's values and update its constants by name, unseen by rules. */
    if (md_attrs_find(&model->meta, "training_info"))
        return md_model_warn(model, "it holds training steps, which a rewrite could break, so it "
                                    "is left as it is");
    /* What an earlier conversion kept or left out, this one must too. */
    md_convert_options recalled = *options;
    if (model->is_rewritten)
        MD_TRY(md_convert_options_recall(&model->recipe, &model->arena, &recalled));
    apply_options(&recalled, &settings);
    md_attrs_remove(&model->meta, "verified");
    if (model->is_rewritten || settings.decisions.count || settings.lowers_only)
        return run_rounds(model, &files, settings);
    MD_TRY(md_decisions_gather(&model->arena, options, &settings.decisions));
    MD_TRY(run_rounds(model, &files, settings));
    return md_decisions_apply(model, &settings.decisions);
}

/* The opset changes last, since lowering at the default one has the most operators to work with. */
md_status md_convert_rewrite_with(md_model *model, const md_convert_options *options,
                                  md_rewrite_settings settings) {
    MD_TRY(rewrite(model, options, settings));
    return options->opset ? md_model_retarget(model, (int)options->opset) : MD_OK;
}

md_status md_convert_rewrite(md_model *model, const md_convert_options *options) {
    return md_convert_rewrite_with(model, options, (md_rewrite_settings){0});
}
