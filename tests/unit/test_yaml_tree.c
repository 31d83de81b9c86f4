#include "base/text.h"
#include "base/yaml.h"
#include "tests/support/support.h"

static const md_yaml *first_document(md_arena *arena, md_str text) {
    const md_yaml *documents;
    assert_ok(md_yaml_parse(arena, text, &documents));
    return md_yaml_item(documents, 0);
}

static md_status parse(md_arena *arena, md_str text) {
    const md_yaml *documents;
    return md_yaml_parse(arena, text, &documents);
}

static void encodings_read_alike(void **state) {
    const md_str texts[] = {MD_STR("a: é\n"), MD_STR("\xEF\xBB\xBF---\r\na: é \r\n"),
                            MD_STR("\xFF\xFE\x61\0:\0 \0\xE9\0")};
    for (size_t i = 0; i < MD_COUNT_OF(texts); i++)
        assert_str(md_yaml_str(md_yaml_get(first_document(*state, texts[i]), "a")), "é");
}

static void a_merged_key_yields_to_a_written_one(void **state) {
    const md_yaml *root = first_document(*state, MD_STR("a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}"));
    assert_str(md_yaml_str(md_yaml_get(md_yaml_get(root, "b"), "p")), "1");
    assert_str(md_yaml_str(md_yaml_get(md_yaml_get(root, "b"), "q")), "3");
}

static void faults_name_their_place(void **state) {
    assert_fails(parse(*state, MD_STR("a: 1\nb: [1, 2}\n")), "line 2, column 9");
    assert_fails(parse(*state, MD_STR("a: 1\na: 2\n")), "line 2, column 1: the key 'a' stands");
    assert_fails(md_yaml_check_keys(first_document(*state, MD_STR("nmae: 1")), "id name"),
                 "line 1: unknown key 'nmae'; did you mean 'name'?");
}

static void nesting_and_aliases_are_bounded(void **state) {
    md_text *text;
    assert_ok(md_text_create(*state, &text));
    md_text_add(text, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 40; i++)
        md_text_format(text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_fails(parse(*state, md_text_str(text)), "aliases expand");
    md_text_clear(text);
    for (int i = 0; i < 100000; i++)
        md_text_add_char(text, '[');
    assert_fails(parse(*state, md_text_str(text)), "nested deeper");
}

static md_status parse_sample(const md_allocator *allocator, void *context) {
    md_arena arena;
    md_arena_init(&arena, allocator);
    md_status status = parse(&arena, MD_STR("a: &x {p: [1, 2]}\nb: {<<: *x}"));
    md_arena_deinit(&arena);
    return status;
}

static void a_lack_of_memory_is_a_clean_error(void **state) {
    fail_each_allocation(parse_sample, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(encodings_read_alike),
        arena_test(a_merged_key_yields_to_a_written_one),
        arena_test(faults_name_their_place),
        arena_test(nesting_and_aliases_are_bounded),
        arena_test(a_lack_of_memory_is_a_clean_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
