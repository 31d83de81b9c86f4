/* A node in its operator's newest form, so that rules and kernels are written once. */
#ifndef MD_IR_VIEW_H
#define MD_IR_VIEW_H

#include "ir/graph.h"
#include "ir/opdef.h"

typedef struct md_view {
    const md_node *node;
    /* NULL for an operator without a definition, which is shown as it is. One that was replaced is
     * shown as its successor, at that one's first version: Upsample as Resize-10. */
    const md_opdef *def;
    int version; /* The operator's own version, at the node's opset. */
    /* Whether this form means what the newest version means by it. If not (Softmax before 13 over
     * several axes), rules leave the node alone, and reference kernels go by `version`. */
    bool is_current;
    md_str obstacle; /* Why it is not current. */
    md_code fault;   /* Not MD_ERR_NONE if the obstacle is that the node breaks its definition. */
    bool is_random;  /* Unlike def->is_random, false for a Dropout that is not training. */
    /* An attribute that later became an input is shown as a constant that stands in no graph:
     * it has an initializer and a fact, and no name. */
    size_t input_count;
    md_value *const *inputs;
    md_attrs attrs; /* Those that the node gives, and those whose default has changed since. */

    const md_signature *own; /* The version that the node is written in. */
    const md_signature
        *layout;    /* The one that `inputs` follow: the newest, but for Scan-8, Tile-1. */
    uint64_t stamp; /* Of what the view was made from. */
} md_view;

/* Cached in the node until an input or its type changes. `arena` is the one that owns the node. */
MD_MUST_USE md_status md_node_view(md_arena *arena, md_node *node, const md_view **out_view);

/* The node's attribute, or the definition's default, or NULL. */
const md_attr *md_view_attr(const md_view *view, const char *name);
const md_attr *md_view_default(const md_view *view, md_str name);

static inline md_value *md_view_input(const md_view *view, size_t index) {
    return index < view->input_count ? view->inputs[index] : NULL;
}

/* Checks arity, attributes, element types and ranks against the definition, and gives the first
 * fault. `inputs` stand as in the view. A type that only a later version allows passes. */
MD_MUST_USE md_status md_view_check(const md_view *view, const md_fact *const *inputs);
/* The element type that the definition alone gives an output, or MD_DTYPE_UNKNOWN. */
md_dtype md_view_output_dtype(const md_view *view, const md_fact *const *inputs, size_t index);

/* A node that is yet to be made. */
typedef struct md_form {
    md_str op;
    size_t input_count, output_count;
    md_value **inputs;
    md_attrs attrs;
    /* Allows a change that differs only where a symbolic size is 0 at run time. */
    bool assumes_nonempty;
} md_form;

/* The inverse of the view: changes a form from the newest to what `opset` wants. Its arrays may
 * be edited in place. Where that would change the meaning, or the operator or a type is missing
 * there, it declines with MD_ERR_UNSUPPORTED and the reason. It may add nameless constants. */
MD_MUST_USE md_status md_form_fit_opset(md_arena *arena, const md_opdef *def, int opset,
                                        md_form *form);

/* For writing a number or list where an input or attribute is wanted. The first gives the type
 * that input `index` must have beside the form's other inputs (those still unknown are NULL), or
 * else an allowed type, preferring the first input's float type, int64 and float32. */
md_dtype md_opdef_input_dtype(const md_opdef *def, const md_form *form, size_t index);
/* False if the newest version has no such attribute. */
bool md_opdef_attr_kind(const md_opdef *def, md_str name, md_attr_kind *out_kind,
                        bool *out_is_list);

/* Binds the definition's input names to `inputs`, which stand as in the view (a variadic one to
 * a list), its attribute names to their values or none, and the names in each `symbolic_shape`.
 * A failed validator, or a size that contradicts such a shape, is MD_ERR_INVALID. */
struct md_env;
MD_MUST_USE md_status md_view_bind(const md_view *view, md_value *const *inputs,
                                   struct md_env *env);

#endif
