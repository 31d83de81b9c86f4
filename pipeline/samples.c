#include "pipeline/samples.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/reason.h"
#include "base/suggest.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "ir/eval.h"
#include "ir/eval/budget.h"
#include "ir/model.h"
#include "ir/residence.h"
#include "ir/sample.h"
#include "pipeline/feed.h"

#include <math.h>

enum {
    SAMPLES_WANTED = 2,
    MOST_BARREN_RUNS = 12,
    MOST_VARIED = 8,
    SMALL_SIZE = 16,
    LARGEST_PICTURE = 256,
    MOST_ELEMENTS = 1 << 24,
    MOST_TRIPS = 1000000,
    STEPS_PER_SAMPLE = 5, /* To draw one element. */
};

/* A model rarely says which sizes it takes, so these are tried in turn until it runs. Unequal sizes
 * prove the most; equal ones suit inputs that are linked without saying so; large ones suit
 * networks that halve a picture many times. */
static const md_sizing sizings[] = {
    {2, 4, 1}, {3, 7, 1}, {2, 6},   {1, 9},   {1, 16},   {2, 32},   {1, 32},    {1, 64},
    {1, 128},  {1, 224},  {1, 256}, {1, 512}, {1, 1024}, {1, 4096}, {1, 16384}, {1, 1},
};

typedef struct collector {
    md_arena *arena;
    const md_graph *graph;
    const md_convert_options *options;
    md_model_samples *samples;
    md_allowance allowance; /* All made-up samples share one. */
    md_map ranges;          /* By input. */
    md_model_sample barren; /* The first that ran, and gave nothing finite. */
    size_t barren_count, size_count;
    bool has_unknown_rank, is_hopeless;
} collector;

bool md_object_has_content(md_object object) {
    const md_tensor *tensor = object.tensor;
    for (size_t i = 0; tensor && i < tensor->count; i++)
        if (!md_dtype_is_float(tensor->dtype) || isfinite(md_tensor_float(tensor, i)))
            return true;
    for (size_t i = 0; i < object.count; i++)
        if (md_object_has_content(object.items[i]))
            return true;
    return false;
}

typedef struct run_progress {
    const md_graph *graph;
    size_t done_count;
} run_progress;

/* A weight's pages go once it has been read, so a model need not fit in memory. */
static md_status after_node(void *context, const md_node *node, const md_object *results) {
    run_progress *progress = context;
    md_node_release_weights(node);
    md_progress_report(&progress->graph->model->arena, "running a sample", ++progress->done_count,
                       progress->graph->node_count);
    return MD_OK;
}

/* Half of what is left, since a run's results are copied before it lets go of them. Never 0, which
 * would mean no limit. */
static size_t room_in(const md_arena *arena, const md_allowance *allowance) {
    size_t used_bytes = arena->total_bytes;
    return used_bytes < allowance->arena_bytes ? (allowance->arena_bytes - used_bytes) / 2 + 1 : 1;
}

md_status md_samples_run(md_arena *arena, const md_graph *source, const md_object *inputs,
                         const md_graph *graph, md_allowance *allowance, md_object **out_outputs) {
    md_map by_name = {0};
    for (size_t i = 0; i < source->inputs.count; i++)
        MD_TRY(md_map_put(&by_name, arena, source->inputs.items[i]->name, &inputs[i]));
    md_object *given;
    MD_NEW(arena, given, graph->inputs.count);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *input = graph->inputs.items[i];
        const md_object *object = md_map_get(&by_name, input->name);
        if (object && object->kind != MD_TYPE_UNKNOWN)
            given[i] = *object;
        else if (input->fact.type->kind == MD_TYPE_OPTIONAL)
            given[i].kind = MD_TYPE_OPTIONAL;
    }
    MD_NEW(arena, *out_outputs, graph->exit->input_count);
    const md_eval_limits limits = {.tensor_bytes = (size_t)1 << 31,
                                   .loop_trips = allowance->loop_trips,
                                   .memory_bytes = room_in(arena, allowance),
                                   .steps_left = &allowance->steps};
    run_progress progress = {graph};
    const md_eval_watcher watcher = {after_node, &progress};
    return md_eval_graph(arena, graph, given, &limits, &watcher, *out_outputs);
}

