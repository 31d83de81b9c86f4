/* Seeded random graphs around each case in tests/rewrites. Whatever the rules make of one, it must
 * give the same numbers, and a second rewriting must change nothing.
 * usage: test_mutations [GRAPH_COUNT [FIRST_SEED]] */
#include "base/file.h"
#include "base/number.h"
#include "base/random.h"
#include "ir/infer.h"
#include "ir/view.h"
#include "ir/walk.h"
#include "patterns/expand.h"
#include "patterns/print.h"
#include "patterns/rewrite.h"
#include "tests/support/rewrite_case.h"
#include "tests/support/support.h"

typedef struct mutator {
    md_model *model;
    md_random random;
    md_nodes nodes;
} mutator;

static size_t pick(mutator *mutator, size_t count) {
    return count ? (size_t)md_random_below(&mutator->random, count) : 0;
}

static md_node *pick_node(mutator *mutator) {
    return mutator->nodes.items[pick(mutator, mutator->nodes.count)];
}

static md_value *pick_constant(mutator *mutator) {
    md_value *chosen = NULL;
    size_t seen = 0;
    for (md_value *value = mutator->model->graph->first_constant; value;
         value = value->next_constant)
        if (value->initializer->count && value->initializer->dtype != MD_STRING &&
            pick(mutator, ++seen) == 0)
            chosen = value;
    return chosen;
}

static md_status change_constant(mutator *mutator) {
    static const double factors[] = {-1, 0, 0.5, 1.0005, 1.01, 2};
    md_value *value = pick_constant(mutator);
    if (!value)
        return MD_OK;
    md_tensor *tensor;
    MD_TRY(md_tensor_clone(&mutator->model->arena, value->initializer, &tensor));
    size_t at = pick(mutator, tensor->count);
    if (md_dtype_is_float(tensor->dtype))
        md_tensor_set_float(
            tensor, at, md_tensor_float(tensor, at) * factors[pick(mutator, MD_COUNT_OF(factors))]);
    else
        md_tensor_set_int(tensor, at, (int64_t)pick(mutator, 9) - 4);
    return md_value_set_constant(&mutator->model->arena, value, tensor);
}

/* Adds an axis to a constant, which changes how it broadcasts. */
static md_status widen_constant(mutator *mutator) {
    md_value *value = pick_constant(mutator);
    if (!value || !md_dtype_is_float(value->initializer->dtype))
        return MD_OK;
    const md_tensor *narrow = value->initializer;
    int64_t dims[MD_MAX_RANK];
    int added = (int)pick(mutator, (size_t)narrow->rank + 1);
    for (int axis = 0; axis <= narrow->rank; axis++)
        dims[axis] = axis == added ? 1 << pick(mutator, 4) : narrow->dims[axis - (axis > added)];
    md_tensor *wide;
    MD_TRY(md_tensor_create(&mutator->model->arena, narrow->dtype, narrow->rank + 1, dims, &wide));
    for (size_t i = 0; i < wide->count; i++)
        md_tensor_copy_elements(wide, i, narrow, i % narrow->count, 1);
    return md_value_set_constant(&mutator->model->arena, value, wide);
}

/* Also one that the node leaves at its default. */
static md_status change_attribute(mutator *mutator) {
    md_arena *arena = &mutator->model->arena;
    md_node *node = pick_node(mutator);
    const md_view *view;
    MD_TRY(md_node_view(arena, node, &view));
    if (!view->def || !view->own->attrs.count)
        return MD_OK;
    const md_attr_def *def = &view->own->attrs.items[pick(mutator, view->own->attrs.count)];
    const md_attr *given = md_attrs_find_str(&node->attrs, def->name);
    if (!given && !(given = def->fallback))
        return MD_OK;
    md_attrs changed = {0};
    md_attr *attr;
    MD_TRY(
        md_attrs_add(arena, &changed, def->name, given->kind, given->is_list, given->count, &attr));
    size_t at = pick(mutator, given->count);
    if (md_attr_count(given, MD_ATTR_INT)) {
        memcpy(attr->ints, given->ints, given->count * sizeof *attr->ints);
        size_t other = pick(mutator, given->count);
        attr->ints[other] = given->ints[at];
        attr->ints[at] = other == at ? (int64_t)pick(mutator, 6) - 2 : given->ints[other];
    } else if (given->kind == MD_ATTR_FLOAT && !given->is_list) {
        attr->floats[0] = given->floats[0] * 2 + 0.25F;
    } else if (given->kind == MD_ATTR_STRING && !given->is_list && def->values) {
        attr->strings[0] = def->values->strings[pick(mutator, def->values->count)];
    } else {
        return MD_OK;
    }
    node->view = NULL;
    return md_attrs_set(arena, &node->attrs, *attr);
}

