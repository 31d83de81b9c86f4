#include "ir/walk.h"

#include "base/map.h"
#include "ir/model.h"

static md_status collect_outer_reads(const md_node *node, const md_graph *outermost,
                                     md_arena *arena, md_values *reads) {
    for (size_t i = 0; i < node->input_count; i++) {
        md_value *input = node->inputs[i];
        if (input && !(outermost && md_graph_encloses(outermost, input->graph)))
            MD_PUSH(arena, reads, input);
    }
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++) {
            const md_graph *subgraph = attr->graphs[j];
            const md_graph *bound = outermost ? outermost : subgraph;
            for (const md_node *inner = subgraph->first; inner; inner = inner->next)
                MD_TRY(collect_outer_reads(inner, bound, arena, reads));
            MD_TRY(collect_outer_reads(subgraph->exit, bound, arena, reads));
        }
    }
    return MD_OK;
}

md_status md_node_collect_reads(const md_node *node, md_arena *arena, md_values *reads) {
    return collect_outer_reads(node, NULL, arena, reads);
}

md_status md_node_collect_subgraphs(const md_node *node, md_arena *arena, md_graphs *graphs) {
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH); j++)
            MD_PUSH(arena, graphs, node->attrs.items[i].graphs[j]);
    return MD_OK;
}

md_status md_graph_collect_nested(md_graph *graph, md_arena *arena, md_graphs *graphs) {
    size_t first = graphs->count;
    MD_PUSH(arena, graphs, graph);
    for (size_t i = first; i < graphs->count; i++)
        for (const md_node *node = graphs->items[i]->first; node; node = node->next)
            MD_TRY(md_node_collect_subgraphs(node, arena, graphs));
    return MD_OK;
}

size_t md_graph_total_nodes(const md_graph *graph) {
    size_t count = graph->node_count;
    for (const md_node *node = graph->first; node; node = node->next)
        for (size_t i = 0; i < node->attrs.count; i++)
            for (size_t j = 0; j < md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH); j++)
                count += md_graph_total_nodes(node->attrs.items[i].graphs[j]);
    return count;
}

typedef enum progress { UNSEEN, OPEN, PLACED } progress;

typedef struct visit {
    md_node *node;
    size_t first_read, next_read; /* In orderer.reads, where this node's stand last. */
} visit;

typedef struct orderer {
    const md_graph *graph;
    md_arena *scratch;
    /* Progress by serial: in an array where the graph is a fair part of the model, and in a map
     * otherwise, so that many small subgraphs do not each pay for the whole model. */
    uint8_t *dense;
    md_word_map sparse;
    MD_VEC(visit) stack;
    md_values reads;
} orderer;

static const uint8_t progress_marks[] = {UNSEEN, OPEN, PLACED};

static progress progress_of(const orderer *orderer, const md_node *node) {
    const uint8_t *mark = orderer->dense ? &orderer->dense[node->serial]
                                         : md_word_map_get(&orderer->sparse, node->serial);
    return mark ? *mark : UNSEEN;
}

static md_status set_progress(orderer *orderer, const md_node *node, progress reached) {
    if (!orderer->dense)
        return md_word_map_put(&orderer->sparse, orderer->scratch, node->serial,
                               &progress_marks[reached]);
    orderer->dense[node->serial] = (uint8_t)reached;
    return MD_OK;
}

static md_status open_node(orderer *orderer, md_node *node) {
    MD_TRY(set_progress(orderer, node, OPEN));
    MD_PUSH(orderer->scratch, &orderer->stack,
            (visit){node, orderer->reads.count, orderer->reads.count});
    return md_node_collect_reads(node, orderer->scratch, &orderer->reads);
}

static md_status place_with_producers(orderer *orderer, md_node *start, md_nodes *order) {
    MD_TRY(open_node(orderer, start));
    while (orderer->stack.count) {
        visit *top = &orderer->stack.items[orderer->stack.count - 1];
        if (top->next_read == orderer->reads.count) {
            MD_TRY(set_progress(orderer, top->node, PLACED));
            order->items[order->count++] = top->node;
            orderer->reads.count = top->first_read;
            orderer->stack.count--;
            continue;
        }
        const md_value *read = orderer->reads.items[top->next_read++];
        md_node *producer = read->producer;
        if (!producer || producer->graph != orderer->graph || !producer->is_attached)
            continue;
        if (progress_of(orderer, producer) == OPEN)
            return md_error(MD_ERR_INVALID,
                            "the graph has a cycle: node '%.*s' depends on its own result '%.*s'",
                            MD_STR_ARG(producer->id), MD_STR_ARG(read->name));
        if (progress_of(orderer, producer) == UNSEEN)
            MD_TRY(open_node(orderer, producer));
    }
    return MD_OK;
}

static md_status order_nodes(const md_graph *graph, md_arena *scratch, md_nodes *order) {
    orderer orderer = {.graph = graph, .scratch = scratch};
    if (graph->model->node_count / 64 <= graph->node_count)
        MD_NEW(scratch, orderer.dense, graph->model->node_count);
    for (md_node *node = graph->first; node; node = node->next)
        if (progress_of(&orderer, node) == UNSEEN)
            MD_TRY(place_with_producers(&orderer, node, order));
    return MD_OK;
}

md_status md_graph_order(const md_graph *graph, md_arena *arena, md_nodes *out_nodes) {
    *out_nodes = (md_nodes){.capacity = graph->node_count};
    MD_NEW(arena, out_nodes->items, graph->node_count);
    md_arena scratch;
    md_arena_init(&scratch, arena->allocator);
    md_status status = order_nodes(graph, &scratch, out_nodes);
    md_arena_deinit(&scratch);
    return status;
}

static md_status sort_nested(md_graph *graph, md_arena *scratch) {
    md_graphs graphs = {0};
    MD_TRY(md_graph_collect_nested(graph, scratch, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        md_nodes order;
        MD_TRY(md_graph_order(graphs.items[i], scratch, &order));
        for (size_t j = 0; j < order.count; j++)
            md_node_move(order.items[j], NULL);
    }
    return MD_OK;
}

md_status md_graph_sort(md_graph *graph) {
    md_arena scratch;
    md_arena_init(&scratch, graph->model->arena.allocator);
    md_status status = sort_nested(graph, &scratch);
    md_arena_deinit(&scratch);
    return status;
}
