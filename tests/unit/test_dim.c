/* The algebra of symbolic sizes. */
#include "base/random.h"
#include "ir/dim.h"
#include "tests/support/support.h"

typedef struct fixture {
    md_arena arena;
    md_dim_pool *pool;
} fixture;

static int set_up(void **state) {
    static fixture shared;
    md_arena_init(&shared.arena, md_system_allocator());
    assert_null(md_dim_pool_create(&shared.arena, &shared.pool));
    *state = &shared;
    return 0;
}

static int tear_down(void **state) {
    md_arena_deinit(&((fixture *)*state)->arena);
    return 0;
}

static md_dim formula(fixture *self, const char *text) {
    return md_dim_parse_formula(self->pool, md_str_of(text));
}

static md_str printed(fixture *self, md_dim dim) {
    md_text text;
    md_str result;
    md_text_init(&text, self->arena.allocator);
    md_dim_print(&text, dim);
    assert_null(md_text_finish(&text, &self->arena, &result));
    return result;
}

static void formulas_take_their_normal_form(void **state) {
    static const char *const cases[][2] = {
        {"1 + N + N", "2*N+1"},
        {"(N + 1) * (M - 1) + 1", "M*N+M-N"},
        {"768*N*S // (64*N*S)", "12"},
        {"(N*S + N*P) // (P + S)", "N"},
        {"2*N*M // (4*N)", "M//2"},
        {"((H - 1)//2 + 1 - 1)//2 + 1", "(H+3)//4"},
        {"(H + (7 - H % 7) % 7) % 7", "0"},
        {"(2*N + 1)//4", "N//2"},
        {"min(N, 9223372036854775807)", "N"},
        {"min(min(N, 512), 256)", "min(N,256)"},
        {"min(N, min(N, 7) + 1)", "min(N,8)"},
        {"max(N - 1, 0) + min(N, 1)", "N"},
        {"min(N//2, N)", "N//2"},
        {"min(N % 4, 3)", "N-4*(N//4)"},
        {"broadcast(N, 1)", "N"},
        {"broadcast(N, 5)", "5"},
        {"broadcast(min(N, 512), N)", "N"},
        {"broadcast(broadcast(N, K), broadcast(M, N))", "broadcast(broadcast(K,M),N)"},
        {"(N + 9223372036854775806)//9223372036854775807",
         "(N+9223372036854775806)//9223372036854775807"},
        {"N // 0", "?"},
        {"9223372036854775807*N*2", "?"},
    };
    for (size_t i = 0; i < MD_COUNT_OF(cases); i++)
        assert_string_equal(printed(*state, formula(*state, cases[i][0])).data, cases[i][1]);
}

static void a_size_may_be_zero(void **state) {
    fixture *self = *state;
    md_dim size = formula(self, "N");
    assert_true(md_dim_at_most(self->pool, md_dim_of(0), size));
    assert_false(md_dim_less(self->pool, md_dim_of(0), size));
    assert_false(md_dim_less(self->pool, size, formula(self, "2*N")));
    assert_true(md_dim_zero_implies_zero(self->pool, size, formula(self, "3*N*M")));
    assert_false(md_dim_zero_implies_zero(self->pool, formula(self, "N//2"), size));
}

static void only_a_fresh_size_equals_itself(void **state) {
    fixture *self = *state;
    md_dim fresh = md_dim_fresh(self->pool);
    assert_true(md_dim_equal(fresh, fresh));
    assert_false(md_dim_equal(fresh, md_dim_fresh(self->pool)));
    assert_false(md_dim_equal(md_dim_unknown(), md_dim_unknown()));
    assert_false(md_dim_is_expressible(md_dim_add(self->pool, fresh, formula(self, "N"))));
}

static void what_was_noted_can_be_forgotten(void **state) {
    fixture *self = *state;
    md_dim size = formula(self, "H - 2"), cut = formula(self, "min(L, 512)");
    md_dim_note_size(self->pool, size);
    assert_true(md_dim_note_broadcast(self->pool, formula(self, "L"), cut));
    assert_true(md_dim_differs(self->pool, size, md_dim_of(-1)));
    assert_string_equal(printed(self, formula(self, "min(L, 512)")).data, "L");
    md_dim_forget_sizes(self->pool);
    assert_false(md_dim_differs(self->pool, size, md_dim_of(-1)));
    assert_true(md_dim_equal(formula(self, "min(L, 512)"), cut));
}

