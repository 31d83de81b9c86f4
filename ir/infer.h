/* Symbolic inference of types, shapes and small integer values. It never guesses. */
#ifndef MD_IR_INFER_H
#define MD_IR_INFER_H

#include "ir/op_code.h"
#include "ir/view.h"

/* Sets the facts of one node's outputs, attached or not, from those of its inputs. An operator
 * that we do not know is no error. What was known of an output before is kept where nothing
 * follows now. `arena` is the one that owns the node. */
MD_MUST_USE md_status md_infer_node(md_arena *arena, md_node *node);

/* Infers every value afresh, starting from the inputs' declared types. A faulty node, or a
 * declared shape that contradicts inference, becomes a warning. */
MD_MUST_USE md_status md_infer_model(md_model *model);

typedef enum md_finding_kind {
    MD_FINDING_FAULT,         /* The node contradicts its operator or its inputs. */
    MD_FINDING_OPAQUE,        /* Nothing says what shapes the operator gives. */
    MD_FINDING_CONTRADICTION, /* The source declares another type than the one inferred. */
} md_finding_kind;

typedef struct md_finding {
    md_finding_kind kind;
    const md_node *node; /* NULL for a contradiction about a value that no node makes. */
    md_str message;
} md_finding;

typedef MD_VEC(md_finding) md_findings;

/* As md_infer_model, but it gives what it found, in order of execution, and warns of nothing. */
MD_MUST_USE md_status md_infer_model_findings(md_model *model, md_arena *arena,
                                              md_findings *out_findings);

/* Pins or frees inputs' shapes, each from text such as "x=1,3,H,W". Sizes that the source declared
 * elsewhere may no longer hold, so they are dropped, and the outputs' are inferred anew. */
MD_MUST_USE md_status md_model_set_input_shapes(md_model *model, const md_strs *settings);

/* For the evaluator: checks `inputs`, which stand as in the view, and gives a fact for each of the
 * node's outputs, by the definition and its `infer` alone. It changes nothing in the graph. */
MD_MUST_USE md_status md_infer_facts(md_arena *arena, const md_view *view,
                                     const md_fact *const *inputs, md_fact *outputs);

/* One call of an operator's `infer`. Arity, attribute kinds and element types have been checked
 * against the definition, and each output starts as a tensor of the type that the definition
 * gives it, with unknown rank. What cannot be known is left so; a contradiction is an error. */
struct md_infer {
    md_arena *arena;   /* For what the outputs' facts point to. */
    md_arena *scratch; /* Ends with the call. */
    md_dim_pool *dims;
    const md_view *view;
    size_t input_count, output_count;
    const md_fact *const *inputs; /* As in the view. One that is left out is NULL. */
    md_fact *outputs;
};

/* A shape that is being worked out. */
typedef struct md_shape {
    int rank; /* It may be MD_RANK_UNKNOWN. */
    md_dim dims[MD_MAX_RANK];
} md_shape;

/* The elements of an integer or bool tensor. Any one of them may be the unknown size. */
typedef struct md_elements {
    bool is_known;    /* Whether their number is. If not, the rest is zero. */
    bool is_constant; /* Whether every one is an integer. */
    size_t count;
    const md_dim *items;
} md_elements;

/* Inference follows the elements of tensors up to this size. */
enum { MD_MOST_ELEMENTS = 2 * MD_MAX_RANK };

/* Inputs. Each accepts an index that is left out or past the end, and then knows nothing. */

static inline bool md_infer_has(const md_infer *infer, size_t index) {
    return index < infer->input_count && infer->inputs[index];
}

static inline const md_type *md_infer_type(const md_infer *infer, size_t index) {
    return md_infer_has(infer, index) ? infer->inputs[index]->type : &md_type_unknown;
}

static inline int md_infer_rank(const md_infer *infer, size_t index) {
    return md_infer_type(infer, index)->rank;
}