static void grant_allowance(collector *collector, size_t given_bytes) {
    int64_t effort = collector->options->effort ? collector->options->effort : 1;
    md_budget budget = md_budget_of_check(collector->graph->model, given_bytes, effort);
    collector->allowance = (md_allowance){budget.steps, MOST_TRIPS * effort,
                                          collector->arena->total_bytes + budget.memory_bytes};
}

static md_status run_sample(collector *collector, md_model_sample *sample) {
    const md_graph *graph = collector->graph;
    sample->allowance = collector->allowance;
    sample->allowance.steps *= 2; /* A semantic operator's body may cost more than its source. */
    return md_samples_run(collector->arena, graph, sample->inputs, graph, &collector->allowance,
                          &sample->outputs);
}

/* Takes `status`. The first obstacle is kept, unless a later one shows that no sample can run. */
static md_status note_obstacle(collector *collector, md_status status) {
    if (md_status_code(status) == MD_ERR_MEMORY)
        return status;
    md_str *obstacle = &collector->samples->obstacle;
    collector->is_hopeless = md_status_code(status) == MD_ERR_UNSUPPORTED;
    if (obstacle->size && !collector->is_hopeless)
        return md_status_forgive(status);
    collector->samples->is_beyond_limits = md_status_code(status) == MD_ERR_LIMIT;
    return md_status_keep_reason(status, collector->arena, obstacle);
}

static md_status read_range(collector *collector, md_str text) {
    size_t sign = md_str_find_last(text, '=');
    md_str name = md_str_slice(text, 0, sign);
    md_str high = md_str_slice(text, name.size + 1, text.size);
    md_str low = md_str_cut(&high, ':');
    md_range *range;
    MD_NEW(collector->arena, range, 1);
    if (!md_parse_double(md_str_trim(low), &range->low) ||
        !md_parse_double(md_str_trim(high), &range->high) || !isfinite(range->low) ||
        !isfinite(range->high) || range->low > range->high)
        return md_error(MD_ERR_USAGE, "a range looks like x=0:255, not '%.*s'", MD_STR_ARG(text));
    md_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < collector->graph->inputs.count; i++) {
        if (md_str_equal(collector->graph->inputs.items[i]->name, name))
            return md_map_put(&collector->ranges, collector->arena, name, range);
        md_suggestion_offer(&suggestion, collector->graph->inputs.items[i]->name);
    }
    return md_status_wrap(md_suggestion_error(&suggestion, MD_ERR_USAGE, "input"), "--range");
}

static md_status make_up_input(collector *collector, md_sampler *sampler, const md_value *input,
                               const md_range *range, md_object *out_object) {
    md_allowance *allowance = &collector->allowance;
    double affordable = allowance->steps / STEPS_PER_SAMPLE;
    double fitting = (double)room_in(collector->arena, allowance) / sizeof(md_str);
    sampler->most_elements = (size_t)fmax(1, fmin(MOST_ELEMENTS, fmin(affordable, fitting)));
    MD_TRY(md_sample(sampler, input, range, out_object));
    allowance->steps -= STEPS_PER_SAMPLE * (double)out_object->tensor->count;
    return MD_OK;
}

static md_status make_up_inputs(collector *collector, md_sizing sizing, md_spread spread,
                                md_model_sample *sample) {
    const md_values *inputs = &collector->graph->inputs;
    md_random seeds = {(uint64_t)collector->options->seed};
    uint64_t seed = md_random_next(&seeds) + collector->samples->list.count;
    md_sampler sampler = {collector->arena, {seed}, sizing, spread};
    MD_NEW(collector->arena, sample->inputs, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        const md_value *input = inputs->items[i];
        const md_range *range = md_map_get(&collector->ranges, input->name);
        if ((range || !input->initializer) && input->fact.type->kind != MD_TYPE_OPTIONAL)
            MD_TRY_IN(make_up_input(collector, &sampler, input, range, &sample->inputs[i]),
                      "making up input '%.*s'", MD_STR_ARG(input->name));
    }
    collector->size_count = sampler.settled.count;
    collector->has_unknown_rank = sampler.has_guessed_rank;
    return md_sampler_describe(&sampler, &sample->label);
}

