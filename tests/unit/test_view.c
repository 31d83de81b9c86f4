#include "ir/model.h"
#include "ir/view.h"
#include "tests/support/support.h"

#define INTS(...) (const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)

/* One node or form, as it is put together. */
typedef struct draft {
    md_arena *arena;
    md_graph *graph;
    md_value *inputs[5];
    md_form form;
} draft;

static draft *start(void **state, const char *op) {
    md_model *model;
    assert_ok(md_model_create_in(*state, &model));
    draft *made = md_arena_array(&model->arena, 1, sizeof *made);
    assert_non_null(made);
    made->arena = &model->arena;
    made->form = (md_form){.op = md_str_of(op), .inputs = made->inputs, .output_count = 1};
    assert_ok(md_graph_create(model, MD_STR("g"), &made->graph));
    return made;
}

static md_value *add_value(draft *draft) {
    md_value *value;
    assert_ok(md_value_create(draft->arena, draft->graph, MD_STR("v"), &value));
    return draft->inputs[draft->form.input_count++] = value;
}

/* A negative size stands for the symbol N. */
static void add_input(draft *draft, md_dtype dtype, const int64_t *sizes, size_t rank) {
    md_dim dims[MD_MAX_RANK];
    for (size_t i = 0; i < rank; i++)
        dims[i] = sizes[i] < 0 ? md_dim_symbol(draft->graph->model->dims, MD_STR("N"))
                               : md_dim_of(sizes[i]);
    assert_ok(md_type_tensor(draft->arena, dtype, (int)rank, dims, &add_value(draft)->fact.type));
}

static void add_constant(draft *draft, md_dtype dtype, const int64_t *values, size_t count) {
    md_tensor *tensor;
    assert_ok(md_tensor_create(draft->arena, dtype, 1, (int64_t[]){(int64_t)count}, &tensor));
    for (size_t i = 0; i < count; i++)
        md_tensor_set_float(tensor, i, (double)values[i]);
    assert_ok(md_value_set_constant(draft->arena, add_value(draft), tensor));
}

static void add_int(draft *draft, const char *name, int64_t value) {
    assert_ok(md_attrs_add_int(draft->arena, &draft->form.attrs, name, value));
}

static const md_view *view_at(draft *draft, int opset) {
    md_node *node;
    const md_view *view;
    assert_ok(md_node_create(draft->arena, draft->graph, draft->form.op, opset,
                             draft->form.input_count, draft->form.output_count, &node));
    for (size_t i = 0; i < draft->form.input_count; i++)
        md_node_set_input(node, i, draft->form.inputs[i]);
    node->attrs = draft->form.attrs;
    assert_ok(md_node_view(draft->arena, node, &view));
    return view;
}

/* Leaves the draft as it is. */
static md_status fit(const draft *draft, int opset, md_form *out_form) {
    const md_opdef *def;
    *out_form = draft->form;
    assert_ok(md_opdefs_find(draft->graph->model->opdefs, draft->form.op, &def));
    return md_form_fit_opset(draft->arena, def, opset, out_form);
}

