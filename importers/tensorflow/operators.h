/* What the importer must know of TensorFlow's operators to connect them. A graph does not say how
 * many outputs a node has, or in which order a function's named outputs stand. */
#ifndef MD_IMPORTERS_TENSORFLOW_OPERATORS_H
#define MD_IMPORTERS_TENSORFLOW_OPERATORS_H

#include "base/str.h"

typedef enum md_tf_role {
    MD_TF_COMPUTE,
    MD_TF_ARGUMENT, /* Of a function. */
    MD_TF_FEED,     /* Its values come from outside: a placeholder, an iterator or a queue. */
    MD_TF_CONSTANT,
    MD_TF_VARIABLE,
    MD_TF_WRITE, /* It changes a variable. */
    MD_TF_CHORE, /* It saves, restores, checks or groups, and gives nothing of the model's. */
    MD_TF_SUMMARY,
    MD_TF_CALL,
    MD_TF_IF,
    MD_TF_CASE,
    MD_TF_WHILE,
    /* Control flow in the dataflow form of version 1. */
    MD_TF_SWITCH,
    MD_TF_MERGE,
    MD_TF_ENTER,
    MD_TF_LOOP_CONDITION,
    MD_TF_NEXT_ITERATION,
    MD_TF_EXIT,
} md_tf_role;

typedef struct md_tf_operator {
    const char *names; /* Separated by spaces. A "*" at either end stands for any text. */
    md_tf_role role;
    const char *outputs;  /* NULL, or their names in order. */
    const char *count_by; /* NULL, or the attribute that counts or lists the outputs. */
} md_tf_operator;

/* Never NULL: any other operator computes. */
const md_tf_operator *md_tf_operator_find(md_str name);

#endif
