#include "pipeline/inspect.h"

#include <stdlib.h>

static uint64_t bytes_of(const md_tensor *tensor) {
    if (tensor->dtype != MD_STRING)
        return (tensor->count * md_dtype_bits(tensor->dtype) + 7) / 8;
    uint64_t bytes = 0;
    for (size_t i = 0; i < tensor->count; i++)
        bytes += ((const md_str *)tensor->data)[i].size;
    return bytes;
}

static void count_tensor(md_inventory *inventory, const md_tensor *tensor) {
    bool is_sparse = tensor->encoding == MD_ENCODING_SPARSE;
    const md_tensor *values = is_sparse ? tensor->values : tensor;
    uint64_t bytes = bytes_of(values) + (is_sparse ? bytes_of(tensor->indices) : 0);
    md_weight_count *totals[] = {&inventory->weights, &inventory->weights_by_dtype[tensor->dtype]};
    for (size_t i = 0; i < MD_COUNT_OF(totals); i++) {
        totals[i]->tensors++;
        totals[i]->elements += values->count;
        totals[i]->bytes += bytes;
    }
}

static md_status count_node(md_inventory *inventory, md_arena *arena, md_map *by_op,
                            const md_node *node) {
    md_operator_count *entry = md_map_get(by_op, node->op);
    if (!entry) {
        MD_NEW(arena, entry, 1);
        entry->op = node->op;
        MD_TRY(md_map_put(by_op, arena, node->op, entry));
        MD_PUSH(arena, &inventory->operators, entry);
    }
    entry->count++;
    inventory->node_count++;
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_TENSOR); j++)
            count_tensor(inventory, node->attrs.items[i].tensors[j]);
    return MD_OK;
}

static int compare_operators(const void *first, const void *second) {
    const md_operator_count *a = *(md_operator_count *const *)first;
    const md_operator_count *b = *(md_operator_count *const *)second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return md_str_compare(a->op, b->op);
}

md_status md_inspect(const md_model *model, md_arena *arena, md_inventory *out_inventory) {
    *out_inventory = (md_inventory){0};
    md_graphs graphs;
    md_map by_op = {0};
    MD_TRY(md_model_graphs(model, arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        const md_graph *graph = graphs.items[i];
        out_inventory->subgraph_count += graph->owner != NULL;
        for (const md_value *value = graph->first_constant; value; value = value->next_constant)
            count_tensor(out_inventory, value->initializer);
        for (const md_node *node = graph->first; node; node = node->next)
            MD_TRY(count_node(out_inventory, arena, &by_op, node));
    }
    if (out_inventory->operators.count)
        qsort(out_inventory->operators.items, out_inventory->operators.count,
              sizeof *out_inventory->operators.items, compare_operators);
    return MD_OK;
}