static md_status change_input_size(mutator *mutator) {
    md_model *model = mutator->model;
    size_t count = model->graph->inputs.count;
    md_port *port = count ? &model->graph->input_ports.items[pick(mutator, count)] : NULL;
    if (!port || port->declared->rank <= 0)
        return MD_OK;
    const md_type *type = port->declared;
    md_dim dims[MD_MAX_RANK];
    memcpy(dims, type->dims, (size_t)type->rank * sizeof *dims);
    const md_dim choices[] = {md_dim_of(1), md_dim_of(4), dims[pick(mutator, (size_t)type->rank)],
                              md_dim_symbol(model->dims, MD_STR("M"))};
    dims[pick(mutator, (size_t)type->rank)] = choices[pick(mutator, MD_COUNT_OF(choices))];
    return md_type_tensor(&model->arena, type->dtype, type->rank, dims, &port->declared);
}

static md_status change_float_type(mutator *mutator) {
    static const md_dtype dtypes[] = {MD_FLOAT64, MD_FLOAT64, MD_FLOAT16, MD_INT32};
    md_arena *arena = &mutator->model->arena;
    md_graph *graph = mutator->model->graph;
    md_dtype dtype = dtypes[pick(mutator, MD_COUNT_OF(dtypes))];
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_type **type = &graph->input_ports.items[i].declared;
        if ((*type)->dtype == MD_FLOAT32)
            MD_TRY(md_type_tensor(arena, dtype, (*type)->rank, (*type)->dims, type));
    }
    for (md_value *value = graph->first_constant; value; value = value->next_constant) {
        const md_tensor *old = value->initializer;
        if (old->dtype != MD_FLOAT32)
            continue;
        md_tensor *tensor;
        MD_TRY(md_tensor_create(arena, dtype, old->rank, old->dims, &tensor));
        for (size_t i = 0; i < old->count; i++)
            md_tensor_set_float(tensor, i, md_tensor_float(old, i));
        MD_TRY(md_value_set_constant(arena, value, tensor));
    }
    return MD_OK;
}

static md_status swap_operands(mutator *mutator) {
    md_node *node = pick_node(mutator);
    if (node->input_count < 2)
        return MD_OK;
    md_value *first = node->inputs[0];
    md_node_set_input(node, 0, node->inputs[1]);
    md_node_set_input(node, 1, first);
    return MD_OK;
}

static md_status read_an_earlier_value(mutator *mutator) {
    size_t at = pick(mutator, mutator->nodes.count);
    md_node *node = mutator->nodes.items[at];
    const md_node *earlier = mutator->nodes.items[pick(mutator, at + 1)];
    if (node->input_count && earlier->input_count)
        md_node_set_input(node, pick(mutator, node->input_count),
                          earlier->inputs[pick(mutator, earlier->input_count)]);
    return MD_OK;
}

static md_status add_reader(mutator *mutator) {
    md_graph *graph = mutator->model->graph;
    md_value *value = md_node_output(pick_node(mutator), 0);
    if (!value || md_value_is_output(value))
        return MD_OK;
    md_values outputs = {0};
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_PUSH(&mutator->model->arena, &outputs, graph->exit->inputs[i]);
    MD_PUSH(&mutator->model->arena, &outputs, value);
    return md_graph_set_outputs(graph, outputs.items, NULL, outputs.count);
}

/* The same seed gives the same graph. */
static md_status build_mutant(md_arena *arena, const md_yaml *test, uint64_t seed,
                              md_model **out_model) {
    static md_status (*const mutations[])(mutator *) = {
        change_constant,  widen_constant,        change_attribute,
        change_attribute, change_input_size,     change_float_type,
        swap_operands,    read_an_earlier_value, add_reader,
    };
    MD_TRY(rewrite_case_build(arena, test, out_model));
    mutator mutator = {*out_model, {seed}};
    MD_TRY(md_graph_order(mutator.model->graph, arena, &mutator.nodes));
    for (size_t left = 1 + pick(&mutator, 3); left && mutator.nodes.count; left--)
        MD_TRY(mutations[pick(&mutator, MD_COUNT_OF(mutations))](&mutator));
    MD_TRY(md_infer_model(mutator.model));
    return mutator.model->warnings.count ? md_error(MD_ERR_INVALID, "it is no valid graph") : MD_OK;
}

/* A changed constant can leave a graph ill-conditioned at a few inputs, but a wrong rule is wrong
 * at nearly all. */
