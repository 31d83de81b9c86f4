/* Makes single requests to an arena fail, which the system's allocator never sees. One is failed
 * for each path by which the program comes to ask. usage: test_failed_allocations [MODEL...] */
#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"
#include "base/path.h"
#include "pipeline/convert.h"
#include "pipeline/review/review.h"
#include "tests/support/support.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

/* The arena's own frames, and about two of its callers. */
enum { STACK_DEPTH = 7, PLACES = 1 << 16 };

typedef struct memory {
    size_t count, failing; /* Counted from 1. */
    ptrdiff_t live_blocks;
    size_t *first_at_place; /* NULL, or a survey to fill in, by a hash of the stack. */
} memory;

static void *resize(void *self, void *block, size_t size_bytes) {
    memory *memory = self;
    if (++memory->count == memory->failing)
        return NULL;
    if (memory->first_at_place) {
        void *frames[STACK_DEPTH] = {0};
        backtrace(frames, STACK_DEPTH);
        size_t *first =
            &memory->first_at_place[md_hash((md_str){(char *)frames, sizeof frames}) % PLACES];
        *first = *first ? *first : memory->count;
    }
    memory->live_blocks += !block;
    return realloc(block, size_bytes);
}

static void release(void *self, void *block) {
    ((memory *)self)->live_blocks--;
    free(block);
}

typedef struct job {
    md_status (*run)(md_arena *arena, const struct job *job);
    const char *source;
    md_str yaml, weights;
    md_str old_yaml, old_weights;
} job;

static md_str contents(md_arena *arena, md_str path) {
    md_str bytes;
    assert_ok(md_file_map(arena, path.data, &bytes));
    return bytes;
}

static md_status try_job(md_arena *scratch, const job *job, memory *memory) {
    if (!md_str_equal(contents(scratch, job->yaml), job->old_yaml)) {
        assert_ok(md_output_save(scratch->allocator, job->yaml.data, job->old_yaml));
        assert_ok(md_output_save(scratch->allocator, job->weights.data, job->old_weights));
    }
    const md_allocator allocator = {resize, release, memory};
    md_arena arena;
    md_arena_init(&arena, &allocator);
    md_status status = job->run(&arena, job);
    md_arena_deinit(&arena);
    assert_int_equal(memory->live_blocks, 0);
    return status;
}

/* Even where the failure is survived, the result must not depend on it. */
static void fail_at_each_place(md_arena *arena, job job) {
    memory survey = {.first_at_place = md_arena_array(arena, PLACES, sizeof(size_t))};
    job.old_yaml = contents(arena, job.yaml);
    job.old_weights = contents(arena, job.weights);
    assert_ok(try_job(arena, &job, &survey));
    md_str new_yaml = contents(arena, job.yaml);
    assert_false(md_str_equal(new_yaml, job.old_yaml));
    size_t tried_count = 0;
    for (size_t place = 0; place < PLACES; place++) {
        if (!survey.first_at_place[place])
            continue;
        md_arena scratch;
        md_arena_init(&scratch, arena->allocator);
        md_status status =
            try_job(&scratch, &job, &(memory){.failing = survey.first_at_place[place]});
        if ((status && md_status_code(status) != MD_ERR_MEMORY) ||
            !md_str_equal(contents(&scratch, job.yaml), status ? job.old_yaml : new_yaml) ||
            (status && !md_str_equal(contents(&scratch, job.weights), job.old_weights)))
            fail_msg("%s, at request %zu: '%s'", job.source, survey.first_at_place[place],
                     md_status_message(status));
        md_status_free(status);
        md_arena_deinit(&scratch);
        tried_count++;
    }
    print_message("%s: %zu of %zu requests failed\n", job.source, tried_count, survey.count);
    assert_true(tried_count > 20);
}

static md_status convert(md_arena *arena, const job *job) {
    md_conversion done;
    return md_convert(arena, job->source, job->yaml.data, &(md_convert_options){0}, &done);
}

static md_status reject_last(md_arena *arena, const job *job) {
    md_review review;
    md_review_request request = {.reviewer = MD_STR("me")};
    md_review_outcome outcome;
    MD_TRY(md_review_open(arena, job->yaml.data, &review));
    md_rewrite decision = {review.journal.items[review.journal.count - 1]->id,
                           .verdict = MD_VERDICT_REJECTED};
    MD_PUSH(arena, &request.decisions, &decision);
    return md_review_decide(arena, job->yaml.data, &request, &outcome);
}

static job start_with(md_arena *arena, const char *source) {
    job job = {.source = source};
    md_str folder = md_str_of(temporary_folder(arena));
    assert_ok(md_path_join(arena, folder, MD_STR("m.yaml"), &job.yaml));
    assert_ok(md_path_join(arena, folder, MD_STR("m.weights.safetensors"), &job.weights));
    assert_ok(convert(arena, &job));
    return job;
}

static char **models =
    (char *[]){"corpus/onnx/feed_forward.onnx", "corpus/onnx/format/every_field.onnx", NULL};

static void a_conversion_is_whole_or_changes_nothing(void **state) {
    for (char **model = models; *model; model++) {
        job job = start_with(*state, "corpus/onnx/add_scale.onnx");
        job.run = convert;
        job.source = *model;
        fail_at_each_place(*state, job);
    }
}

static void a_rejection_is_whole_or_changes_nothing(void **state) {
    job job = start_with(*state, "corpus/onnx/feed_forward.onnx");
    job.run = reject_last;
    fail_at_each_place(*state, job);
}

int main(int count, char **arguments) {
    if (count > 1)
        models = arguments + 1;
    const struct CMUnitTest tests[] = {
        arena_test(a_conversion_is_whole_or_changes_nothing),
        arena_test(a_rejection_is_whole_or_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
