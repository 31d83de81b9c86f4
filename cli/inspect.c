#include "pipeline/inspect.h"

#include "base/number.h"
#include "cli/print.h"
#include "pipeline/convert.h"

#include <inttypes.h>

typedef struct port {
    md_str name;
    const md_type *type;
    bool has_default;
} port;

typedef MD_VEC(port) ports;

typedef struct report {
    const md_model *model;
    md_inventory inventory;
    ports inputs, outputs;
} report;

static md_status add_port(md_arena *arena, const md_value *value, const md_port *declaration,
                          bool has_default, ports *list) {
    const md_type *type = declaration->declared ? declaration->declared : value->fact.type;
    MD_PUSH(arena, list, (port){value->name, type, has_default});
    return MD_OK;
}

static md_status collect_ports(md_arena *arena, const md_graph *graph, report *found) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *input = graph->inputs.items[i];
        if (!md_value_is_frozen(input))
            MD_TRY(add_port(arena, input, &graph->input_ports.items[i], input->initializer != NULL,
                            &found->inputs));
    }
    for (size_t i = 0; i < graph->exit->input_count; i++)
        MD_TRY(add_port(arena, graph->exit->inputs[i], &graph->output_ports[i], false,
                        &found->outputs));
    return MD_OK;
}

static md_str domain_name(const md_opset *opset) {
    return opset->domain.size ? opset->domain : MD_STR("ai.onnx");
}

static md_digits human_size(uint64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < MD_COUNT_OF(units); unit++)
        amount /= 1000;
    md_digits size;
    md_format(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
    return size;
}

static md_status print_heading(cli_call *call, const md_model *model) {
    md_text *line;
    MD_TRY(md_text_create(call->arena, &line));
    md_text_format(line, "%s:", call->operands.items[0].data);
    md_text_format(line, " %.*s model", MD_STR_ARG(model->source.format));
    if (model->ir_version)
        md_text_format(line, ", IR version %d", model->ir_version);
    for (size_t i = 0; i < model->opsets.count; i++)
        md_text_format(line, ", %.*s %d", MD_STR_ARG(domain_name(&model->opsets.items[i])),
                       model->opsets.items[i].version);
    md_str producer = md_attr_string(md_attrs_find(&model->meta, "producer_name"));
    md_str version = md_attr_string(md_attrs_find(&model->meta, "producer_version"));
    if (producer.size)
        md_text_format(line, ", from %.*s%s%.*s", MD_STR_ARG(producer), version.size ? " " : "",
                       MD_STR_ARG(version));
    MD_TRY(md_text_status(line));
    cli_print(call, "%s", line->data);
    return MD_OK;
}

static md_status print_ports(cli_call *call, const char *title, const ports *list) {
    cli_table table = {.column_count = 3, .indent = "  "};
    for (size_t i = 0; i < list->count; i++) {
        md_str type;
        MD_TRY(md_type_describe(call->arena, list->items[i].type, &type));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(list->items[i].name)));
        MD_TRY(cli_table_add(call, &table, "%s", type.data));
        MD_TRY(
            cli_table_add(call, &table, "%s", list->items[i].has_default ? "has a default" : ""));
    }
    cli_print_blank();
    cli_print(call, "%s", title);
    return cli_table_print(call, &table);
}

static md_status print_operators(cli_call *call, const report *found) {
    const md_inventory *inventory = &found->inventory;
    cli_table table = {.column_count = 2, .right_aligned = 1, .indent = "  "};
    for (size_t i = 0; i < inventory->operators.count; i++) {
        MD_TRY(cli_table_add(call, &table, "%zu", inventory->operators.items[i]->count));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(inventory->operators.items[i]->op)));
    }
    size_t functions = found->model->functions.count;
    cli_print_blank();
    if (inventory->subgraph_count || functions)
        cli_print(call, "Nodes: %zu, with those of %zu subgraph%s and %zu function%s",
                  inventory->node_count, inventory->subgraph_count,
                  cli_plural(inventory->subgraph_count), functions, cli_plural(functions));
    else
        cli_print(call, "Nodes: %zu", inventory->node_count);
    return cli_table_print(call, &table);
}

