#include "pipeline/plan.h"

#include "base/path.h"
#include "cli/placement.h"
#include "pipeline/convert.h"
#include "pipeline/review/replace.h"

typedef struct plan_options {
    md_run_files files;
    md_str output, device;
    bool explains, forces;
} plan_options;

static const md_option options[] = {
    {"device", MD_OPTION_TEXT, offsetof(plan_options, device), "D",
     "where to run; `mdconvert devices` lists them. The default is cpu"},
    {"inputs", MD_OPTION_TEXT, offsetof(plan_options, files.folder), "DIR",
     "plan for the sizes of these inputs, as `run` reads them"},
    {"input", MD_OPTION_TEXTS, offsetof(plan_options, files.arguments), "NAME=FILE",
     "the same for one input"},
    {"explain", MD_OPTION_FLAG, offsetof(plan_options, explains), NULL,
     "say why each fusion was refused"},
    {"output", MD_OPTION_TEXT, offsetof(plan_options, output), "FILE",
     "write the model as YAML, with the plan as its `resource`", .letter = 'o'},
    {"force", MD_OPTION_FLAG, offsetof(plan_options, forces), NULL,
     "replace that file even if it holds hand edits"},
    {0},
};

static void add_work(md_text *text, const md_plan_row *row) {
    cli_add_group(text, &row->nodes);
    if (!row->nodes.count && row->outputs.items[0].name.size)
        md_text_format(text, "(%.*s)", MD_STR_ARG(row->outputs.items[0].name));
    else if (!row->nodes.count)
        md_text_add(text, "(a value within a node)");
    if (row->graph->owner)
        md_text_format(text, ", within %.*s", MD_STR_ARG(row->graph->owner->id));
    md_dtype dtype = row->outputs.count ? row->outputs.items[0].type->dtype : MD_DTYPE_UNKNOWN;
    md_dtype stored = row->device->stored_as ? row->device->stored_as(row->device, dtype) : dtype;
    if (stored != dtype && strcmp(row->kind, "download") != 0)
        md_text_format(text, ", as %s", md_dtype_name(stored));
    if (row->is_in_place)
        md_text_add(text, ", in place");
    if (row->error > 0)
        md_text_format(text, ", error up to %g", row->error);
    for (size_t i = 0; i < row->waits.count; i++)
        md_text_format(text, "%s%zu", i ? " and " : ", after step ", row->waits.items[i] + 1);
    if (row->reason.size && !md_str_is(row->device->name, "reference"))
        md_text_format(text, ": %.*s", MD_STR_ARG(row->reason));
}

static md_status add_row(cli_call *call, cli_table *table, md_text *text, const md_plan_row *row) {
    const md_plan_value *first = row->outputs.count ? &row->outputs.items[0] : NULL;
    MD_TRY(cli_table_add(call, table, "%s", row->device->name.data));
    MD_TRY(row->is_launch ? cli_table_add(call, table, "%d", row->stream)
                          : cli_table_add(call, table, "-"));
    MD_TRY(cli_table_add(call, table, "%s", row->kernel));
    MD_TRY(cli_table_add(call, table, "%s%s%s", row->input_layout ? row->input_layout : "",
                         row->input_layout ? " to " : "",
                         first && first->layout ? first->layout : "-"));
    md_text_clear(text);
    if (first)
        md_type_print(text, first->type);
    if (row->outputs.count > 1)
        md_text_format(text, " and %zu more", row->outputs.count - 1);
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(md_text_str(text))));
    md_text_clear(text);
    add_work(text, row);
    MD_TRY(md_text_status(text));
    return cli_table_add(call, table, "%.*s", MD_STR_ARG(md_text_str(text)));
}

static md_status print_steps(cli_call *call, const md_plan_report *report) {
    static const char *const titles[] = {"step",   "device", "stream", "kernel",
                                         "layout", "result", "nodes"};
    cli_table table = {.column_count = MD_COUNT_OF(titles), .right_aligned = 1 | 4};
    md_text *text;
    MD_TRY(md_text_create(call->arena, &text));
    for (size_t i = 0; i < MD_COUNT_OF(titles); i++)
        MD_TRY(cli_table_add(call, &table, "%s", titles[i]));
    for (size_t i = 0; i < report->rows.count; i++) {
        MD_TRY(cli_table_add(call, &table, "%zu", i + 1));
        MD_TRY(add_row(call, &table, text, &report->rows.items[i]));
    }
    return cli_table_print(call, &table);
}

