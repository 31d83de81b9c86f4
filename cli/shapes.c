#include "pipeline/shapes.h"

#include "cli/print.h"
#include "pipeline/convert.h"

enum { MOST_PRINTED_ELEMENTS = 8 };

/* How many of its elements inference knows as formulas: all, or none. */
static size_t followed_count(const md_value *value) {
    int64_t count;
    return value->fact.elements && md_type_count(value->fact.type, &count) ? (size_t)count : 0;
}

static void add_values(md_text *line, md_value *const *values, size_t count, bool shows_elements) {
    for (size_t i = 0; i < count; i++) {
        md_text_add(line, i ? ", " : "");
        if (!values[i]) {
            md_text_add(line, "none");
            continue;
        }
        md_type_print(line, values[i]->fact.type);
        size_t element_count = shows_elements ? followed_count(values[i]) : 0;
        for (size_t j = 0; j < element_count && element_count <= MOST_PRINTED_ELEMENTS; j++) {
            md_text_add(line, j ? ", " : " = (");
            md_dim_print(line, values[i]->fact.elements[j]);
            md_text_add(line, j + 1 == element_count ? ")" : "");
        }
    }
}

static void print_losses(cli_call *call, const md_shape_trace *trace) {
    cli_print(call, "The shapes of %zu of %zu values follow from the inputs.", trace->known_count,
              trace->value_count);
    for (size_t i = 0; i < trace->vague_inputs.count; i++)
        cli_print(call, "The input '%.*s' does not declare its whole shape; --shape can set it.",
                  MD_STR_ARG(trace->vague_inputs.items[i]));
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const md_traced_node *traced = &trace->nodes.items[i];
        if (traced->loss.size)
            cli_print(call, "Lost at node '%.*s' (%.*s): %.*s.", MD_STR_ARG(traced->node->id),
                      MD_STR_ARG(traced->node->op), MD_STR_ARG(traced->loss));
    }
    for (size_t i = 0; i < trace->contradictions.count; i++)
        cli_print(call, "Not trusted: %.*s.", MD_STR_ARG(trace->contradictions.items[i]));
}

static md_status print_text(cli_call *call, const md_shape_trace *trace) {
    md_text *line;
    MD_TRY(md_text_create(call->arena, &line));
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const md_node *node = trace->nodes.items[i].node;
        md_text_clear(line);
        md_text_format(line, "%*s%.*s: %.*s(", 2 * trace->nodes.items[i].depth, "",
                       MD_STR_ARG(node->id), MD_STR_ARG(node->op));
        add_values(line, node->inputs, node->input_count, false);
        md_text_add(line, ") -> ");
        add_values(line, node->outputs, node->output_count, true);
        MD_TRY(md_text_status(line));
        cli_print(call, "%s", line->data);
    }
    cli_print_blank();
    print_losses(call, trace);
    return MD_OK;
}

static md_status add_json_values(md_arena *arena, md_value *const *values, size_t count,
                                 json_t *array) {
    for (size_t i = 0; i < count; i++) {
        if (!values[i]) {
            MD_TRY(md_json_append(array, json_null()));
            continue;
        }
        MD_TRY(md_json_append_typed(arena, array, values[i]->name, values[i]->fact.type));
        if (followed_count(values[i]) == 0)
            continue;
        json_t *entry = json_array_get(array, i);
        MD_TRY(md_json_set(arena->allocator, entry, MD_STR("elements"), json_array()));
        MD_TRY(md_json_append_sizes(arena, json_object_get(entry, "elements"),
                                    values[i]->fact.elements, followed_count(values[i])));
    }
    return MD_OK;
}

static md_status add_json_node(md_arena *arena, const md_traced_node *traced, json_t *root) {
    const md_allocator *allocator = arena->allocator;
    const md_node *node = traced->node;
    json_t *entry =
        json_pack("{so so si s[] s[]}", "id", md_json_string(allocator, node->id), "op",
                  md_json_string(allocator, node->op), "depth", traced->depth, "inputs", "outputs");
    MD_TRY(md_json_append(json_object_get(root, "nodes"), entry));
    MD_TRY(
        add_json_values(arena, node->inputs, node->input_count, json_object_get(entry, "inputs")));
    MD_TRY(add_json_values(arena, node->outputs, node->output_count,
                           json_object_get(entry, "outputs")));
    if (traced->loss.size == 0)
        return MD_OK;
    return md_json_append(json_object_get(root, "lost"),
                          json_pack("{so so}", "node", md_json_string(allocator, node->id),
                                    "reason", md_json_string(allocator, traced->loss)));
}

static md_status add_json_texts(md_arena *arena, const md_strs *texts, json_t *array) {
    for (size_t i = 0; i < texts->count; i++)
        MD_TRY(md_json_append(array, md_json_string(arena->allocator, texts->items[i])));
    return MD_OK;
}

static md_status print_json(md_arena *arena, const md_shape_trace *trace) {
    json_t *root = json_pack("{sI sI s[] s[] s[] s[]}", "values", (json_int_t)trace->value_count,
                             "known", (json_int_t)trace->known_count, "lost", "vague_inputs",
                             "contradictions", "nodes");
    MD_TRY(md_json_keep(arena, root, &root));
    MD_TRY(add_json_texts(arena, &trace->vague_inputs, json_object_get(root, "vague_inputs")));
    MD_TRY(add_json_texts(arena, &trace->contradictions, json_object_get(root, "contradictions")));
    for (size_t i = 0; i < trace->nodes.count; i++)
        MD_TRY(add_json_node(arena, &trace->nodes.items[i], root));
    return cli_print_json(root);
}

static md_status run(cli_call *call) {
    md_model *model;
    md_shape_trace trace;
    MD_TRY(md_model_create_in(call->arena, &model));
    MD_TRY(md_convert_load(model, call->operands.items[0].data, &call->conversion));
    cli_note_warnings(call, model);
    MD_TRY(md_trace_shapes(model, call->arena, &trace));
    return call->wants_json ? print_json(call->arena, &trace) : print_text(call, &trace);
}

const cli_command cli_shapes = {
    .name = "shapes",
    .usage = "MODEL",
    .summary = "trace each node's shapes, and name the nodes where they are lost",
    .examples = "mdconvert shapes model.onnx\n"
                "mdconvert shapes model.onnx --shape image=N,3,224,224\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_JSON | CLI_LOADS,
    .run = run,
};
