/* Runs the cases under tests/rewrites, or in the files that are given. */
#include "base/file.h"
#include "patterns/expand.h"
#include "patterns/match.h"
#include "patterns/print.h"
#include "patterns/rewrite.h"
#include "tests/support/rewrite_case.h"
#include "tests/support/support.h"

static md_status stop_at_first(md_matcher *matcher) {
    matcher->is_done = true;
    return MD_OK;
}

static md_status bind_given_values(md_env *env, const md_yaml *given) {
    const md_graph *graph = env->model->graph;
    for (size_t i = 0; i < graph->inputs.count; i++)
        MD_TRY(
            md_env_bind(env, graph->inputs.items[i]->name, md_datum_value(graph->inputs.items[i])));
    for (md_value *value = graph->first_constant; value; value = value->next_constant)
        if (md_yaml_get(given, value->name.data))
            MD_TRY(md_env_bind(env, value->name, md_datum_value(value)));
    return MD_OK;
}

/* An input that becomes an output needs an Identity to carry the name, which a case leaves out. */
static md_status check_output(md_arena *arena, md_model *model, const md_yaml *test,
                              const md_expr *pattern, md_value *output) {
    if (md_node_is(output->producer, "onnx.Identity") && !md_str_is(pattern->text, "onnx.Identity"))
        output = output->producer->inputs[0];
    md_matcher matcher = {.rule = &(md_rule){.regroups = false},
                          .root = model->graph->exit,
                          .env = {.arena = arena, .model = model, .doubts = &matcher.doubts},
                          .accept = stop_at_first};
    MD_PUSH(arena, &matcher.nodes, matcher.root);
    MD_TRY(bind_given_values(&matcher.env, md_yaml_get(test, "given")));
    const md_goal goal = {md_match_value, NULL, pattern, output, .widest_rank = MD_MAX_RANK};
    MD_TRY(md_match_attempt(&matcher, &goal));
    md_str actual = output->name;
    if (!matcher.is_done && output->producer)
        MD_TRY(md_print_term(arena, output->producer, NULL, &actual));
    return matcher.is_done ? MD_OK
                           : md_error(MD_ERR_MISMATCH, "it became %.*s", MD_STR_ARG(actual));
}

static md_status check_form(md_arena *arena, md_model *model, const md_yaml *test) {
    const md_yaml *becomes = md_yaml_get(test, "becomes");
    const md_yaml *lacks = md_yaml_get(test, "lacks");
    for (const md_node *node = model->graph->first; node; node = node->next)
        for (size_t i = 0; i < md_yaml_item_count(lacks); i++)
            if (md_str_equal(node->op, md_yaml_str(md_yaml_item(lacks, i))))
                return md_error(MD_ERR_MISMATCH, "it has %.*s", MD_STR_ARG(node->op));
    if (lacks && !becomes)
        return MD_OK;
    if (md_str_is(md_yaml_str(becomes), "unchanged"))
        return model->journal.count ? md_error(MD_ERR_MISMATCH, "%.*s changed it",
                                               MD_STR_ARG(model->journal.items[0]->rule))
                                    : MD_OK;
    const md_expr *pattern;
    MD_TRY(md_expr_of_yaml(arena, becomes, &pattern));
    const md_node *exit = model->graph->exit;
    if (exit->input_count > 1 && pattern->count != exit->input_count)
        return md_error(MD_ERR_INVALID, "'becomes' needs a term for each output");
    for (size_t i = 0; i < exit->input_count; i++)
        MD_TRY(check_output(arena, model, test, exit->input_count > 1 ? pattern->items[i] : pattern,
                            exit->inputs[i]));
    return MD_OK;
}

static md_status run_case(md_arena *arena, const md_yaml *test) {
    MD_TRY(md_yaml_check_keys(test, "test opset given let graph only becomes lacks risk"));
    md_model *before;
    md_model *after;
    MD_TRY(rewrite_case_build(arena, test, &before));
    MD_TRY(rewrite_case_build(arena, test, &after));
    md_rewrite_settings settings = {0};
    /* Cases share their weights, and need not read them all. */
    MD_PUSH(arena, &settings.disable, MD_STR("^tidy.unread$"));
    if (md_yaml_get(test, "only"))
        MD_PUSH(arena, &settings.enable, md_yaml_str(md_yaml_get(test, "only")));
    MD_TRY(md_rewrite_model(after, &settings));
    MD_TRY(check_form(arena, after, test));

    const md_yaml *stated = md_yaml_get(test, "risk");
    md_risk risk = rewrite_case_risk(after);
    if (stated ? !md_str_is(md_yaml_str(stated), md_risk_name(risk)) : risk == MD_RISK_HIGH)
        return md_error(MD_ERR_MISMATCH, "the risk is %s", md_risk_name(risk));
    MD_TRY(rewrite_case_compare(arena, before, after, 1, rewrite_case_tolerance(after)));
    size_t rewrite_count = after->journal.count;
    MD_TRY(md_rewrite_model(after, &settings));
    if (after->journal.count != rewrite_count)
        return md_error(MD_ERR_MISMATCH, "a second rewriting changed it");
    MD_TRY(md_model_expand(after));
    MD_TRY_IN(rewrite_case_compare(arena, before, after, 2, rewrite_case_tolerance(after)),
              "as exported");
    return MD_OK;
}

static size_t run_file(md_arena *arena, const char *path) {
    md_str bytes;
    const md_yaml *documents;
    assert_ok(md_file_map(arena, path, &bytes));
    md_status syntax = md_yaml_parse(arena, bytes, &documents);
    assert_ok(syntax ? md_status_wrap(syntax, "%s", path) : MD_OK);
    const md_yaml *tests = md_yaml_item(documents, 0);
    size_t failures = 0;
    for (size_t i = 0; i < md_yaml_item_count(tests); i++) {
        const md_yaml *test = md_yaml_item(tests, i);
        md_arena scratch;
        md_arena_init(&scratch, arena->allocator);
        md_status status = run_case(&scratch, test);
        if (status)
            print_error("%s:%u: %s: %s\n", path, test->line,
                        md_yaml_str(md_yaml_get(test, "test")).data, md_status_message(status));
        failures += status != MD_OK;
        md_status_free(status);
        md_arena_deinit(&scratch);
    }
    return failures;
}

static char *const *chosen_paths;

static void every_case_holds(void **state) {
    size_t failures = 0;
    for (char *const *path = chosen_paths; *path; path++) {
        md_strs files;
        assert_ok(md_folder_find_yaml(*state, *path, &files));
        assert_true(files.count > 0);
        for (size_t i = 0; i < files.count; i++)
            failures += run_file(*state, files.items[i].data);
    }
    assert_int_equal(failures, 0);
}

static void every_rule_is_well_formed(void **state) {
    md_ruleset set = {0};
    assert_ok(md_model_create_in(*state, &set.model));
    assert_ok(md_ruleset_add_builtins(&set, true));
    size_t failures = 0;
    for (size_t i = 0; i < set.rules.count; i++) {
        md_status status = md_rule_check(&set, set.rules.items[i]);
        if (status)
            print_error("%s: %s\n", set.rules.items[i]->file.data, md_status_message(status));
        failures += status != MD_OK;
        md_status_free(status);
    }
    assert_int_equal(failures, 0);
}

int main(int argc, char **argv) {
    static char *const everything[] = {"tests/rewrites", NULL};
    chosen_paths = argc > 1 ? argv + 1 : everything;
    const struct CMUnitTest tests[] = {
        arena_test(every_rule_is_well_formed),
        arena_test(every_case_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
