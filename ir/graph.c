#include "ir/graph.h"

#include "ir/model.h"

#include <assert.h>

md_status md_graph_create(md_model *model, md_str name, md_graph **out_graph) {
    md_graph *graph;
    MD_NEW(&model->arena, graph, 1);
    graph->name = name;
    graph->model = model;
    *out_graph = graph;
    return md_graph_set_outputs(graph, NULL, NULL, 0);
}

md_status md_value_create(md_arena *arena, md_graph *graph, md_str name, md_value **out_value) {
    md_value *value;
    MD_NEW(arena, value, 1);
    value->name = name;
    value->graph = graph;
    value->serial = graph->model->value_count++;
    value->fact.type = &md_type_unknown;
    *out_value = value;
    return MD_OK;
}

md_status md_node_create(md_arena *arena, md_graph *graph, md_str op, int opset, size_t input_count,
                         size_t output_count, md_node **out_node) {
    md_node *node;
    MD_NEW(arena, node, 1);
    MD_NEW(arena, node->inputs, input_count + output_count);
    MD_NEW(arena, node->uses, input_count);
    node->outputs = node->inputs + input_count;
    node->op = op;
    node->opset = opset;
    node->input_count = input_count;
    node->output_count = output_count;
    node->graph = graph;
    node->serial = graph->model->node_count++;
    *out_node = node;
    return MD_OK;
}

/* A use that is in no list has no node. */
static void link_use(md_node *node, size_t index) {
    md_value *value = node->inputs[index];
    md_use *use = &node->uses[index];
    if (!value || use->node)
        return;
    *use = (md_use){node, NULL, value->uses};
    if (value->uses)
        value->uses->previous = use;
    value->uses = use;
    value->use_count++;
    value->exit_use_count += md_node_is_exit(node);
}

static void unlink_use(md_node *node, size_t index) {
    md_value *value = node->inputs[index];
    md_use *use = &node->uses[index];
    if (!use->node)
        return;
    if (use->previous)
        use->previous->next = use->next;
    else
        value->uses = use->next;
    if (use->next)
        use->next->previous = use->previous;
    *use = (md_use){0};
    value->use_count--;
    value->exit_use_count -= md_node_is_exit(node);
}

/* Links or unlinks the uses of a node, and of every node within the graphs that it owns. */
static void set_reading(md_node *node, bool is_reading) {
    node->is_attached = is_reading;
    for (size_t i = 0; i < node->input_count; i++)
        (is_reading ? link_use : unlink_use)(node, i);
    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++) {
            md_graph *subgraph = attr->graphs[j];
            if (is_reading)
                subgraph->owner = node;
            else if (subgraph->owner != node)
                continue; /* Its replacement has taken this graph over. */
            for (md_node *inner = subgraph->first; inner; inner = inner->next)
                set_reading(inner, is_reading);
            set_reading(subgraph->exit, is_reading);
        }
    }
}

md_status md_graph_add_input(md_graph *graph, md_value *value, md_port port) {
    MD_PUSH(&graph->model->arena, &graph->input_ports, port);
    MD_PUSH(&graph->model->arena, &graph->inputs, value);
    value->is_input = true;
    return MD_OK;
}

void md_graph_remove_input(md_graph *graph, size_t index) {
    graph->inputs.items[index]->is_input = false;
    graph->input_ports.count = --graph->inputs.count;
    for (size_t i = index; i < graph->inputs.count; i++) {
        graph->inputs.items[i] = graph->inputs.items[i + 1];
        graph->input_ports.items[i] = graph->input_ports.items[i + 1];
    }
}

md_status md_graph_set_outputs(md_graph *graph, md_value *const *values, const md_port *ports,
                               size_t count) {
    md_arena *arena = &graph->model->arena;
    md_node *exit;
    md_port *copies;
    MD_TRY(md_node_create(arena, graph, MD_STR(""), 0, count, 0, &exit));
    MD_NEW(arena, copies, count);
    for (size_t i = 0; i < count; i++) {
        exit->inputs[i] = values[i];
        if (ports)
            copies[i] = ports[i];
    }
    if (graph->exit)
        set_reading(graph->exit, false);
    graph->exit = exit;
    set_reading(exit, true);
    graph->output_ports = copies;
    return MD_OK;
}

md_status md_value_set_constant(md_arena *arena, md_value *value, const md_tensor *tensor) {
    value->initializer = tensor;
    value->fact = (md_fact){&md_type_unknown, tensor, NULL};
    return md_type_of_tensor(arena, tensor, &value->fact.type);
}

void md_graph_add_constant(md_value *value) {
    md_graph *graph = value->graph;
    value->previous_constant = graph->last_constant;
    value->next_constant = NULL;
    *(graph->last_constant ? &graph->last_constant->next_constant : &graph->first_constant) = value;
    graph->last_constant = value;
}

void md_graph_remove_constant(md_value *value) {
    md_graph *graph = value->graph;
    md_value *previous = value->previous_constant;
    md_value *next = value->next_constant;
    if (!previous && graph->first_constant != value)
        return;
    *(previous ? &previous->next_constant : &graph->first_constant) = next;
    *(next ? &next->previous_constant : &graph->last_constant) = previous;
    value->previous_constant = value->next_constant = NULL;
}

static void link_node(md_node *node, md_node *before) {
    md_graph *graph = node->graph;
    assert(!before || before->graph == graph);
    node->next = before;
    node->previous = before ? before->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(before ? &before->previous : &graph->last) = node;
    graph->node_count++;
}

static void unlink_node(md_node *node) {
    md_graph *graph = node->graph;
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    node->previous = node->next = NULL;
    graph->node_count--;
}

void md_node_attach(md_node *node, md_node *before) {
    assert(!node->is_attached);
    link_node(node, before);
    set_reading(node, true);
}

void md_node_stage(md_node *node) {
    assert(!node->is_attached);
    link_node(node, NULL);
}

void md_node_detach(md_node *node) {
    assert(node->is_attached);
    unlink_node(node);
    set_reading(node, false);
}

void md_node_move(md_node *node, md_node *before) {
    unlink_node(node);
    link_node(node, before);
}

void md_node_set_input(md_node *node, size_t index, md_value *value) {
    assert(index < node->input_count);
    unlink_use(node, index);
    node->inputs[index] = value;
    node->view = NULL;
    if (node->is_attached)
        link_use(node, index);
}

void md_node_set_output(md_node *node, size_t index, md_value *value) {
    assert(index < node->output_count);
    node->outputs[index] = value;
    if (value) {
        value->producer = node;
        value->index = index;
    }
}

void md_value_replace_uses(md_value *value, md_value *replacement) {
    while (value != replacement && value->uses)
        md_node_set_input(value->uses->node, md_use_index(value->uses), replacement);
}

bool md_node_has_readers(const md_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->uses)
            return true;
    return false;
}

bool md_node_has_subgraphs(const md_node *node) {
    for (size_t i = 0; i < node->attrs.count; i++)
        if (md_attr_count(&node->attrs.items[i], MD_ATTR_GRAPH))
            return true;
    return false;
}

bool md_value_is_output(const md_value *value) {
    return value->exit_use_count > 0;
}

bool md_graph_encloses(const md_graph *graph, const md_graph *inner) {
    while (inner && inner != graph)
        inner = inner->owner ? inner->owner->graph : NULL;
    return inner != NULL;
}
