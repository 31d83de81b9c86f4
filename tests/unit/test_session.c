/* What a session promises across runs, and that streams wait for all that they must. */
#include "backends/session.h"
#include "base/random.h"
#include "ir/infer.h"
#include "pipeline/convert.h"
#include "tests/support/support.h"

#include <stdlib.h>

static void *count_resize(void *count, void *block, size_t size_bytes) {
    ++*(size_t *)count;
    return realloc(block, size_bytes);
}

static void count_release(void *count, void *block) {
    free(block);
}

/* In corpus/onnx/control_flow.onnx, y is a leaky (trips + 1) * x. */
typedef struct example {
    md_model *model;
    md_session *session;
} example;

static md_status open_example(md_arena *arena, example *out) {
    md_devices *devices;
    MD_TRY(md_model_create_in(arena, &out->model));
    MD_TRY(md_convert_load(out->model, "corpus/onnx/control_flow.onnx", &(md_convert_options){0}));
    MD_TRY(md_devices_create(arena, &(md_device_options){.threads = 1}, &devices));
    return md_session_create(arena, devices, out->model->graph, &(md_session_options){0},
                             &out->session);
}

static md_status run_example(const example *example, int64_t length, int64_t trips,
                             float *out_first) {
    float ones[64];
    bool flag = false;
    for (size_t i = 0; i < MD_COUNT_OF(ones); i++)
        ones[i] = 1;
    const md_tensor tensors[] = {
        {MD_FLOAT32, .rank = 1, .dims = &length, (size_t)length, ones,
         (size_t)length * sizeof *ones},
        {MD_INT64, .count = 1, &trips, sizeof trips},
        {MD_BOOL, .count = 1, &flag, sizeof flag},
    };
    const md_object inputs[] = {md_object_of(&tensors[0]), md_object_of(&tensors[1]),
                                md_object_of(&tensors[2])};
    md_object y;
    MD_TRY(md_session_run(example->session, inputs, &y));
    *out_first = (float)md_tensor_float(y.tensor, 0);
    return MD_OK;
}

static void a_steady_run_allocates_nothing(void **state) {
    size_t count = 0;
    const md_allocator counting = {count_resize, count_release, &count};
    md_arena arena;
    example example = {0};
    float y = 0;
    md_arena_init(&arena, &counting);
    assert_ok(open_example(&arena, &example));
    for (int i = 0; i < 3; i++)
        assert_ok(run_example(&example, 4, 5, &y));
    count = 0;
    for (int i = 0; i < 10; i++)
        assert_ok(run_example(&example, 4, 5, &y));
    assert_int_equal(count, 0);
    assert_true(y == 6);
    md_arena_deinit(&arena);
}

static void a_body_is_planned_once_for_each_shape(void **state) {
    example example = {0};
    float y = 0;
    assert_ok(open_example(*state, &example));
    assert_ok(run_example(&example, 4, 1, &y));
    size_t for_one_trip = md_session_planned_count(example.session);
    assert_ok(run_example(&example, 4, 100, &y));
    assert_int_equal(md_session_planned_count(example.session), for_one_trip);
    assert_ok(run_example(&example, 5, 1, &y));
    size_t for_two_shapes = md_session_planned_count(example.session);
    assert_true(for_two_shapes > for_one_trip);
    assert_ok(run_example(&example, 4, 2, &y));
    assert_int_equal(md_session_planned_count(example.session), for_two_shapes);
}

static void old_plans_make_way_for_new_shapes(void **state) {
    example example = {0};
    assert_ok(open_example(*state, &example));
    for (int64_t round = 0; round < 128; round++) {
        float y = 0;
        assert_ok(run_example(&example, 1 + round % 64, 2, &y));
        assert_true(y == 3);
    }
    assert_true(md_session_plans(example.session)->count < 128);
}

static md_status plan_and_run(const md_allocator *allocator, void *context) {
    md_arena arena;
    example example = {0};
    float y;
    md_arena_init(&arena, allocator);
    md_status status = open_example(&arena, &example);
    if (!status)
        status = run_example(&example, 4, 2, &y);
    md_arena_deinit(&arena);
    return status;
}

static void a_lack_of_memory_is_reported_wherever_it_strikes(void **state) {
    fail_each_allocation(plan_and_run, NULL);
}

/* A device that subtracts, and that runs its steps in any order that the streams allow. */

static md_status launch_subtract(const md_step *step) {
    const float *a = md_access_data(&step->inputs[0]);
    const float *b = md_access_data(&step->inputs[1]);
    for (size_t i = 0; i < step->outputs[0].array->tensor.count; i++)
        ((float *)md_access_data(&step->outputs[0]))[i] = a[i] - b[i];
    return MD_OK;
}

static md_status arrange_in_place(md_step *step) {
    step->inputs[0].may_be_overwritten = step->inputs[1].may_be_overwritten = true;
    return MD_OK;
}

static md_status launch_copy(const md_step *step) {
    memcpy(md_access_data(&step->outputs[0]), md_access_data(&step->inputs[0]),
           step->inputs[0].array->tensor.size_bytes);
    return MD_OK;
}