static md_status compare(md_arena *arena, const md_model *before, const md_model *after) {
    double tolerance = rewrite_case_tolerance(after);
    md_status status = rewrite_case_compare(arena, before, after, 1, tolerance);
    for (uint64_t seed = 2; status && tolerance > 0 && seed <= 4; seed++) {
        md_status_free(status);
        status = rewrite_case_compare(arena, before, after, seed, 10 * tolerance);
    }
    return status;
}

static md_status check_rewriting(md_arena *arena, const md_model *before, md_model *after) {
    const md_rewrite_settings settings = {.seed = 0};
    MD_TRY(md_rewrite_model(after, &settings));
    MD_TRY(compare(arena, before, after));
    size_t rewrite_count = after->journal.count;
    MD_TRY(md_infer_model(after));
    MD_TRY(md_rewrite_model(after, &settings));
    if (after->journal.count != rewrite_count)
        return md_error(MD_ERR_MISMATCH, "a second rewriting changed it");
    MD_TRY(md_model_expand(after));
    MD_TRY_IN(compare(arena, before, after), "as exported");
    return MD_OK;
}

static void report(md_arena *arena, const md_model *before, const md_model *after) {
    for (size_t i = 0; i < before->graph->inputs.count; i++) {
        md_str type;
        assert_ok(md_type_describe(arena, before->graph->inputs.items[i]->fact.type, &type));
        print_error("  given %s\n", type.data);
    }
    md_str term = {0};
    if (before->graph->exit->inputs[0]->producer)
        assert_ok(md_print_term(arena, before->graph->exit->inputs[0]->producer, NULL, &term));
    print_error("  graph %.*s\n", MD_STR_ARG(term));
    for (size_t i = 0; i < after->journal.count; i++)
        print_error("  by %.*s\n", MD_STR_ARG(after->journal.items[i]->rule));
}

typedef struct tally {
    int64_t valid, rewritten, failed;
} tally;

static void try_mutant(md_arena *arena, const md_yaml *test, uint64_t seed, tally *tally) {
    md_model *before;
    md_model *after;
    md_status status = build_mutant(arena, test, seed, &before);
    /* Only a graph that runs, at every seed that may be used, has a meaning to keep. */
    for (uint64_t input_seed = 1; !status && input_seed <= 4; input_seed++)
        status = rewrite_case_compare(arena, before, before, input_seed, 0);
    if (status) {
        md_status_free(status);
        return;
    }
    assert_ok(build_mutant(arena, test, seed, &after));
    status = check_rewriting(arena, before, after);
    tally->valid++;
    tally->rewritten += after->journal.count > 0;
    if (!status)
        return;
    tally->failed++;
    print_error("seed %llu, from '%s': %s\n", (unsigned long long)seed,
                md_yaml_str(md_yaml_get(test, "test")).data, md_status_message(status));
    report(arena, before, after);
    md_status_free(status);
}

static int64_t graph_count = 1500;
static int64_t first_seed;

static void mutated_graphs_keep_their_meaning(void **state) {
    md_strs files;
    struct {
        const md_yaml *items[4096];
        size_t count;
    } tests = {0};
    assert_ok(md_folder_find_yaml(*state, "tests/rewrites", &files));
    for (size_t i = 0; i < files.count; i++) {
        md_str bytes;
        const md_yaml *documents;
        assert_ok(md_file_map(*state, files.items[i].data, &bytes));
        assert_ok(md_yaml_parse(*state, bytes, &documents));
        for (size_t j = 0; j < documents->items[0].count; j++) {
            assert_true(tests.count < MD_COUNT_OF(tests.items));
            tests.items[tests.count++] = &documents->items[0].items[j];
        }
    }
    assert_true(tests.count > 0);
    tally tally = {0};
    for (uint64_t seed = (uint64_t)first_seed; tests.count && tally.valid < graph_count; seed++) {
        md_arena scratch;
        md_arena_init(&scratch, md_system_allocator());
        try_mutant(&scratch, tests.items[seed % tests.count], seed, &tally);
        md_arena_deinit(&scratch);
    }
    print_message("%lld graphs, %lld rewritten, %lld wrong\n", (long long)tally.valid,
                  (long long)tally.rewritten, (long long)tally.failed);
    assert_int_equal(tally.failed, 0);
    assert_true(tally.rewritten > 0);
}

int main(int argc, char **argv) {
    if ((argc > 1 && !md_parse_int(md_str_of(argv[1]), &graph_count)) ||
        (argc > 2 && !md_parse_int(md_str_of(argv[2]), &first_seed)))
        return 2;
    const struct CMUnitTest tests[] = {arena_test(mutated_graphs_keep_their_meaning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
