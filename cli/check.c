#include "ir/check.h"

#include "cli/print.h"
#include "pipeline/convert.h"

static md_status add_place(const md_allocator *allocator, const md_node *node, json_t *entry) {
    MD_TRY(md_json_set(allocator, entry, MD_STR("node"), md_json_string(allocator, node->id)));
    MD_TRY(md_json_set(allocator, entry, MD_STR("op"), md_json_string(allocator, node->op)));
    return node->line ? md_json_set(allocator, entry, MD_STR("line"), json_integer(node->line))
                      : MD_OK;
}

static md_status print_json(md_arena *arena, const md_check_report *report) {
    json_t *root;
    MD_TRY(md_json_keep(arena,
                        json_pack("{sI sI s[]}", "nodes", (json_int_t)report->node_count,
                                  "unchecked", (json_int_t)report->unchecked_count, "faults"),
                        &root));
    for (size_t i = 0; i < report->faults.count; i++) {
        const md_fault *fault = &report->faults.items[i];
        json_t *entry = json_pack("{sn sn sn so}", "node", "op", "line", "message",
                                  md_json_string(arena->allocator, fault->message));
        MD_TRY(md_json_append(json_object_get(root, "faults"), entry));
        if (fault->node)
            MD_TRY(add_place(arena->allocator, fault->node, entry));
    }
    return cli_print_json(root);
}

static md_status print_text(cli_call *call, const md_check_report *report) {
    md_str path = call->operands.items[0];
    for (size_t i = 0; i < report->faults.count; i++) {
        const md_fault *fault = &report->faults.items[i];
        if (!fault->node) {
            cli_print(call, "%s: %s", path.data, fault->message.data);
            continue;
        }
        md_str place = path;
        if (fault->node->line)
            MD_TRY(md_str_format(call->arena, &place, "%s: line %u", path.data, fault->node->line));
        cli_print(call, "%s: node '%.*s' (%.*s): %s", place.data, MD_STR_ARG(fault->node->id),
                  MD_STR_ARG(fault->node->op), fault->message.data);
    }
    size_t checked = report->node_count - report->unchecked_count;
    cli_print(call, "%zu fault%s in %zu node%s", report->faults.count,
              cli_plural(report->faults.count), checked, cli_plural(checked));
    if (report->unchecked_count)
        cli_note(call,
                 "Not checked: %zu node%s in the source format's own operators. Convert the model, "
                 "and check the result.",
                 report->unchecked_count, cli_plural(report->unchecked_count));
    return MD_OK;
}

static md_status run(cli_call *call) {
    md_model *model;
    md_check_report report;
    MD_TRY(md_model_create_in(call->arena, &model));
    model->keeps_slips = true;
    MD_TRY(md_convert_load(model, call->operands.items[0].data, &call->conversion));
    MD_TRY(md_model_check(model, call->arena, &report));
    cli_note_warnings(call, model);
    call->answer_is_no = report.faults.count > 0;
    return call->wants_json ? print_json(call->arena, &report) : print_text(call, &report);
}

const cli_command cli_check = {
    .name = "check",
    .usage = "MODEL",
    .summary = "hold every node to its operator's definition, and list the faults",
    .details = "The exit status is 3 if there is a fault.\n",
    .examples = "mdconvert check model.yaml\n"
                "mdconvert check model.onnx --ops my_ops --json\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_JSON | CLI_LOADS,
    .run = run,
};
