#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

void check_ok(md_status status, const char *file, int line) {
    if (!status)
        return;
    print_error("%s\n", md_status_message(status));
    md_status_free(status);
    _fail(file, line);
}

void check_fails(md_status status, const char *part, const char *file, int line) {
    bool is_expected = status && strstr(md_status_message(status), part);
    if (!is_expected)
        print_error("expected a failure with '%s', got '%s'\n", part, md_status_message(status));
    md_status_free(status);
    if (!is_expected)
        _fail(file, line);
}

void check_str(md_str text, const char *expected, const char *file, int line) {
    if (md_str_is(text, expected))
        return;
    print_error("expected '%s', got '%.*s'\n", expected, MD_STR_ARG(text));
    _fail(file, line);
}

int arena_setup(void **state) {
    md_arena *arena = malloc(sizeof *arena);
    if (arena)
        md_arena_init(arena, md_system_allocator());
    *state = arena;
    return arena ? 0 : -1;
}

int arena_teardown(void **state) {
    md_arena_deinit(*state);
    free(*state);
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_tree(void *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *temporary_folder(md_arena *arena) {
    const char *base = getenv("TMPDIR");
    md_str pattern;
    assert_ok(md_str_format(arena, &pattern, "%s/mdconvert-test-XXXXXX", base ? base : "/tmp"));
    char *path = mkdtemp((char *)pattern.data);
    assert_non_null(path);
    assert_ok(md_arena_defer(arena, remove_tree, path));
    return path;
}

typedef struct faulty_memory {
    size_t calls;
    size_t failing_call;
    ptrdiff_t live_blocks;
} faulty_memory;

static void *faulty_resize(void *self, void *block, size_t size_bytes) {
    faulty_memory *memory = self;
    if (memory->calls++ == memory->failing_call)
        return NULL;
    memory->live_blocks += !block;
    return realloc(block, size_bytes);
}

static void faulty_release(void *self, void *block) {
    faulty_memory *memory = self;
    memory->live_blocks--;
    free(block);
}

void fail_each_allocation(md_status (*work)(const md_allocator *allocator, void *context),
                          void *context) {
    for (size_t failing_call = 0;; failing_call++) {
        faulty_memory memory = {.failing_call = failing_call};
        const md_allocator allocator = {faulty_resize, faulty_release, &memory};
        md_status status = work(&allocator, context);
        assert_int_equal(memory.live_blocks, 0);
        if (memory.calls <= failing_call) {
            assert_ok(status);
            assert_true(failing_call > 0);
            return;
        }
        assert_fails(status, "out of memory");
    }
}
