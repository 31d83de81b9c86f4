/* Writes a flow into the IR, as far as its results need it.
 *
 * The IR has no cycles, no dead values and no resources. So a branch or a loop, in either of
 * TensorFlow's forms, becomes a tf.If, tf.Case or tf.While whose subgraphs read outer values
 * directly; a function's nodes stand in place of its call; and a variable is its stored value. */
#ifndef MD_IMPORTERS_TENSORFLOW_BUILD_H
#define MD_IMPORTERS_TENSORFLOW_BUILD_H

#include "importers/tensorflow/regions.h"
#include "importers/tensorflow/variables.h"
#include "ir/model.h"

typedef struct md_tf_importer {
    md_model *model;
    md_arena *scratch;
    md_tf_decoder decoder;
    md_tf_library library;
    md_tf_variables variables;
    int producer;      /* The version of the graph's format. */
    md_word_map feeds; /* By node: an input of the model, or NULL, for each of its outputs. */
    size_t budget;     /* Of nodes and values: functions that call others twice grow quickly. */
} md_tf_importer;

/* Where nodes go. */
typedef struct md_tf_site {
    md_tf_importer *importer;
    md_graph *graph;
    md_str prefix; /* Of their names. */
    int depth;
} md_tf_site;

/* One node of a flow, as it is written. */
typedef struct md_tf_slot {
    bool is_needed;
    bool *is_read;      /* For each output. */
    md_value **outputs; /* They have names, and no graph until something defines them. */
} md_tf_slot;

/* The subgraphs of one branch or loop of version 1, and the Merge nodes that give its results. */
typedef struct md_tf_block {
    bool is_needed;
    md_graph **graphs; /* One for each side. */
    md_tf_nodes merges;
} md_tf_block;

/* One writing of a flow. */
typedef struct md_tf_instance {
    md_tf_site site;
    const md_tf_flow *flow;
    md_tf_slot *slots; /* By serial. */
    bool is_nested;    /* If not, Switch and Merge stay, and there are no regions. */
    md_tf_regions regions;
    md_tf_block *blocks; /* By the construct's serial. */
    md_word_map exits;   /* By the Merge at a loop's head: its Exit. */
} md_tf_instance;

/* `arguments` has a value for each of the flow's, and `out_values` gets one for each result. */
MD_MUST_USE md_status md_tf_build(md_tf_site site, const md_tf_flow *flow,
                                  md_value *const *arguments, md_tf_edges results,
                                  md_value **out_values);

/* The rest is shared by the files that do the writing. */

static inline md_value *md_tf_value(const md_tf_instance *instance, md_tf_edge edge) {
    return instance->slots[edge.node->serial].outputs[edge.index];
}

/* Puts the prefix before a name, unless TensorFlow has done so. */
MD_MUST_USE md_status md_tf_qualify(md_tf_site site, md_str name, md_str *out_name);
/* A value in site.graph with a name of its own, made from the prefix and `name`. */
MD_MUST_USE md_status md_tf_add_value(md_tf_site site, md_str name, md_value **out_value);
/* Appends a node "tf.OP" to site.graph. `attrs` may be NULL. */
MD_MUST_USE md_status md_tf_add_node(md_tf_site site, md_str op, md_str name, md_values inputs,
                                     md_values outputs, const md_attrs *attrs, md_node **out_node);
/* Makes `values` the outputs of site.graph, through an Identity where it has no node to give one.
 */
MD_MUST_USE md_status md_tf_set_results(md_tf_site site, md_values values);

/* A call, an If, a Case or a While. */
MD_MUST_USE md_status md_tf_write_functional(md_tf_site site, const md_tf_node *node,
                                             md_values inputs, md_tf_slot *slot);

/* Where the nodes of a region go. */
md_tf_site md_tf_site_of(const md_tf_instance *instance, md_tf_region region);
/* A Switch, a Merge, or another node of version 1 control flow. */
MD_MUST_USE md_status md_tf_write_dataflow(md_tf_instance *instance, md_tf_node *node);
/* When all nodes are written: the tf.If and tf.While nodes that hold them. */
MD_MUST_USE md_status md_tf_write_blocks(md_tf_instance *instance);

#endif
