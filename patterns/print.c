#include "patterns/print.h"

#include "ir/expr/datum.h"
#include "ir/model.h"
#include "ir/view.h"

enum { LONGEST_TERM = 2000 };

typedef struct printer {
    md_arena *scratch;
    const md_nodes *within;
    md_text text;
} printer;

static md_status print_node(printer *printer, md_node *node);

static md_status print_value(printer *printer, md_value *value) {
    bool is_within = value && value->producer && !printer->within;
    for (size_t i = 0; value && printer->within && i < printer->within->count; i++)
        is_within |= printer->within->items[i] == value->producer;
    if (!is_within || printer->text.size > LONGEST_TERM || printer->text.has_failed) {
        md_datum_print(&printer->text, md_datum_value(value));
        return MD_OK;
    }
    MD_TRY(print_node(printer, value->producer));
    if (value->producer->output_count > 1)
        md_text_format(&printer->text, "[%zu]", value->index);
    return MD_OK;
}

static md_status print_node(printer *printer, md_node *node) {
    md_text *text = &printer->text;
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    size_t prefix = md_str_starts_with(node->op, "onnx.") ? strlen("onnx.") : 0;
    md_text_add_str(text, md_str_slice(node->op, prefix, node->op.size));
    md_text_add(text, "(");
    const char *separator = "";
    size_t input_count = view->input_count;
    while (input_count && !view->inputs[input_count - 1])
        input_count--;
    for (size_t i = 0; i < input_count; i++) {
        md_text_add(text, separator);
        MD_TRY(print_value(printer, view->inputs[i]));
        separator = ", ";
    }
    for (size_t i = 0; i < view->attrs.count; i++) {
        const md_attr *attr = &view->attrs.items[i];
        if (md_attr_equal(attr, md_view_default(view, attr->name)))
            continue;
        md_datum datum;
        MD_TRY(md_datum_of_attr(printer->scratch, attr, &datum));
        md_text_format(text, "%s%.*s=", separator, MD_STR_ARG(attr->name));
        md_datum_print(text, datum);
        separator = ", ";
    }
    md_text_add(text, ")");
    return MD_OK;
}

md_status md_print_term(md_arena *arena, md_node *root, const md_nodes *within, md_str *out_text) {
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    printer printer = {&scratch, within};
    md_text_init(&printer.text, arena->allocator);
    md_status status = print_node(&printer, root);
    if (!status)
        status = md_text_finish(&printer.text, arena, out_text);
    md_text_deinit(&printer.text);
    md_arena_deinit(&scratch);
    return status;
}
