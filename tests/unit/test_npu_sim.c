/* The simulator's storage, byte by byte. tests/kernels holds its results to the reference. */
#include "backends/npu/sim/cube.h"
#include "backends/npu/sim/half.h"
#include "tests/support/support.h"

static void test_float16_agrees_with_the_reference_at_and_between_all_values(void **state) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        float value = md_sim_decode((uint16_t)bits);
        double expected = md_minifloat_decode(MD_FLOAT16, bits);
        assert_true(value == expected || (isnan(value) && isnan(expected)));
        if (!isfinite(value)) {
            assert_int_equal(isnan(md_sim_decode(md_sim_encode(value))), isnan(value));
            continue;
        }
        float next = md_sim_decode((uint16_t)(bits + 1));
        float tie = isinf(next) ? copysignf(65520, value) : (value + next) / 2;
        const float probes[] = {value, tie, nextafterf(tie, 0), nextafterf(tie, 2 * tie),
                                value * 1e30f};
        for (size_t i = 0; i < MD_COUNT_OF(probes); i++)
            assert_int_equal(md_sim_encode(probes[i]),
                             md_minifloat_encode(MD_FLOAT16, probes[i], false));
    }
}

/* Element i holds i % 101 + 1, so that none passes for padding. */
static md_tensor *numbered(md_arena *arena, md_dtype dtype, const int64_t dims[4]) {
    md_tensor *tensor;
    assert_null(md_tensor_create(arena, dtype, 4, dims, &tensor));
    for (size_t i = 0; i < tensor->count; i++)
        md_tensor_set_int(tensor, i, (int64_t)(i % 101 + 1));
    return tensor;
}

static void check_activations(md_arena *arena, md_dtype dtype, md_dtype stored, size_t c0) {
    enum { N = 2, C = 35, AREA = 6 };
    md_array array = {*numbered(arena, dtype, (int64_t[]){N, C, 2, 3})};
    size_t c1 = (C + c0 - 1) / c0;
    md_block block = {md_arena_array(arena, N * c1 * AREA, 32)};
    md_access access = {&array, MD_NC1HWC0, .block = &block};
    md_sim_write(&access, &array.tensor, false);
    md_tensor memory = md_sim_memory(&access);
    assert_int_equal(memory.dtype, stored);
    assert_int_equal(memory.count, N * c1 * AREA * c0);
    for (size_t i = 0; i < memory.count; i++) {
        size_t channel = i / c0 / AREA % c1 * c0 + i % c0;
        size_t source = (i / c0 / AREA / c1 * C + channel) * AREA + i / c0 % AREA;
        assert_int_equal(md_tensor_int(&memory, i), channel < C ? source % 101 + 1 : 0);
    }
}

static void check_weights(md_arena *arena, md_dtype dtype, size_t c0) {
    enum { M = 18, C = 35, TAPS = 6, PADDED_M = 32 };
    const md_tensor *filter = numbered(arena, dtype, (int64_t[]){M, C, 3, 2});
    md_sim_weights weights = md_sim_weights_of_filter(filter, 1, false);
    assert_null(md_sim_pack(arena, filter, true, &weights));
    size_t count = (C + c0 - 1) / c0 * TAPS * PADDED_M * c0;
    md_tensor tiles = {.dtype = weights.dtype, .count = count, .data = weights.tiles};
    assert_int_equal(md_sim_weights_size(&weights), count / c0 * 32);
    for (size_t i = 0; i < count; i++) {
        size_t column = i / c0 % PADDED_M;
        size_t tap = i / c0 / PADDED_M % TAPS;
        size_t channel = i / c0 / PADDED_M / TAPS * c0 + i % c0;
        size_t source = (column * C + channel) * TAPS + tap;
        assert_int_equal(md_tensor_int(&tiles, i),
                         column < M && channel < C ? source % 101 + 1 : 0);
    }
}

static void test_activations_lie_in_nc1hwc0_and_weights_in_fractal_z(void **state) {
    md_arena arena;
    md_arena_init(&arena, md_system_allocator());
    check_activations(&arena, MD_FLOAT32, MD_FLOAT16, 16);
    check_activations(&arena, MD_INT8, MD_INT8, 32);
    check_weights(&arena, MD_FLOAT32, 16);
    check_weights(&arena, MD_INT8, 32);
    md_arena_deinit(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_float16_agrees_with_the_reference_at_and_between_all_values),
        cmocka_unit_test(test_activations_lie_in_nc1hwc0_and_weights_in_fractal_z),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
