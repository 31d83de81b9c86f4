#include "exporters/dot/dot.h"

#include "base/number.h"
#include "base/output.h"
#include "base/unicode.h"

enum { LONGEST_LABEL_PART = 120, MOST_LISTED_CONSTANTS = 6 };

static const char *const fill_colours[MD_VERDICT_COUNT] = {
    [MD_VERDICT_APPLIED] = "#dbeafe",
    [MD_VERDICT_PENDING] = "#fde68a",
    [MD_VERDICT_ACCEPTED] = "#bbf7d0",
    [MD_VERDICT_REJECTED] = "white",
};

/* Shapes are named by serial number, so no name from the model is ever an identifier. */
typedef struct drawing {
    md_text *text;
    md_text *edges; /* They go last: an edge within a cluster would pull its ends into it. */
    md_text *type;
} drawing;

/* Appends any bytes as a part of a quoted label, where they stay text. A long one is cut. */
static void add_label_text(md_text *text, md_str part) {
    size_t at = 0;
    while (at < part.size && at < LONGEST_LABEL_PART) {
        uint32_t code;
        size_t width = md_utf8_decode(md_str_slice(part, at, part.size), &code);
        if (!width || !md_unicode_is_printable(code)) {
            md_text_format(text, "\\\\x%02x", (uint8_t)part.data[at++]);
            continue;
        }
        if (code == '"' || code == '\\')
            md_text_add_char(text, '\\');
        /* Graphviz reads entities even in a plain label. */
        md_text_add_str(text, code == '&' ? MD_STR("&amp;") : md_str_slice(part, at, at + width));
        at += width;
    }
    if (at < part.size)
        md_text_add(text, "...");
}

static void add_type(drawing *drawing, md_text *text, const char *separator, const md_type *type) {
    if (!type || type->kind == MD_TYPE_UNKNOWN)
        return;
    md_text_clear(drawing->type);
    md_type_print(drawing->type, type);
    md_text_add(text, separator);
    add_label_text(text, md_text_str(drawing->type));
    text->has_failed |= drawing->type->has_failed;
}

static const md_type *known_type(const md_value *value) {
    return value->fact.type->kind == MD_TYPE_UNKNOWN ? value->declared : value->fact.type;
}

/* A constant is listed in the box of each node that reads it: as shapes they bury the graph. */
static bool is_listed(const md_value *value) {
    return value && value->initializer && (!value->is_input || md_value_is_frozen(value));
}

static void add_constant(drawing *drawing, const md_value *value) {
    const md_tensor *tensor = value->initializer;
    md_text_add(drawing->text, "\\n");
    add_label_text(drawing->text, value->name);
    bool is_number = md_dtype_is_float(tensor->dtype) || md_dtype_is_integer(tensor->dtype);
    if (!is_number || tensor->count != 1 || tensor->encoding != MD_ENCODING_RAW) {
        add_type(drawing, drawing->text, ": ", value->fact.type);
    } else if (md_dtype_is_float(tensor->dtype) || tensor->dtype == MD_UINT64) {
        md_text_format(drawing->text, " = %g", md_tensor_float(tensor, 0));
    } else {
        md_text_add(drawing->text, " = ");
        md_text_add_int(drawing->text, md_tensor_int(tensor, 0));
    }
}

static void begin_edge(drawing *drawing, const md_value *value) {
    if (value->producer)
        md_text_format(drawing->edges, "  node_%zu -> ", value->producer->serial);
    else
        md_text_format(drawing->edges, "  input_%zu -> ", value->serial);
}

static void draw_port(drawing *drawing, const md_value *value, const md_port *port) {
    md_text_add(drawing->text, " [shape=ellipse, fillcolor=\"#e5e7eb\", label=\"");
    add_label_text(drawing->text, value->name);
    add_type(drawing, drawing->text, "\\n", port->declared ? port->declared : known_type(value));
    md_text_add(drawing->text, "\"];\n");
}

