#include "pipeline/run.h"

#include "cli/placement.h"
#include "pipeline/results.h"

enum { MOST_VALUES_SHOWN = 6 };

typedef struct run_options {
    md_run_files files;
    md_str output, device, trace;
    int64_t repeat;
    bool profiles;
} run_options;

static const md_option options[] = {
    {"inputs", MD_OPTION_TEXT, offsetof(run_options, files.folder), "DIR",
     "read each input_N.pb, by its tensor's name or else by position"},
    {"input", MD_OPTION_TEXTS, offsetof(run_options, files.arguments), "NAME=FILE",
     "read one input from a .npy, .pb, PNG or JPEG file"},
    {"output", MD_OPTION_TEXT, offsetof(run_options, output), "OUT",
     "a folder for output_N.pb, or a .npy or .png file for the only output", .letter = 'o'},
    {"device", MD_OPTION_TEXT, offsetof(run_options, device), "D",
     "where to run; `mdconvert devices` lists them. The default is cpu"},
    {"repeat", MD_OPTION_INT, offsetof(run_options, repeat), "N",
     "run this many times, and report the median time", .least = 1, .most = 100000000},
    {"profile", MD_OPTION_FLAG, offsetof(run_options, profiles), NULL,
     "show each node's time and launches, slowest first"},
    {"trace", MD_OPTION_TEXT, offsetof(run_options, trace), "FILE",
     "write the last run's launches as a Chrome trace"},
    {0},
};

static md_status describe(md_arena *arena, md_object object, md_str *out_text) {
    const md_type *type;
    MD_TRY(md_type_of_object(arena, object, &type));
    return md_type_describe(arena, type, out_text);
}

static void add_first_values(md_text *text, const md_tensor *tensor) {
    for (size_t i = 0; i < tensor->count && i < MOST_VALUES_SHOWN; i++) {
        md_text_add(text, i ? " " : "");
        if (tensor->dtype == MD_STRING)
            md_text_format(text, "'%.*s'", MD_STR_ARG(((const md_str *)tensor->data)[i]));
        else if (md_dtype_is_float(tensor->dtype))
            md_text_format(text, "%g", md_tensor_float(tensor, i));
        else if (tensor->dtype == MD_UINT64)
            md_text_format(text, "%ju", (uintmax_t)md_tensor_bits(tensor, i));
        else
            md_text_add_int(text, md_tensor_int(tensor, i));
    }
    md_text_add(text, tensor->count > MOST_VALUES_SHOWN ? " ..." : "");
}

static md_status print_outputs(cli_call *call, const md_node *exit, const md_object *outputs) {
    cli_table table = {.column_count = 3};
    md_text *values;
    MD_TRY(md_text_create(call->arena, &values));
    for (size_t i = 0; i < exit->input_count; i++) {
        md_str type;
        MD_TRY(describe(call->arena, outputs[i], &type));
        md_text_clear(values);
        if (outputs[i].kind == MD_TYPE_TENSOR && !md_dtype_is_complex(outputs[i].tensor->dtype))
            add_first_values(values, outputs[i].tensor);
        MD_TRY(md_text_status(values));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(exit->inputs[i]->name)));
        MD_TRY(cli_table_add(call, &table, "%s", type.data));
        MD_TRY(cli_table_add(call, &table, "%s", md_text_str(values).data));
    }
    return cli_table_print(call, &table);
}

static md_str op_of(const md_profile_entry *entry) {
    return entry->event.node ? entry->event.node->op : MD_STR("");
}

static md_status add_nodes_cell(cli_call *call, cli_table *table, const md_event *event) {
    md_text *text;
    MD_TRY(md_text_create(call->arena, &text));
    if (event->group.count)
        cli_add_group(text, &event->group);
    else
        md_text_add_str(text, md_event_name(event));
    MD_TRY(md_text_status(text));
    return cli_table_add(call, table, "%.*s", MD_STR_ARG(md_text_str(text)));
}

static md_status print_profile(cli_call *call, const md_profile *profile) {
    cli_table table = {.column_count = 7, .right_aligned = 7};
    static const char *const titles[] = {"time",   "share",    "launches", "device",
                                         "kernel", "operator", "nodes"};
    for (size_t i = 0; i < MD_COUNT_OF(titles); i++)
        MD_TRY(cli_table_add(call, &table, "%s", titles[i]));
    for (size_t i = 0; i < profile->entries.count; i++) {
        const md_profile_entry *entry = profile->entries.items[i];
        if (entry->event.device->is_simulator) {
            MD_TRY(cli_table_add(call, &table, "simulated"));
            MD_TRY(cli_table_add(call, &table, "-"));
        } else {
            double share = profile->seconds > 0 ? entry->seconds / profile->seconds : 0;
            MD_TRY(cli_table_add(call, &table, "%.3f ms", entry->seconds * 1e3));
            MD_TRY(cli_table_add(call, &table, "%.1f%%", 100 * share));
        }
        MD_TRY(cli_table_add(call, &table, "%zu", entry->launch_count));
        MD_TRY(cli_table_add(call, &table, "%s", entry->event.device->name.data));
        MD_TRY(cli_table_add(call, &table, "%s", entry->event.kernel));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(op_of(entry))));
        MD_TRY(add_nodes_cell(call, &table, &entry->event));
    }
    cli_print_blank();
    MD_TRY(cli_table_print(call, &table));
    cli_print(call, "%zu launch%s in each run", profile->launch_count,
              profile->launch_count == 1 ? "" : "es");
    return MD_OK;
}

