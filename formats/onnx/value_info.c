#include "formats/onnx/value_info.h"

md_status md_onnx_declared_values(const md_graph *graph, md_arena *arena, md_values *out_values) {
    *out_values = (md_values){0};
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i]->declared)
            MD_PUSH(arena, out_values, graph->inputs.items[i]);
    for (md_value *value = graph->first_constant; value; value = value->next_constant)
        if (value->declared && !value->is_input)
            MD_PUSH(arena, out_values, value);
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->output_count; i++)
            if (node->outputs[i] && node->outputs[i]->declared)
                MD_PUSH(arena, out_values, node->outputs[i]);
    return MD_OK;
}