static void odd_names_stay_names(void **state) {
    fixture *self = *state;
    md_dim odd = md_dim_parse(self->pool, MD_STR("batch size"));
    assert_true(md_str_is(md_dim_name(odd), "batch size"));
    md_dim twice = md_dim_add(self->pool, odd, odd);
    assert_string_equal(printed(self, twice).data, "2*`batch size`");
    assert_true(md_dim_equal(md_dim_parse(self->pool, printed(self, twice)), twice));
}

enum { SYMBOL_COUNT = 3, POINT_COUNT = 64 };

/* A formula beside the values that plain arithmetic gives it at each point. */
typedef struct sample {
    md_dim dim;
    int64_t values[POINT_COUNT];
    bool is_defined[POINT_COUNT];
} sample;

static int64_t symbol_at(int symbol, int point) {
    static const int64_t values[] = {0, 1, 2, 11};
    return values[point >> 2 * symbol & 3];
}

static bool look_up(void *context, md_dim symbol, int64_t *out_value) {
    *out_value = symbol_at(md_dim_name(symbol).data[0] - 'a', *(int *)context);
    return true;
}

static bool apply_plainly(uint64_t operation, int64_t a, int64_t b, int64_t *out_value) {
    int64_t rest = b ? (a % b + b) % b : 0;
    const int64_t results[] = {a + b, a - b,         a * b,         b ? (a - rest) / b : 0,
                               rest,  a < b ? a : b, a > b ? a : b, a == 1 ? b : a};
    *out_value = results[operation];
    if (operation == 7)
        return a >= 0 && b >= 0 && (a == b || a == 1 || b == 1);
    return b != 0 || (operation != 3 && operation != 4);
}

static sample draw(fixture *self, md_random *random, int depth) {
    static md_dim (*const operations[])(md_dim_pool *, md_dim, md_dim) = {
        md_dim_add,    md_dim_subtract, md_dim_multiply, md_dim_floor_divide,
        md_dim_modulo, md_dim_min,      md_dim_max,      md_dim_broadcast};
    sample made;
    if (depth == 0 || md_random_below(random, 5) == 0) {
        int choice = (int)md_random_below(random, 2 * SYMBOL_COUNT);
        int64_t constant = (int64_t)md_random_below(random, 10) - 2;
        made.dim = choice < SYMBOL_COUNT ? md_dim_symbol(self->pool, (md_str){&"abc"[choice], 1})
                                         : md_dim_of(constant);
        for (int point = 0; point < POINT_COUNT; point++) {
            made.values[point] = choice < SYMBOL_COUNT ? symbol_at(choice, point) : constant;
            made.is_defined[point] = true;
        }
        return made;
    }
    sample a = draw(self, random, depth - 1), b = draw(self, random, depth - 1);
    uint64_t operation = md_random_below(random, MD_COUNT_OF(operations));
    made.dim = operations[operation](self->pool, a.dim, b.dim);
    for (int point = 0; point < POINT_COUNT; point++)
        made.is_defined[point] =
            apply_plainly(operation, a.values[point], b.values[point], &made.values[point]) &&
            a.is_defined[point] && b.is_defined[point];
    return made;
}

static void random_formulas_agree_with_arithmetic(void **state) {
    fixture *self = *state;
    md_random random = {1};
    size_t checked = 0;
    for (int round = 0; round < 20000; round++) {
        sample a = draw(self, &random, 3), b = draw(self, &random, 2);
        bool is_at_most = md_dim_at_most(self->pool, a.dim, b.dim);
        bool implies_zero = md_dim_zero_implies_zero(self->pool, b.dim, a.dim);
        md_dim reread = md_dim_parse_formula(self->pool, printed(self, a.dim));
        for (int point = 0; point < POINT_COUNT && !md_dim_is_unknown(a.dim); point++) {
            int64_t value;
            if (!a.is_defined[point])
                continue;
            if (!md_dim_evaluate(a.dim, look_up, &point, &value) || value != a.values[point])
                fail_msg("round %d: %s is wrong", round, printed(self, a.dim).data);
            assert_true(md_dim_evaluate(reread, look_up, &point, &value));
            assert_int_equal(value, a.values[point]);
            assert_false(b.is_defined[point] && is_at_most && value > b.values[point]);
            assert_false(b.is_defined[point] && implies_zero && !b.values[point] && value);
            checked++;
        }
    }
    assert_true(checked > 500000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_take_their_normal_form),
        cmocka_unit_test(a_size_may_be_zero),
        cmocka_unit_test(only_a_fresh_size_equals_itself),
        cmocka_unit_test(what_was_noted_can_be_forgotten),
        cmocka_unit_test(odd_names_stay_names),
        cmocka_unit_test(random_formulas_agree_with_arithmetic),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
