/* Holds a device's kernels to the reference evaluator, on the cases under tests/kernels. */
#include "backends/cpu/isa.h"
#include "base/file.h"
#include "base/number.h"
#include "base/regex.h"
#include "ir/model.h"
#include "tests/support/kernel_case.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: check_kernels DEVICE [--only RE] [--seeds N] [--first-seed N] [--finite] [--listed]\n"
    "                     [--verbose] [FILE or FOLDER]...\n";

enum { USUAL_SEEDS = 6, ABSENT = 77, MANY_THREADS = 3 };

/* The device as it is tested: the CPU has one of these for each instruction set. */
typedef struct variant {
    const char *label;
    md_devices *devices;
    md_devices *threaded; /* NULL, or the same with several threads. */
} variant;

typedef struct runner {
    md_arena *arena;
    md_str device;
    md_regex *only;
    uint64_t first_seed, seed_count;
    bool is_finite, takes_only_listed, is_verbose;
    md_strs paths;
    md_device *opened;
    MD_VEC(variant) variants;
    size_t case_count, draw_count, failure_count;
} runner;

static bool is_wanted(const runner *runner, const md_yaml *test) {
    const md_device *device = runner->opened;
    return !kernel_case_names(md_yaml_get(test, "skip"), device) &&
           (!runner->takes_only_listed || kernel_case_names(md_yaml_get(test, "devices"), device));
}

/* The sign and payload of a NaN mean nothing. */
static bool have_same_bits(const md_tensor *a, const md_tensor *b) {
    if (md_tensor_equal(a, b))
        return true;
    bool is_same = md_dtype_is_float(a->dtype);
    for (size_t i = 0; is_same && i < a->count; i++)
        is_same = md_tensor_bits(a, i) == md_tensor_bits(b, i) ||
                  (isnan(md_tensor_float(a, i)) && isnan(md_tensor_float(b, i)));
    return is_same;
}

static md_status check_variant(const runner *runner, md_arena *arena, const kernel_case *drawn,
                               const variant *variant, const md_object *expected) {
    md_str device = runner->device;
    md_object *alone, *shared;
    MD_TRY(kernel_case_check(arena, drawn, variant->devices, device, expected, &alone));
    if (!variant->threaded)
        return MD_OK;
    MD_TRY_IN(kernel_case_check(arena, drawn, variant->threaded, device, expected, &shared),
              "with %d threads", MANY_THREADS);
    for (size_t i = 0; i < drawn->model->graph->exit->input_count; i++)
        if (alone[i].tensor && !have_same_bits(alone[i].tensor, shared[i].tensor))
            return md_error(MD_ERR_MISMATCH, "output %zu depends on the number of threads", i);
    return MD_OK;
}

static md_status check_draw(const runner *runner, md_arena *arena, const kernel_case *drawn) {
    const md_graph *graph = drawn->model->graph;
    md_object *expected;
    MD_NEW(arena, expected, graph->exit->input_count);
    MD_TRY_IN(md_eval_graph(arena, graph, drawn->inputs, NULL, NULL, expected), "the reference");
    for (size_t i = 0; i < runner->variants.count; i++) {
        const variant *variant = &runner->variants.items[i];
        MD_TRY_IN(check_variant(runner, arena, drawn, variant, expected), "%s", variant->label);
    }
    return MD_OK;
}

static bool passes_seed(const runner *runner, const char *path, const md_yaml *test,
                        uint64_t seed) {
    md_arena arena;
    md_arena_init(&arena, runner->arena->allocator);
    const char *name = md_yaml_str(md_yaml_get(test, "test")).data;
    kernel_case drawn;
    md_status status = kernel_case_draw(&arena, test, seed, runner->is_finite, &drawn);
    if (runner->is_verbose)
        fprintf(stderr, "%s: seed %" PRIu64 ": %.*s\n", name, seed, MD_STR_ARG(drawn.drawn));
    if (!status)
        status = check_draw(runner, &arena, &drawn);
    bool passes = status == MD_OK;
    if (!passes)
        fprintf(stderr, "%s:%u: %s: seed %" PRIu64 " (%.*s): %s\n", path, test->line, name, seed,
                MD_STR_ARG(drawn.drawn), md_status_message(status));
    md_status_free(status);
    md_arena_deinit(&arena);
    return passes;
}

static md_status check_case(runner *runner, const char *path, const md_yaml *test) {
    const md_yaml *name;
    MD_TRY(md_yaml_require(test, "test", &name));
    md_str label;
    bool is_chosen = true;
    MD_TRY(md_str_join(runner->arena, md_str_of(path), ": ", md_yaml_str(name), &label));
    if (runner->only)
        MD_TRY(md_regex_search(runner->only, label, &is_chosen));
    if (!is_chosen || !is_wanted(runner, test))
        return MD_OK;
    uint64_t count = runner->seed_count;
    if (runner->first_seed == 0 && kernel_case_least_seeds(test) > count)
        count = kernel_case_least_seeds(test);
    runner->case_count++;
    bool passes = true;
    for (uint64_t i = 0; i < count && passes; i++, runner->draw_count++)
        passes = passes_seed(runner, path, test, runner->first_seed + i);
    runner->failure_count += !passes;
    return MD_OK;
}

