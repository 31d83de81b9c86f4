/* Writes the branches and loops that regions.c has found. */
#include "importers/tensorflow/build.h"

md_tf_site md_tf_site_of(const md_tf_instance *instance, md_tf_region region) {
    md_tf_site site = instance->site;
    if (region.construct) {
        site.graph = instance->blocks[region.construct->serial].graphs[region.side];
        site.depth += region.construct->depth;
    }
    return site;
}

/* A While that TensorFlow has taken apart still carries the outer values that it reads. */
static bool never_changes(const md_tf_node *head) {
    md_tf_edge next = md_tf_edge_origin(head->inputs[1].node->inputs[0]);
    return next.node->role == MD_TF_SWITCH && next.node->inputs[0].node == head &&
           next.node->inputs[1].node->role == MD_TF_LOOP_CONDITION;
}

/* A loop's variable has a value in the condition, which is the Merge's first output, and one in
 * the body. The Merge's other output has no use in a loop, so its slot holds the second. */
static md_status write_loop_head(md_tf_instance *instance, md_tf_node *head) {
    md_tf_construct *loop = instance->regions.of_node[head->serial].construct;
    md_tf_block *block = &instance->blocks[loop->serial];
    md_value **values = instance->slots[head->serial].outputs;
    if (never_changes(head)) {
        values[MD_TF_CONDITION] = values[MD_TF_BODY] = md_tf_value(instance, head->inputs[0]);
        return md_word_map_put(&instance->exits, instance->site.importer->scratch, head->serial,
                               values[0]);
    }
    for (int side = MD_TF_CONDITION; side <= MD_TF_BODY; side++) {
        md_value *value = values[side];
        value->graph = block->graphs[side];
        MD_TRY(md_graph_add_input(value->graph, value, (md_port){0}));
    }
    MD_PUSH(instance->site.importer->scratch, &block->merges, head);
    return MD_OK;
}

static md_status write_merge(md_tf_instance *instance, md_tf_node *merge) {

    const md_tf_construct *branch = instance->regions.ended_by[merge->serial];
    if (!branch)
        return write_loop_head(instance, merge);
    MD_PUSH(instance->site.importer->scratch, &instance->blocks[branch->serial].merges, merge);
    instance->slots[merge->serial].outputs[0]->graph =
        md_tf_site_of(instance, branch->parent).graph;
    return MD_OK;
}

static md_status write_exit(md_tf_instance *instance, md_tf_node *exit) {
    md_value **output = &instance->slots[exit->serial].outputs[0];
    const md_tf_node *head = exit->inputs[0].node->inputs[0].node;
    md_value *earlier = md_word_map_get(&instance->exits, head->serial);
    *output = earlier ? earlier : *output;
    return md_word_map_put(&instance->exits, instance->site.importer->scratch, head->serial,
                           *output);
}

md_status md_tf_write_dataflow(md_tf_instance *instance, md_tf_node *node) {
    if (node->role == MD_TF_MERGE)
        return write_merge(instance, node);
    if (node->role == MD_TF_EXIT)
        return write_exit(instance, node);
    /* The others only hand a value on. */
    md_tf_edge source = node->inputs[0];
    if (node->role == MD_TF_SWITCH && node->inputs[1].node->role == MD_TF_LOOP_CONDITION)
        source.index = MD_TF_BODY;
    for (size_t i = 0; i < node->output_count; i++)
        instance->slots[node->serial].outputs[i] = md_tf_value(instance, source);
    return MD_OK;
}

/* What a block reads and gives. */
typedef struct block_ports {
    md_values inputs, outputs;
    md_values *results; /* For each side. */
} block_ports;

static md_status wire_branch(md_tf_instance *instance, const md_tf_construct *branch,
                             block_ports *ports) {
    md_arena *scratch = instance->site.importer->scratch;
    const md_tf_nodes *merges = &instance->blocks[branch->serial].merges;
    MD_PUSH(scratch, &ports->inputs, md_tf_value(instance, branch->predicate));
    for (size_t i = 0; i < merges->count; i++) {
        md_tf_node *merge = merges->items[i];
        for (size_t j = 0; j < merge->data_count; j++) {
            md_tf_edge edge = merge->inputs[j];
            int side = edge.node->role == MD_TF_SWITCH
                           ? (int)edge.index
                           : instance->regions.of_node[edge.node->serial].side;
            MD_PUSH(scratch, &ports->results[side], md_tf_value(instance, edge));
        }
        MD_PUSH(scratch, &ports->outputs, md_tf_value(instance, (md_tf_edge){merge, 0}));
    }
    return MD_OK;
}