static bool repeats_sizes(const collector *collector, md_str label) {
    const md_model_samples *samples = collector->samples;
    return collector->size_count && samples->list.count &&
           md_str_equal(samples->list.items[0].label, label);
}

static bool is_done(const collector *collector) {
    return collector->is_hopeless || collector->samples->list.count >= SAMPLES_WANTED ||
           collector->barren_count >= MOST_BARREN_RUNS;
}

static md_status try_sizing(collector *collector, md_sizing sizing) {
    const md_graph *graph = collector->graph;
    for (md_spread spread = 0; spread <= MD_SPREAD_POSITIVE && !is_done(collector); spread++) {
        md_model_sample sample = {0};
        md_status status = make_up_inputs(collector, sizing, spread, &sample);
        if (!status && repeats_sizes(collector, sample.label))
            return MD_OK;
        if (!status)
            status = run_sample(collector, &sample);
        if (status) {
            MD_TRY(note_obstacle(collector, status));
            continue;
        }
        for (size_t i = 0; i < graph->exit->input_count; i++) {
            if (md_object_has_content(sample.outputs[i])) {
                MD_PUSH(collector->arena, &collector->samples->list, sample);
                return MD_OK;
            }
        }
        if (collector->barren_count++ == 0)
            collector->barren = sample;
    }
    return MD_OK;
}

/* Tries other links between the sizes, and other ranks, until one more sample runs. */
static md_status try_variants(collector *collector, md_sizing plain) {
    static const int ranks_and_channels[][2] = {{4, 3}, {4, 1}, {4, 0}, {3, 0}, {1, 0}};
    const md_model_samples *samples = collector->samples;
    size_t count = samples->list.count;
    MD_TRY(try_sizing(collector, plain));
    size_t varied_count = plain.step || collector->size_count < 2 ? 0 : collector->size_count;
    for (size_t i = 1; i <= varied_count && i <= MOST_VARIED && samples->list.count == count; i++) {
        md_sizing sizing = plain;
        *(plain.size < SMALL_SIZE ? &sizing.doubled : &sizing.singled) = i;
        MD_TRY(try_sizing(collector, sizing));
    }
    bool varies_rank = collector->has_unknown_rank && plain.size <= LARGEST_PICTURE;
    for (size_t i = 0;
         varies_rank && i < MD_COUNT_OF(ranks_and_channels) && samples->list.count == count; i++) {
        plain.rank = ranks_and_channels[i][0];
        plain.channels = ranks_and_channels[i][1];
        MD_TRY(try_sizing(collector, plain));
    }
    return MD_OK;
}

static md_status make_up_samples(collector *collector) {
    md_model_samples *samples = collector->samples;
    for (size_t i = 0; i < collector->options->ranges.count; i++)
        MD_TRY(read_range(collector, collector->options->ranges.items[i]));
    grant_allowance(collector, 0);
    for (size_t i = 0; i < MD_COUNT_OF(sizings) && !is_done(collector); i++) {
        MD_TRY(try_variants(collector, sizings[i]));
        if (!collector->size_count && !collector->has_unknown_rank && i + 1 >= SAMPLES_WANTED)
            break;
    }
    if (!samples->list.count && collector->barren_count)
        MD_PUSH(collector->arena, &samples->list, collector->barren);
    if (samples->list.count >= SAMPLES_WANTED)
        samples->obstacle = (md_str){0};
    if (!samples->obstacle.size || collector->is_hopeless || samples->is_beyond_limits)
        return MD_OK;
    return md_str_format(collector->arena, &samples->obstacle,
                         "%s; give it valid inputs with --inputs, --shape or --range",
                         samples->obstacle.data);
}

