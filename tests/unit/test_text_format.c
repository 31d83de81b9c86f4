#include "formats/protobuf/text_format.h"
#include "formats/tensorflow/tensorflow.pb-c.h"
#include "tests/support/support.h"

#include <math.h>

static md_status read_tensor(md_arena *arena, md_str text, Tf__Tensor **out_tensor) {
    const md_prototext *tree;
    MD_TRY(md_prototext_parse(arena, text, &tree));
    return md_prototext_bind(arena, tree, &tf__tensor__descriptor, (ProtobufCMessage **)out_tensor);
}

static void every_spelling_of_a_value_is_read(void **state) {
    Tf__Tensor *tensor;
    assert_ok(read_tensor(*state,
                          MD_STR("\xEF\xBB\xBF# a comment {\r\ndtype: DT_HALF;\r"
                                 "tensor_shape < dim: {size: 0x1F}, dim [{size: -1}, <size: 010>] >"
                                 "float_val: [1.5f, - 2, -inf, 1e-3] float_val: .5 int_val: []\n"
                                 "bool_val: [t, False] uint64_val: 18446744073709551615\n"
                                 "tensor_content: 'a\"#\\0\\x41' \"\\n\\u00e9\\ud83d\\ude00\\\\\""),
                          &tensor));
    assert_int_equal(tensor->dtype, TF__DATA_TYPE__DT_HALF);
    assert_int_equal(tensor->tensor_shape->n_dim, 3);
    assert_int_equal(tensor->tensor_shape->dim[0]->size, 31);
    assert_int_equal(tensor->tensor_shape->dim[1]->size, -1);
    assert_int_equal(tensor->tensor_shape->dim[2]->size, 8);
    assert_false(tensor->tensor_shape->has_unknown_rank);
    const float floats[] = {1.5f, -2, -INFINITY, 1e-3f, 0.5f};
    assert_int_equal(tensor->n_float_val, 5);
    assert_memory_equal(tensor->float_val, floats, sizeof floats);
    assert_int_equal(tensor->n_int_val, 0);
    assert_true(tensor->bool_val[0] && !tensor->bool_val[1]);
    assert_true(tensor->uint64_val[0] == UINT64_MAX);
    assert_int_equal(tensor->tensor_content.len, 13);
    assert_memory_equal(tensor->tensor_content.data, "a\"#\0A\n\xC3\xA9\xF0\x9F\x98\x80\\", 13);
}

static void unknown_fields_are_kept_with_their_place(void **state) {
    Tf__Tensor *tensor;
    assert_ok(read_tensor(*state, MD_STR("int_val: 1\n[my.fork] { depth: 3 }"), &tensor));
    assert_int_equal(tensor->base.n_unknown_fields, 1);
    const md_prototext *field = md_prototext_unknown(&tensor->base, 0);
    assert_str(field->name, "my.fork");
    assert_int_equal(field->line, 2);
    assert_str(field->fields->text, "3");
}

static void faults_are_named_with_their_place(void **state) {
    static const char *const cases[][2] = {
        {"\r\n  int_val 3", "line 2, column 11: expected ':' or '{', not '3'"},
        {"int_val: 2147483648", "line 1, column 10: 'int_val' takes an integer of 32 bits"},
        {"int_val: 1.5", "not 1.5"},
        {"int_val: {}", "not a message"},
        {"tensor_shape: 3", "takes fields in braces"},
        {"dtype: DT_FLOT", "did you mean 'DT_FLOAT'"},
        {"dtype: 1 dtype: 2", "'dtype' is given twice"},
        {"tensor_shape {\n dim {}", "line 1, column 14: 'tensor_shape' is never closed"},
        {"string_val: 'a\nb'", "column 13: this string does not end on its line"},
        {"string_val: 'a\\", "does not end"},
        {"string_val: '\\q'", "expected an escape"},
        {"string_val: \xE2\x80\x9C", "expected a value, not '\xE2\x80\x9C'"},
        {"int_val: [1 2]", "expected ',' or ']'"},
        {"}", "expected a field's name"},
    };
    Tf__Tensor *tensor;
    for (size_t i = 0; i < MD_COUNT_OF(cases); i++)
        assert_fails(read_tensor(*state, md_str_of(cases[i][0]), &tensor), cases[i][1]);

    char deep[4000];
    for (size_t i = 0; i < sizeof deep; i++)
        deep[i] = i % 2 ? '{' : 'a';
    assert_fails(read_tensor(*state, (md_str){deep, sizeof deep}, &tensor), "nested too deeply");
}

static void a_format_is_told_by_its_first_field(void **state) {
    assert_true(md_prototext_starts_with(MD_STR("# name: x\nnode {"), "library node"));
    assert_true(md_prototext_starts_with(MD_STR("\xFF\xFEn\0:\0"), "n"));
    assert_false(md_prototext_starts_with(MD_STR("nodes {"), "node"));
    assert_false(md_prototext_starts_with(MD_STR("node is a word"), "node"));
}

static md_status read_some_text(const md_allocator *allocator, void *context) {
    md_arena arena;
    md_arena_init(&arena, allocator);
    Tf__Tensor *tensor;
    md_status status = read_tensor(&arena, MD_STR("string_val: 'a' other {}"), &tensor);
    md_arena_deinit(&arena);
    return status;
}

static void a_lack_of_memory_is_reported(void **state) {
    fail_each_allocation(read_some_text, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(every_spelling_of_a_value_is_read),
        arena_test(unknown_fields_are_kept_with_their_place),
        arena_test(faults_are_named_with_their_place),
        arena_test(a_format_is_told_by_its_first_field),
        arena_test(a_lack_of_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