static void print_totals(cli_call *call, const md_plan_report *report) {
    size_t group_count = 0;
    for (size_t i = 0; i < report->rows.count; i++)
        group_count += report->rows.items[i].is_launch && report->rows.items[i].nodes.count > 1;
    cli_print_blank();
    if (report->sizes.size)
        cli_print(call, "Planned at %.*s; --shape or --inputs plans for other sizes",
                  MD_STR_ARG(report->sizes));
    cli_print(call, "%zu launch%s, with %zu fusion group%s", report->launch_count,
              report->launch_count == 1 ? "" : "es", group_count, cli_plural(group_count));
    if (report->folded.count)
        cli_print(call, "%zu node%s computed while planning, from constants and sizes",
                  report->folded.count, report->folded.count == 1 ? " is" : "s are");
    if (!report->memory.count)
        cli_print(call, "Peak memory: none beside the inputs, outputs and weights");
    for (size_t i = 0; i < report->memory.count; i++) {
        const md_plan_memory_row *row = &report->memory.items[i];
        cli_print(call, "Peak memory on %s: %zu bytes, where the lower bound is %zu%s%.*s",
                  row->device.data, row->size_bytes, row->lower_bound_bytes,
                  row->formula.size ? ", or " : "", MD_STR_ARG(row->formula));
    }
    if (md_run_is_simulated(report->session))
        cli_print(call,
                  "The plan uses a simulator, which gives a device's numbers and not its speed");
}

static void print_unfused(cli_call *call, const md_refusals *unfused) {
    cli_print_blank();
    if (!unfused->count)
        cli_print(call, "No fusion was refused");
    for (size_t i = 0; i < unfused->count; i++) {
        const md_refusal *refusal = &unfused->items[i];
        cli_print(call, "'%.*s' is not fused with its reader '%.*s': %.*s",
                  MD_STR_ARG(refusal->other->id), MD_STR_ARG(refusal->node->id),
                  MD_STR_ARG(refusal->reason));
    }
}

static md_status append_step(md_arena *arena, json_t *steps, const md_plan_row *row) {
    const md_allocator *allocator = arena->allocator;
    const char *layout = row->outputs.count ? row->outputs.items[0].layout : NULL;
    json_t *step = json_pack("{so s[] ss so ss? sb sb si s[] s[]}", "device",
                             md_json_string(allocator, row->device->name), "nodes", "kind",
                             row->kind, "kernel", md_json_string(allocator, md_str_of(row->kernel)),
                             "layout", layout, "launch", row->is_launch, "in_place",
                             row->is_in_place, "stream", row->stream, "waits", "outputs");
    MD_TRY(md_json_append(steps, step));
    MD_TRY(cli_append_ids(allocator, json_object_get(step, "nodes"), &row->nodes));
    for (size_t i = 0; i < row->waits.count; i++)
        MD_TRY(md_json_append(json_object_get(step, "waits"),
                              json_integer((json_int_t)row->waits.items[i])));
    for (size_t i = 0; i < row->outputs.count; i++)
        MD_TRY(md_json_append_typed(arena, json_object_get(step, "outputs"),
                                    row->outputs.items[i].name, row->outputs.items[i].type));
    if (row->error > 0)
        MD_TRY(md_json_set(allocator, step, MD_STR("error"), json_real(row->error)));
    if (row->reason.size)
        MD_TRY(
            md_json_set(allocator, step, MD_STR("reason"), md_json_string(allocator, row->reason)));
    if (!row->graph->owner)
        return MD_OK;
    return md_json_set(allocator, step, MD_STR("within"),
                       md_json_string(allocator, row->graph->owner->id));
}

