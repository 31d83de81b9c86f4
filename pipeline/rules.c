#include "pipeline/rules.h"

#include "patterns/example.h"
#include "patterns/print.h"
#include "patterns/propose.h"
#include "pipeline/rule_files.h"

#include <math.h>

enum { MOST_GUESSES = 3000, ENOUGH_MATCHES = 50 };

md_status md_rules_load(md_model *model, const md_strs *folders, md_ruleset *out_set) {
    *out_set = (md_ruleset){.model = model};
    md_user_rule_files files;
    bool has_any;
    MD_TRY(md_rule_files_gather(model, folders, &files, &has_any));
    for (size_t i = 0; i < files.count; i++)
        MD_TRY(md_ruleset_add_file(out_set, files.items[i].file.name, files.items[i].file.text));
    return md_ruleset_add_builtins(out_set, true);
}

typedef struct tester {
    md_ruleset *set;
    md_rule *rule;
    md_trial trial;
    md_arena scratch; /* Ends with each graph. */
    md_rule_report *report;
} tester;

/* Names the graph, so that it can be pasted as an example. */
static md_status report_disagreement(tester *tester, const md_patch *patch, md_str disagreement) {
    md_text *text;
    md_str term;
    MD_TRY(md_text_create(&tester->scratch, &text));
    MD_TRY(md_print_term(&tester->scratch, patch->root, NULL, &term));
    md_text_format(text, "on %.*s", MD_STR_ARG(term));
    const md_values *inputs = &patch->root->graph->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        md_text_format(text, "%s %.*s ", i ? " and" : ", with", MD_STR_ARG(inputs->items[i]->name));
        md_type_print(text, inputs->items[i]->fact.type);
    }
    md_text_format(text, ", %.*s", MD_STR_ARG(disagreement));
    MD_TRY(md_text_status(text));
    tester->report->standing = MD_RULE_FAILS;
    return md_str_copy(&tester->set->model->arena, md_text_str(text), &tester->report->detail);
}

/* Tries the rule at every node of the model's graph. Nothing is applied. */
static md_status try_on_graph(tester *tester, bool *out_matches) {
    md_rule_report *report = tester->report;
    md_model *model = tester->set->model;
    for (md_node *node = model->graph->first; node; node = node->next) {
        md_patch patch = md_patch_for(node, &tester->scratch);
        MD_TRY(md_rule_propose(tester->set, tester->rule, NULL, &patch, NULL));
        if (!patch.is_proposed)
            continue;
        *out_matches = true;
        if (patch.doubts.risk < tester->rule->risk)
            patch.doubts.risk = tester->rule->risk;
        md_trial_result result;
        MD_TRY(md_patch_try(&patch, tester->trial, &result));
        tester->trial.seed++;
        if (result.disagreement.size)
            return report_disagreement(tester, &patch, result.disagreement);
        report->match_count += result.evidence.is_measured;
        report->max_abs_error = fmax(report->max_abs_error, result.evidence.max_abs_error);
        if (!result.evidence.is_measured)
            MD_TRY(md_str_copy(&model->arena, result.evidence.note, &report->detail));
    }
    return MD_OK;
}

static md_status try_examples(tester *tester) {
    md_model *model = tester->set->model;
    md_rule_report *report = tester->report;
    const md_yaml *examples = md_yaml_get(tester->rule->source, "examples");
    for (size_t i = 0; i < md_yaml_item_count(examples) && report->standing != MD_RULE_FAILS; i++) {
        const md_yaml *example = md_yaml_item(examples, i);
        md_str file = tester->rule->file;
        bool matches = false;
        md_status fault = md_yaml_expect(example, MD_YAML_MAP);
        if (!fault)
            fault = md_yaml_check_keys(example, "given let graph opset");
        if (!fault)
            fault = md_example_build(model, &tester->scratch, example);
        if (fault) {
            md_status status = md_error(MD_ERR_INVALID, "%.*s:%u: the example: %s",
                                        MD_STR_ARG(file), example->line, md_status_message(fault));
            md_status_free(fault);
            return status;
        }
        MD_TRY(try_on_graph(tester, &matches));
        if (matches)
            continue;
        report->standing = MD_RULE_FAILS;
        return md_str_format(&model->arena, &report->detail,
                             "it does not match its example at line %u", example->line);
    }
    return MD_OK;
}

static md_status try_guesses(tester *tester) {
    md_rule_report *report = tester->report;
    md_random random = {tester->trial.seed};
    for (int i = 0; i < MOST_GUESSES && report->match_count < ENOUGH_MATCHES &&
                    report->standing != MD_RULE_FAILS;
         i++) {
        md_arena_reset(&tester->scratch);
        bool matches = false;
        md_status misfit =
            md_example_guess(tester->set->model, &tester->scratch, tester->rule, &random);
        MD_TRY(misfit ? md_status_forgive(misfit) : try_on_graph(tester, &matches));
    }
    return MD_OK;
}

md_status md_rule_test(md_ruleset *set, md_rule *rule, md_trial trial, md_rule_report *out_report) {
    *out_report =
        (md_rule_report){.detail = MD_STR("no guessed graph matches it; give the rule `examples`")};
    tester tester = {set, rule, trial, .report = out_report};
    md_arena_init(&tester.scratch, set->model->arena.allocator);
    md_status status = try_examples(&tester);
    if (!status)
        status = try_guesses(&tester);
    md_arena_deinit(&tester.scratch);
    if (out_report->standing != MD_RULE_FAILS && out_report->match_count) {
        out_report->standing = MD_RULE_AGREES;
        out_report->detail = (md_str){0};
    }
    return status;
}