static md_status check_file(runner *runner, const char *path) {
    md_str bytes;
    const md_yaml *documents;
    MD_TRY(md_file_map(runner->arena, path, &bytes));
    MD_TRY(md_yaml_parse(runner->arena, bytes, &documents));
    const md_yaml *tests = md_yaml_item(documents, 0);
    for (size_t i = 0; i < md_yaml_item_count(tests); i++)
        MD_TRY(check_case(runner, path, md_yaml_item(tests, i)));
    return MD_OK;
}

static md_status open_with(runner *runner, int threads, md_devices **out_devices) {
    MD_TRY(md_devices_create(runner->arena, &(md_device_options){threads}, out_devices));
    return md_devices_open(*out_devices, runner->device, &runner->opened);
}

static md_status open_variants(runner *runner) {
    variant variant = {runner->device.data};
    if (!md_str_is(runner->device, "cpu")) {
        MD_TRY(open_with(runner, 1, &variant.devices));
        MD_PUSH(runner->arena, &runner->variants, variant);
        return MD_OK;
    }
    md_isa best;
    MD_TRY(md_isa_choose(&best));
    for (md_isa isa = getenv("MDCONVERT_ISA") ? best : MD_ISA_PORTABLE; isa <= best; isa++) {
        variant.label = md_isa_name(isa);
        setenv("MDCONVERT_ISA", variant.label, true);
        MD_TRY(open_with(runner, 1, &variant.devices));
        MD_TRY(open_with(runner, MANY_THREADS, &variant.threaded));
        MD_PUSH(runner->arena, &runner->variants, variant);
    }
    return MD_OK;
}

static md_status read_arguments(runner *runner, char **arguments) {
    for (; *arguments; arguments++) {
        md_str argument = md_str_of(*arguments), value = md_str_of(arguments[1]);
        bool takes_value =
            (md_str_is(argument, "--seeds") && md_parse_uint(value, &runner->seed_count)) ||
            (md_str_is(argument, "--first-seed") && md_parse_uint(value, &runner->first_seed));
        if (takes_value)
            arguments++;
        else if (md_str_is(argument, "--only") && value.size)
            MD_TRY(md_regex_compile(runner->arena, md_str_of(*++arguments), &runner->only));
        else if (md_str_is(argument, "--finite"))
            runner->is_finite = true;
        else if (md_str_is(argument, "--listed"))
            runner->takes_only_listed = true;
        else if (md_str_is(argument, "--verbose"))
            runner->is_verbose = true;
        else if (md_str_starts_with(argument, "-"))
            return md_error(MD_ERR_USAGE, "%s", usage);
        else if (runner->device.size == 0)
            runner->device = argument;
        else
            MD_PUSH(runner->arena, &runner->paths, argument);
    }
    if (runner->paths.count == 0)
        MD_PUSH(runner->arena, &runner->paths, MD_STR("tests/kernels"));
    return runner->device.size ? MD_OK : md_error(MD_ERR_USAGE, "%s", usage);
}

static md_status check_all(runner *runner, char **arguments) {
    MD_TRY(read_arguments(runner, arguments));
    MD_TRY(open_variants(runner));
    for (size_t i = 0; i < runner->paths.count; i++) {
        md_strs files;
        MD_TRY(md_folder_find_yaml(runner->arena, runner->paths.items[i].data, &files));
        for (size_t j = 0; j < files.count; j++)
            MD_TRY_IN(check_file(runner, files.items[j].data), "%s", files.items[j].data);
    }
    printf("%zu cases, %zu draws, %zu failed, on", runner->case_count, runner->draw_count,
           runner->failure_count);
    for (size_t i = 0; i < runner->variants.count; i++)
        printf(" %s", runner->variants.items[i].label);
    printf("\n");
    return runner->case_count ? MD_OK : md_error(MD_ERR_USAGE, "no case was chosen");
}

int main(int argc, char **argv) {
    md_arena arena;
    md_arena_init(&arena, md_system_allocator());
    runner runner = {.arena = &arena, .seed_count = USUAL_SEEDS};
    md_status status = check_all(&runner, argv + 1);
    int code = status || runner.failure_count > 0;
    if (status && md_status_code(status) == MD_ERR_NOT_FOUND && runner.variants.count == 0)
        code = ABSENT;
    if (status)
        fprintf(stderr, "%s\n", md_status_message(status));
    md_status_free(status);
    md_arena_deinit(&arena);
    return code;
}