/* A simulator's time says nothing of a real device. */
static json_t *milliseconds(double seconds, bool is_simulated) {
    return is_simulated ? json_null() : json_real(seconds * 1e3);
}

static md_status add_profile_json(md_arena *arena, const md_profile *profile, json_t *root) {
    const md_allocator *allocator = arena->allocator;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const md_profile_entry *entry = profile->entries.items[i];
        const md_event *event = &entry->event;
        json_t *row = json_pack("{so so so sI so so s[]}", "node",
                                md_json_string(allocator, md_event_name(event)), "op",
                                md_json_string(allocator, op_of(entry)), "ms",
                                milliseconds(entry->seconds, event->device->is_simulator),
                                "launches", (json_int_t)entry->launch_count, "device",
                                md_json_string(allocator, event->device->name), "kernel",
                                md_json_string(allocator, md_str_of(event->kernel)), "nodes");
        MD_TRY(md_json_append(json_object_get(root, "profile"), row));
        MD_TRY(cli_append_ids(allocator, json_object_get(row, "nodes"), &event->group));
    }
    return MD_OK;
}

static md_status print_json(md_arena *arena, const md_node *exit, const md_run_result *result) {
    bool is_simulated = md_run_is_simulated(result->session);
    json_t *root =
        json_pack("{so sI so so s[] s[]}", "device",
                  md_json_string(arena->allocator, md_session_device(result->session)->name),
                  "runs", (json_int_t)result->run_count, "median_ms",
                  milliseconds(result->median_seconds, is_simulated), "fastest_ms",
                  milliseconds(result->fastest_seconds, is_simulated), "outputs", "profile");
    MD_TRY(md_json_keep(arena, root, &root));
    for (size_t i = 0; i < exit->input_count; i++) {
        md_str type;
        MD_TRY(describe(arena, result->outputs[i], &type));
        json_t *entry =
            json_pack("{so so}", "name", md_json_string(arena->allocator, exit->inputs[i]->name),
                      "type", md_json_string(arena->allocator, type));
        MD_TRY(md_json_append(json_object_get(root, "outputs"), entry));
    }
    MD_TRY(add_profile_json(arena, &result->profile, root));
    MD_TRY(cli_add_fallbacks_json(arena, result->session, root));
    return cli_print_json(root);
}

static md_status report(cli_call *call, const md_model *model, const md_run_result *result) {
    const md_device *device = md_session_device(result->session);
    MD_TRY(cli_note_placement(call, result->session));
    if (md_run_is_simulated(result->session))
        cli_note(call, "Ran on %s%s, so no time is given", device->name.data,
                 device->is_simulator ? ", a simulator" : " and a simulator");
    else if (result->run_count == 1)
        cli_note(call, "Planned and ran on %s in %.3f ms", device->name.data,
                 result->median_seconds * 1e3);
    else
        cli_note(call, "Ran %zu times on %s: median %.3f ms, fastest %.3f ms", result->run_count,
                 device->name.data, result->median_seconds * 1e3, result->fastest_seconds * 1e3);
    if (call->wants_json)
        return print_json(call->arena, model->graph->exit, result);
    MD_TRY(print_outputs(call, model->graph->exit, result->outputs));
    bool profiles = ((const run_options *)call->options)->profiles;
    return profiles ? print_profile(call, &result->profile) : MD_OK;
}

static md_status load_and_run(cli_call *call, md_model *model, md_run_result *out_result) {
    const run_options *given = call->options;
    const char *path = call->operands.items[0].data;
    md_devices *devices;
    md_object *inputs;
    MD_TRY(cli_create_devices(call, &devices));
    MD_TRY(md_run_load(call->arena, model, path, &call->conversion, &given->files));
    if (given->output.size)
        MD_TRY(md_results_check_target(model, given->output.data));
    if (given->trace.size && md_source_includes_path(&model->source, given->trace.data))
        return md_error(MD_ERR_USAGE, "'%s' is a file of the model", given->trace.data);
    MD_TRY(md_run_read_inputs(call->arena, model->graph, &given->files, &inputs));
    MD_TRY_IN(md_run_model(call->arena, devices, model, inputs, &call->placing, out_result),
              "running '%s'", path);
    if (given->output.size)
        MD_TRY(md_results_write(call->arena, model, out_result->outputs, given->output.data));
    if (!given->trace.size)
        return MD_OK;
    return md_trace_write(call->arena, md_session_events(out_result->session), given->trace.data);
}

static md_status run(cli_call *call) {
    const run_options *given = call->options;
    call->placing.device = given->device;
    call->placing.repeat = given->repeat;
    call->placing.profiles = given->profiles || given->trace.size;
    md_run_result result = {0};
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    md_status status = load_and_run(call, model, &result);
    cli_note_other_warnings(call, model, status);
    size_t pending = md_journal_count(&model->journal, MD_VERDICT_PENDING);
    if (pending)
        cli_note(call, "It has %zu pending rewrite%s, which nobody has reviewed", pending,
                 cli_plural(pending));
    return status ? status : report(call, model, &result);
}

const cli_command cli_run = {
    .name = "run",
    .usage = "MODEL --inputs DIR -o DIR",
    .summary = "run a model on inputs from files",
    .details = "Without -o, it only shows each output's type and first values.\n",
    .examples = "mdconvert run model.onnx --inputs test_data_set_0 -o results\n"
                "mdconvert run model.yaml --input x=x.npy -o y.npy\n"
                "mdconvert run model.onnx --input x=x.npy --repeat 10 --profile\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_JSON | CLI_PLACES | CLI_LOADS | CLI_REWRITES,
    .options = options,
    .options_size = sizeof(run_options),
    .run = run,
};