/* A negative axis counts from the end. Unknown if there is no such axis. */
md_dim md_infer_dim(const md_infer *infer, size_t index, int axis);
void md_infer_shape(const md_infer *infer, size_t index, md_shape *out_shape);
/* The number of elements. */
md_dim md_infer_count(const md_infer *infer, size_t index);
/* A constant's values, raw and aligned, in `scratch`; NULL if they are not known. */
MD_MUST_USE md_status md_infer_tensor(md_infer *infer, size_t index, const md_tensor **out_tensor);
/* The elements of a constant of any size, or of a small tensor. They last for the call. */
MD_MUST_USE md_status md_infer_elements(md_infer *infer, size_t index, md_elements *out_elements);
/* The one element of an integer input: `absent` if it is left out. Any other count is an error. */
MD_MUST_USE md_status md_infer_scalar(md_infer *infer, size_t index, md_dim absent,
                                      md_dim *out_value);

/* An attribute, or its default, or else zero. */

static inline int64_t md_infer_int(const md_infer *infer, const char *name) {
    return md_attr_int(md_view_attr(infer->view, name), 0);
}

static inline bool md_infer_attr_is(const md_infer *infer, const char *name, const char *text) {
    return md_str_is(md_attr_string(md_view_attr(infer->view, name)), text);
}

/* Checks. Each passes where too little is known, or where the input is left out. */

MD_MUST_USE md_status md_infer_expect_rank(const md_infer *infer, size_t index, int least,
                                           int most);
/* The input must have this shape, in which a size may be unknown. */
MD_MUST_USE md_status md_infer_expect_shape(const md_infer *infer, size_t index, int rank,
                                            const md_dim *dims);
/* The input must broadcast to this shape, without widening it. */
MD_MUST_USE md_status md_infer_expect_broadcast(const md_infer *infer, size_t index, int rank,
                                                const md_dim *dims);
/* Two sizes must be equal, and *size becomes the better known. `what` is a plural noun:
 * "the channel counts differ: 3 and 4". */
MD_MUST_USE md_status md_infer_agree(const md_infer *infer, const char *what, md_dim *size,
                                     md_dim other);
/* Widens `shape` by NumPy's rule. If either rank is unknown, so is the result. */
MD_MUST_USE md_status md_infer_broadcast(const md_infer *infer, md_shape *shape, int rank,
                                         const md_dim *dims);
/* Brings an axis in [-rank, rank) to [0, rank). */
MD_MUST_USE md_status md_axis_resolve(int64_t axis, int rank, int *out_axis);
/* The same, for an axis that `infer` has checked. */
static inline int md_axis_of(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

/* Outputs. Each ignores an index past the end. */

/* Keeps the element type. `dims` is copied, and NULL makes every size unknown. The rank may be
 * MD_RANK_UNKNOWN. A negative size is an error. */
MD_MUST_USE md_status md_infer_set_shape(md_infer *infer, size_t index, int rank,
                                         const md_dim *dims);
/* Gives an output the shape of an input. */
MD_MUST_USE md_status md_infer_copy_shape(md_infer *infer, size_t index, size_t input_index);
/* Keeps the shape. */
MD_MUST_USE md_status md_infer_set_dtype(md_infer *infer, size_t index, md_dtype dtype);
/* The same from an attribute's number, which must name a type. */
MD_MUST_USE md_status md_infer_set_dtype_of_code(md_infer *infer, size_t index, int64_t code);
void md_infer_set_type(md_infer *infer, size_t index, const md_type *type);
/* Whether the output, whose shape is set, is an integer or bool tensor small enough to have its
 * elements followed; and then how many it has. */
bool md_infer_follows(const md_infer *infer, size_t index, size_t *out_count);
/* Copies that many elements, if it is. One that the element type cannot hold becomes unknown. */
MD_MUST_USE md_status md_infer_set_elements(md_infer *infer, size_t index, const md_dim *items);

/* The `infer` of an operator whose first output has the shape of its first input. */
MD_MUST_USE md_status md_infer_same_shape(md_infer *infer);

#endif
