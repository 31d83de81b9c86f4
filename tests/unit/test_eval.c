#include "ir/eval.h"
#include "pipeline/convert.h"
#include "tests/support/support.h"

/* In corpus/onnx/control_flow.onnx, y is a leaky (trips + 1) * x. */
typedef struct example {
    md_model *model;
    md_object inputs[3];
} example;

static md_status load_example(md_arena *arena, double trips, example *out) {
    MD_TRY(md_model_create_in(arena, &out->model));
    MD_TRY(md_convert_load(out->model, "corpus/onnx/control_flow.onnx", &(md_convert_options){0}));
    md_tensor *tensors[3];
    MD_TRY(md_tensor_create(arena, MD_FLOAT32, 1, (const int64_t[]){4}, &tensors[0]));
    MD_TRY(md_tensor_of_scalar(arena, MD_INT64, trips, &tensors[1]));
    MD_TRY(md_tensor_of_scalar(arena, MD_BOOL, false, &tensors[2]));
    md_tensor_write_doubles(tensors[0], 0, 4, (const double[]){1, -1, 2, 0});
    for (size_t i = 0; i < MD_COUNT_OF(tensors); i++)
        out->inputs[i] = md_object_of(tensors[i]);
    return MD_OK;
}

static md_status run_example(md_arena *arena, double trips, md_eval_limits limits, md_object *y) {
    example example = {0};
    MD_TRY(load_example(arena, trips, &example));
    return md_eval_graph(arena, example.model->graph, example.inputs, &limits, NULL, y);
}

static void a_run_within_its_limits_gives_the_result(void **state) {
    md_object y = {0};
    assert_ok(run_example(*state, 3, (md_eval_limits){.tensor_bytes = 16, .loop_trips = 7}, &y));
    assert_memory_equal(y.tensor->data, ((const float[]){4, -1, 8, 0}), 4 * sizeof(float));
}

static void an_endless_loop_stops_at_the_limit(void **state) {
    md_object y;
    assert_fails(run_example(*state, 1e18, (md_eval_limits){.loop_trips = 100}, &y),
                 "limit of 100 trips");
}

static void a_result_above_the_limit_is_refused(void **state) {
    md_object y;
    assert_fails(run_example(*state, 1, (md_eval_limits){.tensor_bytes = 15}, &y),
                 "16 bytes is above the limit of 15");
}

static void only_the_nodes_between_given_and_wanted_values_run(void **state) {
    example example = {0};
    assert_ok(load_example(*state, 0, &example));
    md_value *y = example.model->graph->exit->inputs[0];
    md_binding given = {y->producer->inputs[0], example.inputs[0]};
    md_binding wanted = {y};
    assert_ok(md_eval_values(*state, &given, 1, &wanted, 1, NULL));
    assert_true(md_tensor_float(wanted.object.tensor, 1) == -0.25);
    assert_fails(md_eval_values(*state, NULL, 0, &wanted, 1, NULL), "'trips' has no value");
}

static md_status run_with(const md_allocator *allocator, void *context) {
    md_arena arena;
    md_arena_init(&arena, allocator);
    md_object y;
    md_status status = run_example(&arena, 2, (md_eval_limits){0}, &y);
    md_arena_deinit(&arena);
    return status;
}

static void a_lack_of_memory_is_reported_and_leaks_nothing(void **state) {
    fail_each_allocation(run_with, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(a_run_within_its_limits_gives_the_result),
        arena_test(an_endless_loop_stops_at_the_limit),
        arena_test(a_result_above_the_limit_is_refused),
        arena_test(only_the_nodes_between_given_and_wanted_values_run),
        cmocka_unit_test(a_lack_of_memory_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