static md_status print_weights(cli_call *call, const md_inventory *inventory) {
    cli_table table = {.column_count = 3, .right_aligned = 6, .indent = "  "};
    for (md_dtype dtype = 0; dtype < MD_DTYPE_COUNT; dtype++) {
        const md_weight_count *weights = &inventory->weights_by_dtype[dtype];
        if (!weights->tensors)
            continue;
        MD_TRY(cli_table_add(call, &table, "%s", md_dtype_name(dtype)));
        MD_TRY(cli_table_add(call, &table, "%" PRIu64 " values", weights->elements));
        MD_TRY(cli_table_add(call, &table, "%s", human_size(weights->bytes).text));
    }
    cli_print_blank();
    cli_print(call, "Weights: %s in %zu tensor%s", human_size(inventory->weights.bytes).text,
              inventory->weights.tensors, cli_plural(inventory->weights.tensors));
    return cli_table_print(call, &table);
}

static md_status print_text(cli_call *call, const report *found) {
    MD_TRY(print_heading(call, found->model));
    MD_TRY(print_ports(call, "Inputs", &found->inputs));
    MD_TRY(print_ports(call, "Outputs", &found->outputs));
    MD_TRY(print_operators(call, found));
    MD_TRY(print_weights(call, &found->inventory));
    const md_journal *journal = &found->model->journal;
    if (journal->count) {
        cli_print_blank();
        cli_print(call, "Rewrites: %zu, of which %zu pending and %zu rejected", journal->count,
                  md_journal_count(journal, MD_VERDICT_PENDING),
                  md_journal_count(journal, MD_VERDICT_REJECTED));
    }
    return MD_OK;
}

static md_status add_ports(md_arena *arena, const ports *list, json_t *array) {
    for (size_t i = 0; i < list->count; i++)
        MD_TRY(md_json_append_typed(arena, array, list->items[i].name, list->items[i].type));
    return MD_OK;
}

static md_status print_json(md_arena *arena, const report *found) {
    const md_model *model = found->model;
    const md_inventory *inventory = &found->inventory;
    json_t *root = json_pack(
        "{so si s{} s[] s[] sI s{} s{sI sI sI} sI sI}", "format",
        md_json_string(arena->allocator, model->source.format), "ir_version", model->ir_version,
        "opsets", "inputs", "outputs", "nodes", (json_int_t)inventory->node_count, "operators",
        "weights", "tensors", (json_int_t)inventory->weights.tensors, "values",
        (json_int_t)inventory->weights.elements, "bytes", (json_int_t)inventory->weights.bytes,
        "rewrites", (json_int_t)model->journal.count, "pending",
        (json_int_t)md_journal_count(&model->journal, MD_VERDICT_PENDING));
    MD_TRY(md_json_keep(arena, root, &root));
    for (size_t i = 0; i < model->opsets.count; i++)
        MD_TRY(md_json_set(arena->allocator, json_object_get(root, "opsets"),
                           domain_name(&model->opsets.items[i]),
                           json_integer(model->opsets.items[i].version)));
    for (size_t i = 0; i < inventory->operators.count; i++)
        MD_TRY(md_json_set(arena->allocator, json_object_get(root, "operators"),
                           inventory->operators.items[i]->op,
                           json_integer((json_int_t)inventory->operators.items[i]->count)));
    MD_TRY(add_ports(arena, &found->inputs, json_object_get(root, "inputs")));
    MD_TRY(add_ports(arena, &found->outputs, json_object_get(root, "outputs")));
    return cli_print_json(root);
}

static md_status run(cli_call *call) {
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    MD_TRY(md_convert_load(model, call->operands.items[0].data, &call->conversion));
    cli_note_warnings(call, model);
    report found = {model};
    MD_TRY(md_inspect(model, call->arena, &found.inventory));
    MD_TRY(collect_ports(call->arena, model->graph, &found));
    return call->wants_json ? print_json(call->arena, &found) : print_text(call, &found);
}

const cli_command cli_inspect = {
    .name = "inspect",
    .usage = "MODEL",
    .summary = "show a model's inputs, outputs, operator counts and sizes",
    .examples = "mdconvert inspect model.onnx\n"
                "mdconvert inspect model.yaml --json\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_JSON | CLI_LOADS,
    .run = run,
};
