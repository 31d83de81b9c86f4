/* One of the two models, with the fingerprints by which its nodes are matched. */
#ifndef MD_PIPELINE_DIFF_SIDE_H
#define MD_PIPELINE_DIFF_SIDE_H

#include "ir/model.h"
#include "ir/view.h"

typedef enum md_diff_key {
    MD_KEY_PLACE,     /* Its history, and that of all around it. */
    MD_KEY_HISTORY,   /* The node and all that leads to it, with the weights. */
    MD_KEY_STRUCTURE, /* The operators that lead to it. */
    MD_KEY_CONTENT,   /* Its own operator, attributes and weights. */
    MD_KEY_FORM,      /* The same, with only the shapes of the weights. */
    MD_KEY_OPERATOR,
    MD_KEY_NAME, /* Its id and operator. No other key depends on a name. */
    MD_KEY_COUNT,
} md_diff_key;

typedef struct md_diff_node {
    const md_view *view;
    uint64_t keys[MD_KEY_COUNT];
    struct md_diff_node *partner;
} md_diff_node;

typedef struct md_diff_input {
    uint64_t key;
    const md_value *partner;
} md_diff_input;

typedef struct md_diff_side {
    md_arena *arena;
    md_arena *scratch; /* Any function here may reset it. */
    bool lacks_weights;
    md_diff_node *nodes;   /* By serial. */
    md_diff_input *inputs; /* By serial, for the inputs of graphs. */
    md_word_map tensor_hashes;
} md_diff_side;

/* Fills in the keys of a graph's nodes, and of the graphs within it, from those of its inputs. */
MD_MUST_USE md_status md_diff_fingerprint(md_diff_side *side, const md_graph *graph);

/* Equal for equal contents in either model. A graph's contents are left out. */
MD_MUST_USE md_status md_diff_hash_tensor(md_diff_side *side, const md_tensor *tensor,
                                          uint64_t *out_hash);
MD_MUST_USE md_status md_diff_hash_attr(md_diff_side *side, const md_attr *attr,
                                        uint64_t *out_hash); /* Accepts NULL. */

static inline bool md_diff_is_constant(const md_value *value) {
    return value && value->initializer && (!value->is_input || md_value_is_frozen(value));
}

/* NULL for a value that is left out, or that no node makes. */
static inline md_diff_node *md_diff_producer(const md_diff_side *side, const md_value *value) {
    return value && value->producer ? &side->nodes[value->producer->serial] : NULL;
}

#endif