static md_status print_json(md_arena *arena, const md_plan_report *report) {
    const md_allocator *allocator = arena->allocator;
    json_t *root =
        json_pack("{so so sI s[] s[] s[] s[]}", "device",
                  md_json_string(allocator, md_session_device(report->session)->name), "sizes",
                  md_json_string(allocator, report->sizes), "launches",
                  (json_int_t)report->launch_count, "memory", "steps", "folded", "unfused");
    MD_TRY(md_json_keep(arena, root, &root));
    for (size_t i = 0; i < report->memory.count; i++) {
        const md_plan_memory_row *row = &report->memory.items[i];
        json_t *entry = json_pack("{so sI sI so}", "device", md_json_string(allocator, row->device),
                                  "peak_bytes", (json_int_t)row->size_bytes, "lower_bound_bytes",
                                  (json_int_t)row->lower_bound_bytes, "formula",
                                  md_json_string(allocator, row->formula));
        MD_TRY(md_json_append(json_object_get(root, "memory"), entry));
    }
    for (size_t i = 0; i < report->rows.count; i++)
        MD_TRY(append_step(arena, json_object_get(root, "steps"), &report->rows.items[i]));
    MD_TRY(cli_append_ids(allocator, json_object_get(root, "folded"), &report->folded));
    for (size_t i = 0; i < report->unfused.count; i++) {
        const md_refusal *refusal = &report->unfused.items[i];
        json_t *entry =
            json_pack("{so so so}", "node", md_json_string(allocator, refusal->other->id), "reader",
                      md_json_string(allocator, refusal->node->id), "reason",
                      md_json_string(allocator, refusal->reason));
        MD_TRY(md_json_append(json_object_get(root, "unfused"), entry));
    }
    MD_TRY(cli_add_fallbacks_json(arena, report->session, root));
    return cli_print_json(root);
}

static md_status load_and_plan(cli_call *call, md_model *model, md_plan_report *out_report) {
    const plan_options *given = call->options;
    const char *path = call->operands.items[0].data;
    md_devices *devices;
    md_object *inputs = NULL;
    MD_TRY(cli_create_devices(call, &devices));
    if (given->output.size)
        MD_TRY(md_replace_prepare(call->arena, call->arena, path, given->output.data,
                                  &call->conversion));
    /* A model that is written keeps its defaults replaceable. */
    MD_TRY(md_run_load(call->arena, model, path, &call->conversion,
                       given->output.size ? NULL : &given->files));
    if (given->files.folder.size || given->files.arguments.count)
        MD_TRY(md_run_read_inputs(call->arena, model->graph, &given->files, &inputs));
    MD_TRY_IN(md_plan_model(call->arena, devices, model, inputs, &call->placing, out_report),
              "planning '%s'", path);
    if (!given->output.size)
        return MD_OK;
    MD_TRY(md_replace_note_unedited(model, path, &call->conversion));
    MD_TRY(md_plan_store(model, out_report));
    return md_convert_write(model, given->output.data, &call->conversion);
}

static md_status plan(cli_call *call) {
    const plan_options *given = call->options;
    if (given->output.size && !md_path_has_extension(given->output, ".yaml .yml"))
        return md_error(MD_ERR_USAGE, "the output '%s' must end in .yaml", given->output.data);
    call->placing.device = given->device;
    call->conversion.force = given->forces;
    md_plan_report report = {0};
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    md_status status = load_and_plan(call, model, &report);
    cli_note_other_warnings(call, model, status);
    MD_TRY(status);
    MD_TRY(cli_note_placement(call, report.session));
    if (call->wants_json)
        return print_json(call->arena, &report);
    MD_TRY(print_steps(call, &report));
    print_totals(call, &report);
    if (given->explains)
        print_unfused(call, &report.unfused);
    return MD_OK;
}

const cli_command cli_plan = {
    .name = "plan",
    .usage = "MODEL --device D",
    .summary = "show how a model would run: devices, kernels, layouts, fusion and memory",
    .examples = "mdconvert plan model.onnx\n"
                "mdconvert plan model.yaml --device gpu --shape x=1,3,224,224 --explain\n"
                "mdconvert plan model.onnx --device gpu -o placed.yaml\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_JSON | CLI_PLACES | CLI_LOADS | CLI_REWRITES,
    .options = options,
    .options_size = sizeof(plan_options),
    .run = plan,
};