/* A record goes to the output that its tensor names, or else to the one at its position. */
static md_status read_record(collector *collector, const char *path, size_t position,
                             md_object *recorded) {
    const md_node *exit = collector->graph->exit;
    md_str bytes;
    MD_TRY(md_file_map(collector->arena, path, &bytes));
    md_str name = md_npy_recognises(bytes) ? MD_STR("") : md_onnx_value_name(bytes);
    size_t index = position;
    bool is_in_place = index < exit->input_count && md_str_equal(exit->inputs[index]->name, name);
    for (size_t i = 0; i < exit->input_count && !is_in_place; i++)
        if (md_str_equal(exit->inputs[i]->name, name))
            index = i;
    /* A model that was cut has other outputs than those that were recorded. */
    if (index >= exit->input_count ||
        (collector->options->outputs.count && !md_str_equal(exit->inputs[index]->name, name)))
        return MD_OK;
    if (md_npy_recognises(bytes)) {
        const md_tensor *tensor;
        MD_TRY_IN(md_npy_read(collector->arena, bytes, &tensor), "reading '%s'", path);
        recorded[index] = md_object_of(tensor);
        return MD_OK;
    }
    MD_TRY_IN(md_onnx_read_value(collector->arena, bytes, exit->inputs[index]->fact.type->kind,
                                 &recorded[index]),
              "reading '%s'", path);
    return MD_OK;
}

static md_status read_records(collector *collector, md_str folder, md_model_sample *sample) {
    size_t count = collector->graph->exit->input_count;
    md_object *recorded;
    MD_NEW(collector->arena, recorded, count);
    for (size_t position = 0;; position++) {
        md_str path;
        MD_TRY(md_str_format(collector->arena, &path, "%s/output_%zu.pb", folder.data, position));
        if (md_file_kind_of(path.data) == MD_FILE_ABSENT)
            MD_TRY(md_str_join(collector->arena, md_path_without_extension(path), ".",
                               MD_STR("npy"), &path));
        if (md_file_kind_of(path.data) == MD_FILE_ABSENT)
            break;
        MD_TRY(read_record(collector, path.data, position, recorded));
    }
    for (size_t i = 0; i < count; i++)
        if (recorded[i].kind != MD_TYPE_UNKNOWN)
            sample->recorded = recorded;
    return MD_OK;
}

static size_t size_bytes_of(md_object object) {
    size_t size_bytes = object.tensor ? object.tensor->size_bytes : 0;
    for (size_t i = 0; i < object.count; i++)
        size_bytes += size_bytes_of(object.items[i]);
    return size_bytes;
}

static md_status read_sample(collector *collector, md_str folder) {
    const md_graph *graph = collector->graph;
    md_model_sample sample = {.label = folder};
    while (md_str_ends_with(sample.label, "/"))
        sample.label.size--;
    sample.label = md_path_name(sample.label);
    MD_NEW(collector->arena, sample.inputs, graph->inputs.count);
    MD_TRY(md_feed_folder(collector->arena, graph, folder.data, sample.inputs));
    MD_TRY_IN(md_feed_check(collector->arena, graph, sample.inputs), "'%s'", folder.data);
    MD_TRY(read_records(collector, folder, &sample));
    size_t given_bytes = 0;
    for (size_t i = 0; i < graph->inputs.count; i++)
        given_bytes += size_bytes_of(sample.inputs[i]);
    grant_allowance(collector, given_bytes);
    md_status status = run_sample(collector, &sample);
    if (status)
        return note_obstacle(collector, status);
    MD_PUSH(collector->arena, &collector->samples->list, sample);
    return MD_OK;
}

md_status md_samples_collect(md_arena *arena, const md_graph *graph,
                             const md_convert_options *options, md_model_samples *out_samples) {
    *out_samples = (md_model_samples){0};
    collector collector = {arena, graph, options, out_samples};
    if (!options->input_folders.count)
        return make_up_samples(&collector);
    for (size_t i = 0; i < options->input_folders.count; i++)
        MD_TRY(read_sample(&collector, options->input_folders.items[i]));
    return MD_OK;
}
