/* Gives variables their stored values. A variable's key in the checkpoint need not be its name:
 * the part of the graph that restores it says which it is. */
#ifndef MD_IMPORTERS_TENSORFLOW_VARIABLES_H
#define MD_IMPORTERS_TENSORFLOW_VARIABLES_H

#include "importers/tensorflow/checkpoint.h"
#include "importers/tensorflow/flow.h"

/* Start with the first two members. */
typedef struct md_tf_variables {
    md_tf_checkpoint *checkpoint; /* NULL if there is none. */
    md_tf_library *library;
    md_word_map keys; /* By the variable's node. */
} md_tf_variables;

/* Follows what the saver's `restore` node depends on. */
MD_MUST_USE md_status md_tf_variables_trace(md_tf_variables *variables, const md_tf_flow *flow,
                                            md_tf_node *restore);
/* The result is NULL if no value is stored. One that does not fit the variable is an error. */
MD_MUST_USE md_status md_tf_variables_read(const md_tf_variables *variables,
                                           const md_tf_node *variable,
                                           const md_tensor **out_tensor);

#endif
