#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/number.h"
#include "base/output.h"
#include "base/path.h"
#include "base/random.h"
#include "base/regex.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tests/support/support.h"

#include <math.h>

static void errors_gain_context_on_the_way_up(void **state) {
    md_status status = md_status_wrap(md_error(MD_ERR_LIMIT, "axis %d", 4), "node '%s'", "a");
    assert_int_equal(md_status_code(status), MD_ERR_LIMIT);
    assert_fails(status, "node 'a': axis 4");
    assert_fails(md_status_forgive(md_out_of_memory()), "out of memory");
}

static void an_arena_refuses_sizes_that_overflow(void **state) {
    assert_null(md_arena_array(*state, SIZE_MAX / 2, 4));
    assert_non_null(md_arena_array(*state, 0, 4));
}

static void maps_keep_every_key_as_they_grow(void **state) {
    md_map names = {0};
    md_word_map words = {0};
    md_str keys[1000];
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++) {
        assert_ok(md_str_format(*state, &keys[i], "%zu", i));
        assert_ok(md_map_put(&names, *state, keys[i], &keys[i]));
        assert_ok(md_word_map_put(&words, *state, i, &keys[i]));
        if (i == 10)
            assert_ok(md_map_reserve(&names, *state, 101));
    }
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++) {
        assert_ptr_equal(md_map_get(&names, keys[i]), &keys[i]);
        assert_ptr_equal(md_word_map_get(&words, i), &keys[i]);
    }
    assert_null(md_map_get(&names, MD_STR("")));
}

static void digits_are_shortest_and_read_back_exactly(void **state) {
    assert_string_equal(md_digits_of_float(0.1F).text, "0.1");
    assert_string_equal(md_digits_of_float(1e-45F).text, "1e-45");
    assert_string_equal(md_digits_of_double(0.1 + 0.2).text, "0.30000000000000004");
    md_random random = {1};
    for (int i = 0; i < 20000; i++) {
        uint32_t bits = (uint32_t)md_random_next(&random);
        float value;
        memcpy(&value, &bits, sizeof value);
        float back;
        assert_true(md_parse_float(md_str_of(md_digits_of_float(value).text), &back));
        assert_true(back == value || isnan(value));
    }
}

static void a_float_has_the_digits_that_printf_gives(void **state) {
    md_random random = {2};
    for (int i = 0; i < 60000; i++) {
        /* Sizes from below to above the range without exponents, some with few digits. */
        double digits = (double)md_random_below(&random, i % 2 ? 1000 : 1000000000);
        float value = (float)(digits * pow(10, (double)md_random_below(&random, 18) - 13));
        value = i % 3 ? value : -value;
        char expected[32];
        float back = NAN;
        for (int precision = 6; back != value; precision++) {
            md_format(expected, sizeof expected, "%.*g", precision, (double)value);
            assert_true(md_parse_float(md_str_of(expected), &back));
        }
        assert_string_equal(md_digits_of_float(value).text, expected);
    }
}

static void a_hash_is_the_same_whole_and_in_parts(void **state) {
    char bytes[5000];
    md_random random = {3};
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)md_random_next(&random);
    md_hasher *hasher;
    assert_ok(md_hasher_create(*state, &hasher));
    for (size_t size = 0; size < sizeof bytes; size += 61) {
        md_str whole = {bytes + 1, size};
        md_hasher_reset(hasher);
        md_hasher_add(hasher, md_str_slice(whole, 0, size / 3));
        md_hasher_add(hasher, md_str_slice(whole, size / 3, size));
        assert_true(md_hasher_result(hasher) == md_hash(whole));
    }
}

static void integers_must_fit(void **state) {
    int64_t value;
    assert_true(md_parse_int(MD_STR("-9223372036854775808"), &value) && value == INT64_MIN);
    assert_false(md_parse_int(MD_STR("9223372036854775808"), &value));
    assert_false(md_parse_int(MD_STR("1x"), &value));
    assert_false(md_parse_int(MD_STR("-"), &value));
}

static void terminal_escapes_in_names_stay_text(void **state) {
    md_text *text;
    assert_ok(md_text_create(*state, &text));
    md_text_add_printable(text, MD_STR("é\x1b[2J\xff\xc2\x9b"));
    assert_str(md_text_str(text), "é\\x1b[2J\\xff\\u009b");
}

static void paths_that_climb_out_are_seen(void **state) {
    assert_true(md_path_stays_inside(MD_STR("a/../b")));
    assert_false(md_path_stays_inside(MD_STR("a/../../b")));
    assert_false(md_path_stays_inside(MD_STR("/b")));
    assert_false(md_path_stays_inside(MD_STR("a\0b")));
}

static void the_nearest_name_is_suggested(void **state) {
    md_suggestion suggestion = {.typed = MD_STR("kernal_szie")};
    md_suggestion_offer(&suggestion, MD_STR("sigma"));
    assert_str(suggestion.best, "");
    md_suggestion_offer(&suggestion, MD_STR("kernel_size"));
    assert_str(suggestion.best, "kernel_size");
}

static void a_runaway_regex_is_stopped(void **state) {
    md_regex *regex;
    bool is_found;
    assert_fails(md_regex_compile(*state, MD_STR("(a"), &regex), "missing closing parenthesis");
    assert_ok(md_regex_compile(*state, MD_STR("^(a|aa)+$"), &regex));
    md_str subject = MD_STR("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab");
    assert_fails(md_regex_search(regex, subject, &is_found), "takes too long");
}

static void an_abandoned_output_leaves_the_old_file_alone(void **state) {
    const char *folder = temporary_folder(*state);
    md_str path;
    assert_ok(md_path_join(*state, md_str_of(folder), MD_STR("out"), &path));
    assert_ok(md_output_save(md_system_allocator(), path.data, MD_STR("old")));

    md_arena scratch;
    md_arena_init(&scratch, md_system_allocator());
    md_output *output;
    assert_ok(md_output_create(&scratch, path.data, &output));
    md_output_write(output, MD_STR("new"));
    assert_ok(md_output_flush(output));
    md_arena_deinit(&scratch);

    md_str bytes;
    md_strs names;
    assert_ok(md_file_map(*state, path.data, &bytes));
    assert_str(bytes, "old");
    assert_ok(md_folder_list(*state, folder, &names));
    assert_int_equal(names.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(errors_gain_context_on_the_way_up),
        arena_test(an_arena_refuses_sizes_that_overflow),
        arena_test(maps_keep_every_key_as_they_grow),
        arena_test(digits_are_shortest_and_read_back_exactly),
        arena_test(a_float_has_the_digits_that_printf_gives),
        arena_test(a_hash_is_the_same_whole_and_in_parts),
        arena_test(integers_must_fit),
        arena_test(terminal_escapes_in_names_stay_text),
        arena_test(paths_that_climb_out_are_seen),
        arena_test(the_nearest_name_is_suggested),
        arena_test(a_runaway_regex_is_stopped),
        arena_test(an_abandoned_output_leaves_the_old_file_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
