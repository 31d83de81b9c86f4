/* The public API, where the sanitizers can see it. */
#include "include/metadef.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <stdio.h>

#define assert_done(call) assert_ok((md_status)(call))
#define assert_refused(call, part) assert_fails((md_status)(call), part)

enum { THREAD_COUNT = 4, FLOAT32 = 1, SIDE = 224 };

static const char *const model_path = "corpus/onnx/add_scale.onnx";

typedef struct job {
    char output[512];
    float pixels[3 * SIDE * SIDE];
    float result;
    metadef_error *error;
} job;

static metadef_error *run_once(metadef_session *session, job *job) {
    const int64_t dims[] = {1, 3, SIDE, SIDE};
    const metadef_input input = {
        "image", {METADEF_TENSOR, FLOAT32, 4, dims, job->pixels, sizeof job->pixels}};
    const metadef_data *results;
    size_t count;
    metadef_error *error = metadef_session_run(session, &input, 1, &results, &count);
    if (!error)
        job->result = *(const float *)results[0].elements;
    return error;
}

/* The session outlives the edition of the model that it was made on. */
static void *do_everything(void *context) {
    job *job = context;
    metadef_model *model;
    metadef_session *session = NULL;
    metadef_error *error = metadef_load(model_path, NULL, &model);
    if (!error)
        error = metadef_rewrite(model, NULL);
    if (!error)
        error = metadef_session_create(model, NULL, &session);
    if (!error)
        error =
            metadef_decide(model, &metadef_record_at(model, 0)->id, 1, METADEF_REJECT, "me", NULL);
    if (!error)
        error = metadef_save(model, job->output, NULL);
    if (!error)
        error = run_once(session, job);
    metadef_session_destroy(session);
    metadef_destroy(model);
    job->error = error;
    return NULL;
}

static void separate_models_work_on_separate_threads(void **state) {
    const char *folder = temporary_folder(*state);
    job *jobs = md_arena_array(*state, THREAD_COUNT, sizeof *jobs);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        snprintf(jobs[i].output, sizeof jobs[i].output, "%s/%d.%s", folder, i,
                 i % 2 ? "onnx" : "yaml");
        assert_int_equal(pthread_create(&threads[i], NULL, do_everything, &jobs[i]), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREAD_COUNT; i++) {
        metadef_model *saved;
        assert_done(jobs[i].error);
        assert_true(jobs[i].result < 0 && jobs[i].result == jobs[0].result);
        assert_done(metadef_load(jobs[i].output, NULL, &saved));
        assert_non_null(metadef_node_at(saved, 1));
        assert_null(metadef_node_at(saved, 2));
        metadef_destroy(saved);
    }
}

static void wrong_calls_are_errors(void **state) {
    metadef_options *options;
    metadef_model *model;
    metadef_session *session;
    const metadef_data *results;
    size_t count;
    assert_done(metadef_options_create(&options));
    assert_refused(metadef_options_set(options, "opset", NULL), "needs a value");
    assert_refused(metadef_options_set(options, "verify", "yes"), "takes no value");
    assert_done(metadef_options_set(options, "device", "abacus"));
    assert_refused(metadef_load("nowhere.onnx", options, &model), "nowhere.onnx");
    assert_null(model);
    assert_done(metadef_load(model_path, options, &model));
    assert_refused(metadef_session_create(model, options, &session), "abacus");
    metadef_options_destroy(options);

    assert_done(metadef_session_create(model, NULL, &session));
    assert_refused(metadef_rewrite(model, NULL), "while it has a session");
    assert_refused(metadef_session_run(session, NULL, 0, &results, &count), "'image' is missing");
    const metadef_input cut = {"image", {METADEF_TENSOR, FLOAT32, 1, (int64_t[]){8}, "1234", 4}};
    assert_refused(metadef_session_run(session, &cut, 1, &results, &count), "input 'image'");
    metadef_session_destroy(session);
    metadef_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(separate_models_work_on_separate_threads),
        cmocka_unit_test(wrong_calls_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
