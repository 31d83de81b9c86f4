#include "pipeline/run.h"

#include "cli/print.h"
#include "ir/infer.h"
#include "pipeline/convert.h"
#include "pipeline/feed.h"

enum { MOST_VALUES_SHOWN = 6 };

typedef struct run_options {
    md_str folder;
    md_strs files;
    md_str output;
    int64_t threads;
    md_run_options run;
} run_options;

static const md_option options[] = {
    {"inputs", MD_OPTION_TEXT, offsetof(run_options, folder), "DIR",
     "read each input_N.pb, by its tensor's name or else by position"},
    {"input", MD_OPTION_TEXTS, offsetof(run_options, files), "NAME=FILE",
     "read one input from a .npy or .pb file"},
    {"output", MD_OPTION_TEXT, offsetof(run_options, output), "OUT",
     "a folder for output_N.pb, or a .npy file for the only output", .letter = 'o'},
    {"device", MD_OPTION_TEXT, offsetof(run_options, run.device), "D",
     "where to run: reference, which cpu also means"},
    {"threads", MD_OPTION_INT, offsetof(run_options, threads), "N",
     "use at most this many threads; reference uses one", .least = 1},
    {"repeat", MD_OPTION_INT, offsetof(run_options, run.repeat), "N",
     "run this many times, and report the median time", .least = 1, .most = 1000000},
    {"profile", MD_OPTION_FLAG, offsetof(run_options, run.profiles), NULL,
     "show the time of each node, slowest first"},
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

static md_status print_profile(cli_call *call, const md_run_result *result) {
    double total = 0;
    for (size_t i = 0; i < result->profile.count; i++)
        total += result->profile.items[i].seconds;
    cli_table table = {.column_count = 4, .right_aligned = 3};
    for (size_t i = 0; i < result->profile.count; i++) {
        const md_node_time *time = &result->profile.items[i];
        MD_TRY(cli_table_add(call, &table, "%.3f ms", time->seconds * 1e3));
        MD_TRY(cli_table_add(call, &table, "%.1f%%", total > 0 ? 100 * time->seconds / total : 0));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(time->node->op)));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(time->node->id)));
    }
    cli_print_blank();
    return cli_table_print(call, &table);
}

static md_status print_json(md_arena *arena, const md_node *exit, const md_run_result *result) {
    json_t *root =
        json_pack("{ss sI sf sf s[] s[]}", "device", result->device, "runs",
                  (json_int_t)result->run_count, "median_ms", result->median_seconds * 1e3,
                  "fastest_ms", result->fastest_seconds * 1e3, "outputs", "profile");
    MD_TRY(md_json_keep(arena, root, &root));
    for (size_t i = 0; i < exit->input_count; i++) {
        md_str type;
        MD_TRY(describe(arena, result->outputs[i], &type));
        json_t *entry =
            json_pack("{so so}", "name", md_json_string(arena->allocator, exit->inputs[i]->name),
                      "type", md_json_string(arena->allocator, type));
        MD_TRY(md_json_append(json_object_get(root, "outputs"), entry));
    }
    for (size_t i = 0; i < result->profile.count; i++) {
        const md_node_time *time = &result->profile.items[i];
        json_t *entry =
            json_pack("{so so sf}", "node", md_json_string(arena->allocator, time->node->id), "op",
                      md_json_string(arena->allocator, time->node->op), "ms", time->seconds * 1e3);
        MD_TRY(md_json_append(json_object_get(root, "profile"), entry));
    }
    return cli_print_json(root);
}

static md_status report(cli_call *call, const md_model *model, const md_run_result *result) {
    if (result->run_count == 1)
        cli_note(call, "Ran on %s in %.3f ms", result->device, result->median_seconds * 1e3);
    else
        cli_note(call, "Ran %zu times on %s: median %.3f ms, fastest %.3f ms", result->run_count,
                 result->device, result->median_seconds * 1e3, result->fastest_seconds * 1e3);
    if (call->wants_json)
        return print_json(call->arena, model->graph->exit, result);
    MD_TRY(print_outputs(call, model->graph->exit, result->outputs));
    return result->profile.count ? print_profile(call, result) : MD_OK;
}

static md_status load_and_run(cli_call *call, md_model *model, md_run_result *out_result) {
    const run_options *given = call->options;
    const char *path = call->operands.items[0].data;
    MD_TRY(md_convert_load(model, path, &call->conversion));
    MD_TRY_IN(md_run_check_model(model), "running '%s'", path);
    MD_TRY(md_convert_rewrite(model, &call->conversion));
    /* A loop that makes no trip takes the shapes of its results from inference. */
    if (!model->is_rewritten)
        MD_TRY(md_infer_model(model));
    if (given->output.size)
        MD_TRY(md_run_check_target(model, given->output.data));
    md_object *inputs;
    MD_NEW(call->arena, inputs, model->graph->inputs.count);
    if (given->folder.size)
        MD_TRY(md_feed_folder(call->arena, model->graph, given->folder.data, inputs));
    for (size_t i = 0; i < given->files.count; i++)
        MD_TRY(md_feed_argument(call->arena, model->graph, given->files.items[i], inputs));
    MD_TRY_IN(md_run_model(call->arena, model, inputs, &given->run, out_result), "running '%s'",
              path);
    if (given->output.size)
        MD_TRY(md_run_write(call->arena, model, out_result->outputs, given->output.data));
    return MD_OK;
}

static md_status run(cli_call *call) {
    md_run_result result = {0};
    MD_TRY(md_run_choose_device(((const run_options *)call->options)->run.device, &result.device));
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    md_status status = load_and_run(call, model, &result);
    cli_note_warnings(call, model);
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
    .shared_options = CLI_JSON | CLI_LOADS | CLI_REWRITES,
    .options = options,
    .options_size = sizeof(run_options),
    .run = run,
};