static void assert_holds(const md_value *value, const int64_t *expected, size_t count) {
    assert_non_null(value);
    assert_int_equal(value->fact.tensor->count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(md_tensor_int(value->fact.tensor, i), expected[i]);
}

static int64_t int_of(const md_form *form, const char *name) {
    return md_attr_int(md_attrs_find(&form->attrs, name), INT64_MIN);
}

static void an_attribute_that_became_an_input_has_that_inputs_type_and_rank(void **state) {
    draft *clip = start(state, "onnx.Clip");
    add_input(clip, MD_FLOAT16, INTS(4));
    assert_ok(md_attrs_add_float(clip->arena, &clip->form.attrs, "max", 6));
    const md_view *view = view_at(clip, 6);
    assert_true(view->is_current && view->attrs.count == 0 && !md_view_input(view, 1));
    assert_holds(md_view_input(view, 2), INTS(6));
    assert_true(view->inputs[2]->fact.type->dtype == MD_FLOAT16 &&
                view->inputs[2]->fact.type->rank == 0);

    draft *top = start(state, "onnx.TopK");
    top->form.output_count = 2;
    add_input(top, MD_FLOAT32, INTS(4));
    add_int(top, "k", 2);
    assert_int_equal(view_at(top, 9)->inputs[1]->fact.type->rank, 1);
}

static void an_input_goes_back_to_an_attribute_only_if_it_is_constant(void **state) {
    md_form form;
    draft *mean = start(state, "onnx.ReduceMean");
    add_input(mean, MD_FLOAT32, INTS(2, 3, 4));
    add_constant(mean, MD_INT64, INTS(-1));
    add_int(mean, "noop_with_empty_axes", 1);
    assert_ok(fit(mean, 13, &form));
    assert_true(form.input_count == 1 && form.attrs.count == 1 && int_of(&form, "axes") == -1);
    assert_ok(fit(mean, 10, &form));
    assert_int_equal(int_of(&form, "axes"), 2);

    mean->form.input_count = 1;
    assert_fails(fit(mean, 13, &form), "no attribute 'noop_with_empty_axes'");
    add_input(mean, MD_INT64, INTS(1));
    assert_fails(fit(mean, 13, &form), "must be a constant");
}

static void softmax_before_13_is_current_only_along_one_axis(void **state) {
    md_form form;
    draft *wide = start(state, "onnx.Softmax");
    add_input(wide, MD_FLOAT32, INTS(2, 3, 4));
    assert_false(view_at(wide, 11)->is_current);
    assert_ok(fit(wide, 11, &form));
    assert_int_equal(int_of(&form, "axis"), -1);
    add_int(wide, "axis", 1);
    assert_fails(fit(wide, 11, &form), "spans every axis");

    draft *flat = start(state, "onnx.Softmax");
    add_input(flat, MD_FLOAT32, INTS(2, 3, 1));
    assert_true(view_at(flat, 11)->is_current);
    assert_int_equal(md_attr_int(md_view_attr(view_at(flat, 11), "axis"), 0), 1);
}

static void broadcast_by_attribute_is_current_only_at_the_end_of_the_shape(void **state) {
    for (int64_t axis = 0; axis < 2; axis++) {
        draft *sub = start(state, "onnx.Sub");
        add_input(sub, MD_FLOAT32, INTS(3, 3));
        add_input(sub, MD_FLOAT32, INTS(3));
        md_form form;
        assert_ok(fit(sub, 6, &form));
        assert_int_equal(int_of(&form, "broadcast"), 1);
        add_int(sub, "broadcast", 1);
        add_int(sub, "axis", axis);
        assert_int_equal(view_at(sub, 6)->is_current, axis == 1);
    }
}

static void upsample_is_shown_as_resize(void **state) {
    draft *old = start(state, "onnx.Upsample");
    add_input(old, MD_FLOAT32, INTS(1, 1, 2, 2));
    add_constant(old, MD_FLOAT32, INTS(1, 1, 2, 2));
    const md_view *view = view_at(old, 9);
    assert_true(view->is_current);
    assert_str(view->def->name, "onnx.Resize");
    assert_holds(md_view_input(view, 2), INTS(1, 1, 2, 2));
    assert_str(md_attr_string(md_view_attr(view, "coordinate_transformation_mode")), "asymmetric");
    assert_str(md_attr_string(md_view_attr(view, "nearest_mode")), "floor");
}

static void resize_11_gets_the_empty_inputs_that_it_requires(void **state) {
    md_form form;
    draft *resize = start(state, "onnx.Resize");
    add_input(resize, MD_FLOAT32, INTS(1, 2));
    resize->form.input_count = 3;
    add_constant(resize, MD_INT64, INTS(1, 4));
    assert_fails(fit(resize, 10, &form), "onnx.Resize at opset 10");
    assert_ok(fit(resize, 12, &form));
    assert_true(form.inputs[1]->fact.tensor->count == 0 && form.inputs[2]->fact.tensor->count == 0);
    resize->form = form;
    assert_null(md_view_input(view_at(resize, 12), 2));
}

static void an_uneven_split_states_its_sizes_before_18(void **state) {
    md_form form;
    draft *split = start(state, "onnx.Split");
    split->form.output_count = 3;
    add_input(split, MD_FLOAT32, INTS(7, -1));
    add_int(split, "num_outputs", 3);
    assert_ok(fit(split, 13, &form));
    assert_holds(form.inputs[1], INTS(3, 3, 1));
    add_int(split, "axis", 1);
    assert_fails(fit(split, 13, &form), "must be equal");
}

static void allowzero_is_dropped_only_where_no_size_is_zero(void **state) {
    for (int64_t size = 0; size < 2; size++) {
        md_form form;
        draft *reshape = start(state, "onnx.Reshape");
        add_input(reshape, MD_FLOAT32, INTS(3, -1));
        add_constant(reshape, MD_INT64, INTS(size, 3));
        add_int(reshape, "allowzero", 1);
        if (size)
            assert_ok(fit(reshape, 13, &form));
        else
            assert_fails(fit(reshape, 13, &form), "a size may be 0");
    }
}

static void a_type_or_operator_that_the_opset_lacks_is_declined(void **state) {
    md_form form;
    draft *relu = start(state, "onnx.Relu");
    add_input(relu, MD_INT32, INTS(3));
    assert_ok(fit(relu, 14, &form));
    assert_fails(fit(relu, 13, &form), "input 'X' cannot be int32");
    relu->form.op = MD_STR("onnx.Cast");
    add_int(relu, "to", MD_BFLOAT16);
    assert_fails(fit(relu, 12, &form), "output 'output' cannot be bfloat16");
    assert_fails(fit(start(state, "onnx.Gelu"), 19, &form), "needs opset 20");
}

static void dropout_is_random_only_in_training(void **state) {
    for (int64_t training = 0; training < 2; training++) {
        draft *dropout = start(state, "onnx.Dropout");
        add_input(dropout, MD_FLOAT32, INTS(3));
        dropout->form.input_count = 2;
        add_constant(dropout, MD_BOOL, INTS(training));
        assert_int_equal(view_at(dropout, 13)->is_random, training);
    }
}

static void a_node_that_breaks_its_definition_is_not_current(void **state) {
    draft *concat = start(state, "onnx.Concat");
    add_input(concat, MD_FLOAT32, INTS(3));
    add_int(concat, "axes", 0);
    const md_view *view = view_at(concat, 13);
    assert_true(!view->is_current && view->fault == MD_ERR_INVALID);
    assert_str(view->obstacle, "unknown attribute 'axes'; did you mean 'axis'?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(an_attribute_that_became_an_input_has_that_inputs_type_and_rank),
        arena_test(an_input_goes_back_to_an_attribute_only_if_it_is_constant),
        arena_test(softmax_before_13_is_current_only_along_one_axis),
        arena_test(broadcast_by_attribute_is_current_only_at_the_end_of_the_shape),
        arena_test(upsample_is_shown_as_resize),
        arena_test(resize_11_gets_the_empty_inputs_that_it_requires),
        arena_test(an_uneven_split_states_its_sizes_before_18),
        arena_test(allowzero_is_dropped_only_where_no_size_is_zero),
        arena_test(a_type_or_operator_that_the_opset_lacks_is_declined),
        arena_test(dropout_is_random_only_in_training),
        arena_test(a_node_that_breaks_its_definition_is_not_current),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
