/* What the unit tests share. They run in the project's root. */
#ifndef MD_TESTS_SUPPORT_SUPPORT_H
#define MD_TESTS_SUPPORT_SUPPORT_H

#include "base/str.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define assert_ok(call) check_ok((call), __FILE__, __LINE__)
/* The call must fail with a message that contains `part`. */
#define assert_fails(call, part) check_fails((call), (part), __FILE__, __LINE__)
#define assert_str(text, expected) check_str((text), (expected), __FILE__, __LINE__)

void check_ok(md_status status, const char *file, int line);
void check_fails(md_status status, const char *part, const char *file, int line);
void check_str(md_str text, const char *expected, const char *file, int line);

/* A test whose *state is an md_arena that ends with it. */
#define arena_test(test) cmocka_unit_test_setup_teardown(test, arena_setup, arena_teardown)
int arena_setup(void **state);
int arena_teardown(void **state);

/* An empty folder that is removed, with its contents, when `arena` ends. */
const char *temporary_folder(md_arena *arena);

/* Runs `work` with its first allocation failing, then its second, and so on until it succeeds.
 * Each failure must be reported as a lack of memory, and must leak nothing. */
void fail_each_allocation(md_status (*work)(const md_allocator *allocator, void *context),
                          void *context);

#endif