static void draw_node(drawing *drawing, const md_node *node) {
    md_text *text = drawing->text;
    md_text_format(text, "  node_%zu [label=\"", node->serial);
    add_label_text(text, node->op);
    md_text_add(text, "\\n");
    add_label_text(text, node->id);
    size_t listed_count = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const md_value *input = node->inputs[i];
        if (is_listed(input)) {
            if (listed_count++ < MOST_LISTED_CONSTANTS)
                add_constant(drawing, input);
        } else if (input) {
            begin_edge(drawing, input);
            md_text_format(drawing->edges, "node_%zu [label=\"", node->serial);
            add_type(drawing, drawing->edges, " ", input->producer ? known_type(input) : NULL);
            md_text_add(drawing->edges, "\"];\n");
        }
    }
    if (listed_count > MOST_LISTED_CONSTANTS)
        md_text_format(text, "\\nand %zu more", listed_count - MOST_LISTED_CONSTANTS);
    md_text_add_char(text, '"');
    if (node->rewrite)
        md_text_format(text, ", fillcolor=\"%s\"", fill_colours[node->rewrite->verdict]);
    md_text_add(text, "];\n");
}

static void draw_outputs(drawing *drawing, const md_graph *graph) {
    for (size_t i = 0; i < graph->exit->input_count; i++) {
        const md_value *value = graph->exit->inputs[i];
        if (!value)
            continue;
        char shape[64];
        md_format(shape, sizeof shape, "output_%zu_%zu", graph->exit->serial, i);
        md_text_format(drawing->text, "  %s", shape);
        draw_port(drawing, value, &graph->output_ports[i]);
        if (!is_listed(value)) {
            begin_edge(drawing, value);
            md_text_format(drawing->edges, "%s;\n", shape);
        }
        if (graph->owner)
            md_text_format(drawing->edges, "  %s -> node_%zu [style=dashed];\n", shape,
                           graph->owner->serial);
    }
}

static void draw_graph(drawing *drawing, const md_graph *graph);

static void draw_cluster(drawing *drawing, md_str title, const md_graph *graph) {
    md_text_format(drawing->text, "  subgraph cluster_%zu {\n  label=\"", graph->exit->serial);
    add_label_text(drawing->text, title);
    md_text_add(drawing->text, "\";\n");
    draw_graph(drawing, graph);
    md_text_add(drawing->text, "  }\n");
}

static void draw_graph(drawing *drawing, const md_graph *graph) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const md_value *value = graph->inputs.items[i];
        if (is_listed(value))
            continue;
        md_text_format(drawing->text, "  input_%zu", value->serial);
        draw_port(drawing, value, &graph->input_ports.items[i]);
    }
    for (const md_node *node = graph->first; node; node = node->next) {
        draw_node(drawing, node);
        for (size_t i = 0; i < node->attrs.count; i++) {
            const md_attr *attr = &node->attrs.items[i];
            for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
                draw_cluster(drawing, attr->name, attr->graphs[j]);
        }
    }
    draw_outputs(drawing, graph);
}

static md_status draw_model(md_arena *scratch, const md_model *model, const char *path) {
    drawing drawing;
    MD_TRY(md_text_create(scratch, &drawing.text));
    MD_TRY(md_text_create(scratch, &drawing.edges));
    MD_TRY(md_text_create(scratch, &drawing.type));
    md_text_add(drawing.text, "digraph \"");
    add_label_text(drawing.text, model->graph->name);
    md_text_add(drawing.text,
                "\" {\n"
                "  graph [fontname=Helvetica, fontsize=11, color=gray];\n"
                "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", "
                "fillcolor=white];\n"
                "  edge [fontname=Helvetica, fontsize=9];\n");
    draw_graph(&drawing, model->graph);
    for (size_t i = 0; i < model->functions.count; i++)
        draw_cluster(&drawing, model->functions.items[i]->op, model->functions.items[i]->body);
    md_text_add(drawing.edges, "}\n");
    MD_TRY(md_text_status(drawing.text));
    MD_TRY(md_text_status(drawing.edges));
    md_output *output;
    MD_TRY(md_output_create(scratch, path, &output));
    md_output_write(output, md_text_str(drawing.text));
    md_output_write(output, md_text_str(drawing.edges));
    return md_output_commit(output);
}

md_status md_export_dot(const md_model *model, const char *path) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = draw_model(&scratch, model, path);
    md_arena_deinit(&scratch);
    return status;
}
