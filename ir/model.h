/* A whole model: its graph and functions, where it came from, and what was done to it. */
#ifndef MD_IR_MODEL_H
#define MD_IR_MODEL_H

#include "ir/graph.h"
#include "ir/journal.h"
#include "ir/source.h"

/* The opset of ONNX's default domain that other formats are lowered to. */
enum { MD_DEFAULT_OPSET = 21 };
/* The last one that the definitions cover. */
enum { MD_NEWEST_OPSET = 26 };

typedef struct md_opset {
    md_str domain; /* As the source wrote it: "" and "ai.onnx" both mean the default. */
    int version;
} md_opset;

typedef MD_VEC(md_opset) md_opsets;

typedef struct md_function {
    md_str op;       /* What a node that calls it has as its operator. */
    md_str overload; /* A caller names it in its meta, as "overload". */
    md_graph *body;
    md_strs parameters; /* The attributes without a default. */
    md_attrs defaults;
    md_opsets opsets;
    md_attrs meta;
} md_function;

struct md_model {
    md_arena arena;
    md_graph *graph;
    MD_VEC(md_function *) functions;
    md_opsets opsets;
    int ir_version; /* ONNX's; 0 for other formats. */
    md_attrs meta;

    md_source source;
    size_t source_node_count; /* Of the main graph and those within it, as imported. */
    /* What replay needs beside the source and the rejections: options, users' rules and users'
     * definitions. It is stored with the weights. */
    md_attrs recipe;
    md_journal journal;
    bool is_rewritten; /* Whether it has been through the rules. */
    /* Whether it was read back from a metadef file, and so may hold hand edits. The hash is then
     * that of its text as it was first written. */
    bool is_reread;
    uint64_t pristine_hash;
    /* Whether a reader keeps what is likely a slip of the hand, so that a check can list it. */
    bool keeps_slips;
    md_strs warnings;
    md_word_map lines; /* For md_model_line_of. */

    md_dim_pool *dims;
    struct md_opdefs *opdefs;
    size_t node_count, value_count; /* Of all that were ever made. */
    md_map functions_by_op;
    md_map expression_functions;  /* Users', and the built-in ones used so far. */
    md_map node_ids, value_names; /* Every one that is or was taken. */
};

/* An empty model, with no graph yet. `allocator` must outlive it. */
MD_MUST_USE md_status md_model_create(const md_allocator *allocator, md_model **out_model);
void md_model_destroy(md_model *model); /* Accepts NULL. */
/* A model that ends with `arena`, for callers that return early. */
MD_MUST_USE md_status md_model_create_in(md_arena *arena, md_model **out_model);

MD_MUST_USE MD_PRINTF(2, 3) md_status md_model_warn(md_model *model, const char *format, ...);

/* The line on which a reader found an attribute of the graph's `resource`, or 0. Accepts NULL. */
uint32_t md_model_line_of(const md_model *model, const md_attr *attr);
MD_MUST_USE md_status md_model_set_line(md_model *model, const md_attr *attr, uint32_t line);

/* The version of a domain, or 0 if it is not listed. */
int md_opsets_version(const md_opsets *opsets, md_str domain);
MD_MUST_USE md_status md_opsets_set(md_arena *arena, md_opsets *opsets, md_str domain, int version);

MD_MUST_USE md_status md_model_add_function(md_model *model, md_function *function);
MD_MUST_USE md_status md_model_remove_function(md_model *model, const md_function *function);
/* The local function that a node calls, or NULL. */
md_function *md_node_function(const md_node *node);
/* Whether one of its attributes takes its value from the caller of a function. */
bool md_node_has_references(const md_node *node);
/* A copy of a node in the function's body, with the `given` attributes, or else the defaults, in
 * the place of references. */
MD_MUST_USE md_status md_function_resolve_node(const md_function *function, const md_attrs *given,
                                               md_arena *arena, const md_node *node,
                                               md_node **out_node);

/* The main graph, the functions' bodies, and every graph within them, outer ones first. */
MD_MUST_USE md_status md_model_graphs(const md_model *model, md_arena *arena,
                                      md_graphs *out_graphs);

/* Whether a value is a stored tensor that no caller can replace. From IR version 4 on, an
 * initializer that is also an input is only a default. */
bool md_value_is_frozen(const md_value *value);
/* Makes a constant of every input that has a default, and raises the IR version to one that allows
 * that. */
MD_MUST_USE md_status md_model_freeze_inputs(md_model *model);

#endif
