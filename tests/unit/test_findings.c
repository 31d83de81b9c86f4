/* Replays each input in tests/fuzz/findings/TARGET/, on which a fuzzer once found a fault. */
#include "base/file.h"
#include "base/path.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <sys/time.h>

/* One that used to hang ends the program by this timer's signal. */
enum { MOST_SECONDS = 20 };

static const fuzz_target *find_target(md_str name) {
    const fuzz_target *target = fuzz_targets;
    while (target->name && !md_str_is(name, target->name))
        target++;
    assert_non_null(target->name);
    return target;
}

static void no_finding_comes_back(void **state) {
    const md_str root = MD_STR("tests/fuzz/findings");
    md_strs targets;
    assert_ok(md_folder_list(*state, root.data, &targets));
    assert_true(targets.count > 0);
    for (size_t i = 0; i < targets.count; i++) {
        md_str folder;
        md_strs names;
        assert_ok(md_path_join(*state, root, targets.items[i], &folder));
        assert_ok(md_folder_list(*state, folder.data, &names));
        for (size_t j = 0; j < names.count; j++) {
            md_str path;
            md_str input;
            assert_ok(md_path_join(*state, folder, names.items[j], &path));
            assert_ok(md_file_map(*state, path.data, &input));
            fprintf(stderr, "%s\n", path.data);
            setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {MOST_SECONDS}}, NULL);
            assert_ok(md_status_forgive(fuzz_run(find_target(targets.items[i]), input)));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {arena_test(no_finding_comes_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