enum { NODE_COUNT = 40 };

static bool is_ready(md_step *const *steps, size_t index, const bool *is_done) {
    const md_step *step = steps[index];
    for (size_t i = 0; i < index; i++) {
        bool must_precede = steps[i]->stream == step->stream;
        for (size_t j = 0; j < step->waits.count; j++)
            must_precede = must_precede || step->waits.items[j] == steps[i];
        if (must_precede && !is_done[i])
            return false;
    }
    return !is_done[index];
}

typedef struct shuffler {
    md_random random;
    size_t overtaking_count;
} shuffler;

static md_status launch_shuffled(md_device *device, md_step *const *steps, size_t count,
                                 void **memo) {
    shuffler *shuffler = device->state;
    bool is_done[NODE_COUNT] = {false};
    for (size_t done_count = 0; done_count < count;) {
        size_t index = md_random_next(&shuffler->random) % count;
        if (!is_ready(steps, index, is_done))
            continue;
        MD_TRY(launch_subtract(steps[index]));
        is_done[index] = true;
        shuffler->overtaking_count += index > done_count++;
    }
    return MD_OK;
}

static md_status allocate(md_device *device, size_t size_bytes, void **out_memory) {
    MD_NEED(*out_memory = calloc(1, size_bytes));
    return MD_OK;
}

static void release(md_device *device, void *memory) {
    free(memory);
}

static md_status open_shuffler(md_device *device, md_str variant) {
    static const md_kernel copy = {"copy", .launch = launch_copy};
    static const md_kernel table[] = {
        {"subtract", "onnx.Sub", .arrange = arrange_in_place, .launch = launch_subtract}, {0}};
    static const md_kernel *const tables[] = {table, NULL};
    device->state = (void *)device->backend->detail;
    device->kernel_tables = tables;
    device->allocate = allocate;
    device->release = release;
    device->upload = device->download = &copy;
    device->launch_all = launch_shuffled;
    return MD_OK;
}

static md_status build_random_graph(md_model *model, md_random *random, const md_tensor *x) {
    md_value *values[2 + NODE_COUNT];
    md_port port = {0};
    MD_TRY(md_graph_create(model, MD_STR("random"), &model->graph));
    MD_TRY(md_type_of_tensor(&model->arena, x, &port.declared));
    for (size_t i = 0; i < MD_COUNT_OF(values); i++) {
        md_node *node;
        MD_TRY(md_value_create(&model->arena, model->graph, MD_STR("v"), &values[i]));
        if (i < 2) {
            MD_TRY(md_graph_add_input(model->graph, values[i], port));
            continue;
        }
        MD_TRY(md_node_create(&model->arena, model->graph, MD_STR("onnx.Sub"), 21, 2, 1, &node));
        for (size_t j = 0; j < 2; j++)
            md_node_set_input(node, j, values[i - 1 - md_random_next(random) % (i < 8 ? i : 8)]);
        md_node_set_output(node, 0, values[i]);
        md_node_attach(node, NULL);
    }
    MD_TRY(md_graph_set_outputs(model->graph, values + NODE_COUNT - 1, NULL, 3));
    return md_infer_model(model);
}

static void streams_may_run_in_any_order_that_their_waits_allow(void **state) {
    shuffler shuffler = {0};
    const md_backend backend = {"shuffler", "gpu", open_shuffler, .detail = &shuffler};
    const md_session_options options = {.device = MD_STR("shuffler"), .is_strict = true};
    md_tensor *x[2];
    for (size_t i = 0; i < 2; i++)
        assert_ok(md_tensor_of_scalar(*state, MD_FLOAT32, i ? 1000 : 1, &x[i]));
    const md_object inputs[] = {md_object_of(x[0]), md_object_of(x[1])};
    for (int round = 0; round < 200; round++) {
        md_arena arena;
        md_model *model;
        md_devices *devices;
        md_session *session;
        md_object got[3], expected[3];
        md_arena_init(&arena, md_system_allocator());
        assert_ok(md_model_create_in(&arena, &model));
        assert_ok(build_random_graph(model, &shuffler.random, x[0]));
        assert_ok(md_devices_create(&arena, &(md_device_options){.threads = 1}, &devices));
        assert_ok(md_devices_add_backend(devices, &backend));
        assert_ok(md_session_create(&arena, devices, model->graph, &options, &session));
        assert_ok(md_session_run(session, inputs, got));
        assert_ok(md_eval_graph(&arena, model->graph, inputs, NULL, NULL, expected));
        for (size_t i = 0; i < MD_COUNT_OF(got); i++)
            assert_true(md_tensor_equal(got[i].tensor, expected[i].tensor));
        md_arena_deinit(&arena);
    }
    assert_true(shuffler.overtaking_count > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_run_allocates_nothing),
        arena_test(a_body_is_planned_once_for_each_shape),
        arena_test(old_plans_make_way_for_new_shapes),
        cmocka_unit_test(a_lack_of_memory_is_reported_wherever_it_strikes),
        arena_test(streams_may_run_in_any_order_that_their_waits_allow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