static md_status wire_loop(md_tf_instance *instance, const md_tf_construct *loop,
                           block_ports *ports) {
    md_arena *scratch = instance->site.importer->scratch;
    const md_tf_nodes *heads = &instance->blocks[loop->serial].merges;
    MD_PUSH(scratch, &ports->results[MD_TF_CONDITION], md_tf_value(instance, loop->predicate));
    for (size_t i = 0; i < heads->count; i++) {
        const md_tf_node *head = heads->items[i];
        md_value *last = md_word_map_get(&instance->exits, head->serial);
        if (!last)
            MD_TRY(md_tf_add_value(instance->site, head->name, &last));
        MD_PUSH(scratch, &ports->inputs, md_tf_value(instance, head->inputs[0]));
        MD_PUSH(scratch, &ports->results[MD_TF_BODY], md_tf_value(instance, head->inputs[1]));
        MD_PUSH(scratch, &ports->outputs, last);
    }
    return MD_OK;
}

static md_status add_subgraphs(md_arena *arena, const md_tf_construct *construct, md_graph **graphs,
                               md_attrs *attrs) {
    if (construct->role == MD_TF_CASE) {
        for (size_t side = 0; side < construct->side_count; side++)
            graphs[side]->name = MD_STR("branch");
        return md_attrs_set(arena, attrs,
                            (md_attr){MD_STR("branches"), MD_ATTR_GRAPH, true,
                                      construct->side_count, .graphs = graphs});
    }
    bool is_loop = construct->role == MD_TF_WHILE;
    graphs[0]->name = is_loop ? MD_STR("cond") : MD_STR("else_branch");
    graphs[1]->name = is_loop ? MD_STR("body") : MD_STR("then_branch");
    md_graph *first = graphs[is_loop ? 0 : 1];
    md_graph *second = graphs[is_loop ? 1 : 0];
    MD_TRY(md_attrs_add_graph(arena, attrs, first->name.data, first));
    return md_attrs_add_graph(arena, attrs, second->name.data, second);
}

static md_status write_block(md_tf_instance *instance, md_tf_construct *construct) {
    static const char *const ops[] = {
        [MD_TF_IF] = "If", [MD_TF_CASE] = "Case", [MD_TF_WHILE] = "While"};
    md_tf_importer *importer = instance->site.importer;
    const md_tf_block *block = &instance->blocks[construct->serial];
    block_ports ports = {0};
    MD_NEW(importer->scratch, ports.results, construct->side_count);
    MD_TRY((construct->role == MD_TF_WHILE ? wire_loop : wire_branch)(instance, construct, &ports));
    for (size_t side = 0; side < construct->side_count; side++)
        MD_TRY(md_tf_set_results(md_tf_site_of(instance, (md_tf_region){construct, (int)side}),
                                 ports.results[side]));
    md_attrs attrs = {0};
    MD_TRY(add_subgraphs(&importer->model->arena, construct, block->graphs, &attrs));
    /* TensorFlow names a construct's nodes "cond/Merge" or "while/Merge". */
    md_str name = block->merges.count > 0 ? block->merges.items[0]->name : MD_STR("cond");
    name = md_str_slice(name, 0, md_str_find_last(name, '/'));
    md_node *node;
    return md_tf_add_node(md_tf_site_of(instance, construct->parent),
                          md_str_of(ops[construct->role]), name, ports.inputs, ports.outputs,
                          &attrs, &node);
}

md_status md_tf_write_blocks(md_tf_instance *instance) {
    /* Inner ones first, so that a graph is whole when its owner takes it. */
    for (size_t i = instance->regions.constructs.count; i-- > 0;)
        if (instance->blocks[i].is_needed)
            MD_TRY(write_block(instance, instance->regions.constructs.items[i]));
    return MD_OK;
}
