#include "ir/opdef/user.h"
#include "tests/support/support.h"

static void every_builtin_definition_is_sound(void **state) {
    md_model *model;
    md_strs names;
    assert_ok(md_model_create_in(*state, &model));
    assert_ok(md_opdefs_names(model->opdefs, *state, &names));
    assert_true(names.count > 200);
    for (size_t i = 0; i < names.count; i++) {
        const md_opdef *def;
        assert_ok(md_opdefs_find(model->opdefs, names.items[i], &def));
        md_status status = md_opdef_verify(model, def);
        assert_ok(status ? md_status_wrap(status, "%s", def->file.data) : MD_OK);
        assert_true(def->formula.size > 0 && def->category.size > 0);
    }
}

static md_status load_example(const md_allocator *allocator, void *context) {
    md_model *model;
    MD_TRY(md_model_create(allocator, &model));
    md_strs paths = {&MD_STR("corpus/ops"), 1, 1};
    md_status status = md_opdefs_load(model, &paths);
    if (!status)
        status = md_opdefs_sync_recipe(model);
    md_model_destroy(model);
    return status;
}

static void loading_definitions_survives_a_lack_of_memory(void **state) {
    fail_each_allocation(load_example, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(every_builtin_definition_is_sound),
        cmocka_unit_test(loading_definitions_survives_a_lack_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
