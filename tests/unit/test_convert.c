#include "base/file.h"
#include "base/path.h"
#include "pipeline/convert.h"
#include "tests/support/support.h"

#include <stddef.h>

typedef struct job {
    const char *input;
    md_str output;
} job;

static md_status convert(const md_allocator *allocator, void *context) {
    const job *wanted = context;
    const md_convert_options options = {.no_rewrite = true, .external_data = true};
    md_arena arena;
    md_arena_init(&arena, allocator);
    md_conversion done;
    md_status status = md_convert(&arena, wanted->input, wanted->output.data, &options, &done);
    md_arena_deinit(&arena);
    assert_int_equal(md_file_kind_of(wanted->output.data),
                     status ? MD_FILE_ABSENT : MD_FILE_REGULAR);
    return status;
}

static void a_conversion_survives_each_failed_allocation(void **state) {
    job wanted = {"corpus/onnx/format/every_field.onnx"};
    assert_ok(md_path_join(*state, md_str_of(temporary_folder(*state)), MD_STR("out.onnx"),
                           &wanted.output));
    fail_each_allocation(convert, &wanted);
}

static md_model *load(md_arena *arena, const char *path) {
    md_model *model;
    assert_ok(md_model_create_in(arena, &model));
    assert_ok(md_convert_load(model, path, &(md_convert_options){0}));
    return model;
}

static void weights_are_not_copied_on_import(void **state) {
    md_model *model = load(*state, "corpus/onnx/classifier.onnx");
    md_str file = model->source.files.items[0].bytes;
    const md_tensor *filters = model->graph->first_constant->initializer;
    assert_int_equal(filters->count, 8 * 3 * 3 * 3);
    assert_in_range((uintptr_t)filters->data, (uintptr_t)file.data,
                    (uintptr_t)file.data + file.size);
}

static md_status write_onnx(md_arena *arena, md_model *model, md_str *out_path) {
    MD_TRY(md_path_join(arena, md_str_of(temporary_folder(arena)), MD_STR("out.onnx"), out_path));
    return md_convert_write(model, out_path->data, &(md_convert_options){0});
}

static void a_subgraph_does_not_hide_an_outer_value_that_it_reads(void **state) {
    md_model *model = load(*state, "corpus/onnx/control_flow.onnx");
    md_graph *body = md_attr_graph(md_attrs_find(&model->graph->first->attrs, "body"));
    body->inputs.items[2]->name = MD_STR("x"); /* The branches subtract it from the outer `x`. */
    model->is_rewritten = true;
    md_str path;
    assert_ok(write_onnx(*state, model, &path));

    md_model *back = load(*state, path.data);
    assert_int_equal(back->graph->inputs.items[0]->use_count,
                     model->graph->inputs.items[0]->use_count);
}

static void a_node_of_another_opset_is_written_only_if_it_means_the_same(void **state) {
    md_model *model = load(*state, "corpus/onnx/classifier.onnx");
    md_node *softmax = model->graph->last;
    md_str path;
    softmax->opset = 13;
    assert_ok(write_onnx(*state, model, &path));
    softmax->opset = 12;
    assert_fails(write_onnx(*state, model, &path),
                 "node 'softmax': it is onnx.Softmax of opset 12");
}

typedef struct settings {
    bool flag;
    int64_t count;
    double ratio;
    md_str risk;
    md_strs names;
    md_str folder;
} settings;

static const md_option table[] = {
    {"flag", MD_OPTION_FLAG, offsetof(settings, flag), .changes_the_result = true},
    {"count", MD_OPTION_INT, offsetof(settings, count), .least = 1, .most = 9,
     .changes_the_result = true},
    {"ratio", MD_OPTION_NUMBER, offsetof(settings, ratio), .changes_the_result = true},
    {"risk", MD_OPTION_TEXT, offsetof(settings, risk), .choices = "low|high",
     .changes_the_result = true},
    {"names", MD_OPTION_NAMES, offsetof(settings, names), .changes_the_result = true},
    {"folder", MD_OPTION_TEXT, offsetof(settings, folder)},
    {0},
};

static md_status set(md_arena *arena, settings *values, const char *name, const char *text) {
    const md_option *option = table;
    while (strcmp(option->name, name) != 0)
        option++;
    return md_option_set(option, arena, md_str_of(text), values);
}

static void a_wrong_value_says_what_the_option_takes(void **state) {
    settings values = {0};
    assert_fails(set(*state, &values, "count", "10"), "--count takes a whole number from 1 to 9");
    assert_fails(set(*state, &values, "ratio", "nan"), "a number of 0 or more, not 'nan'");
    assert_fails(set(*state, &values, "risk", "lo"), "--risk takes low|high, not 'lo'");
    assert_fails(set(*state, &values, "names", "a,,b"), "not empty");
}

static void options_that_change_the_result_come_back_from_the_recipe(void **state) {
    const char *const given[][2] = {{"flag", ""},       {"count", "7"},   {"ratio", "0.1"},
                                    {"risk", "low"},    {"names", "a,b"}, {"names", "c"},
                                    {"folder", "/home"}};
    settings first = {0};
    for (size_t i = 0; i < MD_COUNT_OF(given); i++)
        assert_ok(set(*state, &first, given[i][0], given[i][1]));
    md_attrs recipe = {0};
    assert_ok(md_options_store(table, &first, *state, &recipe));

    settings second = {.risk = MD_STR("high")};
    assert_ok(md_options_recall(table, &recipe, *state, &second));
    assert_true(second.flag && second.count == 7 && second.ratio == 0.1);
    assert_str(second.risk, "high");
    assert_int_equal(second.names.count, 3);
    assert_str(second.names.items[1], "b");
    assert_str(second.folder, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(a_conversion_survives_each_failed_allocation),
        arena_test(weights_are_not_copied_on_import),
        arena_test(a_subgraph_does_not_hide_an_outer_value_that_it_reads),
        arena_test(a_node_of_another_opset_is_written_only_if_it_means_the_same),
        arena_test(a_wrong_value_says_what_the_option_takes),
        arena_test(options_that_change_the_result_come_back_from_the_recipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
