/* Elementwise tasks, with the slices, transposes and broadcasts among them, as one short program
 * that computes one element of one result. */
#ifndef MD_BACKENDS_POINTWISE_H
#define MD_BACKENDS_POINTWISE_H

#include "backends/layout.h"
#include "backends/task.h"

enum { MD_MOST_INSTRUCTIONS = 64, MD_MOST_LOADS = 16, MD_MOST_POINTWISE_RANK = 8 };

/* Each means what ONNX's operator of that name means, NaN included, on operands a, b and c. */
typedef enum md_scalar_op {
    MD_SCALAR_LOAD,     /* An element of an input. */
    MD_SCALAR_CONSTANT, /* Exactly `value`. */
    MD_SCALAR_ANCHOR,   /* In an epilogue: what the step's own tasks give for this element. */
    MD_SCALAR_CAST,     /* From a's type to its own. */
    MD_SCALAR_ADD,
    MD_SCALAR_SUB,
    MD_SCALAR_MUL,
    MD_SCALAR_DIV,
    MD_SCALAR_POW, /* b may have another type than a. */
    MD_SCALAR_MIN,
    MD_SCALAR_MAX,
    MD_SCALAR_NEG,
    MD_SCALAR_ABS,
    MD_SCALAR_SIGN,
    MD_SCALAR_FLOOR,
    MD_SCALAR_CEIL,
    MD_SCALAR_ROUND,
    MD_SCALAR_SQRT,
    MD_SCALAR_RECIPROCAL,
    MD_SCALAR_EXP,
    MD_SCALAR_LOG,
    MD_SCALAR_SIN,
    MD_SCALAR_COS,
    MD_SCALAR_TANH,
    MD_SCALAR_ERF,
    MD_SCALAR_SIGMOID,
    MD_SCALAR_SOFTPLUS,
    MD_SCALAR_RELU,
    MD_SCALAR_LEAKY_RELU,   /* With the slope b. Also PRelu. */
    MD_SCALAR_ELU,          /* With alpha b. */
    MD_SCALAR_CLIP,         /* Between b and c, which are both there. */
    MD_SCALAR_HARD_SIGMOID, /* With alpha b and beta c. */
    MD_SCALAR_HARD_SWISH,
    MD_SCALAR_SILU,
    MD_SCALAR_MISH,
    MD_SCALAR_GELU,
    MD_SCALAR_GELU_TANH,
    MD_SCALAR_EQUAL,
    MD_SCALAR_LESS,
    MD_SCALAR_LESS_OR_EQUAL,
    MD_SCALAR_GREATER,
    MD_SCALAR_GREATER_OR_EQUAL,
    MD_SCALAR_IS_NAN,
    MD_SCALAR_NOT,
    MD_SCALAR_AND,
    MD_SCALAR_OR,
    MD_SCALAR_XOR,
    MD_SCALAR_WHERE, /* b if a, else c. */
} md_scalar_op;

typedef struct md_instruction {
    md_scalar_op op;
    md_dtype dtype; /* Of its result, which the graph would round to that type. */
    int operand_count;
    int operands[3]; /* Earlier instructions. */
    int load;        /* Of MD_SCALAR_LOAD. */
    double value;    /* Of MD_SCALAR_CONSTANT. */
} md_instruction;

/* Along one axis of an input, the index is start + step * (the result's index along `source`). */
typedef struct md_axis_map {
    int source; /* -1, with a step of 0, where the index is fixed. */
    int64_t start, step;
} md_axis_map;

typedef struct md_pointwise_load {
    const md_array *array;
    size_t input; /* Among the step's inputs. Each load has its own. */
    md_axis_map axes[MD_MOST_POINTWISE_RANK];
    bool is_plain; /* Whether it has the result's shape, and reads the element being computed. */
} md_pointwise_load;

typedef struct md_pointwise {
    md_tasks tasks;         /* Those that it stands for, in order. */
    const md_array *result; /* The value of the last instruction. */
    int instruction_count, load_count;
    md_instruction instructions[MD_MOST_INSTRUCTIONS];
    md_pointwise_load loads[MD_MOST_LOADS];
} md_pointwise;

/* Where a load finds its elements: at the offset that it gives, plus, for each axis of the result,
 * its index times the stride. All count elements. `layout` is the input's, and not MD_NC1HWC0. */
int64_t md_pointwise_strides(const md_pointwise *program, const md_pointwise_load *load,
                             md_memory_layout layout, int64_t *out_strides);

/* For the planner. */

/* Whether the task computes each element from the elements at that place. */
bool md_task_is_elementwise(const md_task *task);
/* Whether it only picks and repeats its first input's elements, along whole axes. */
bool md_task_is_axis_map(const md_task *task);
/* The program for `tasks`, which end with the one that gives the result. `anchor` is NULL, or the
 * array that MD_SCALAR_ANCHOR stands for. MD_ERR_UNSUPPORTED says why there is none. */
MD_MUST_USE md_status md_pointwise_build(md_tasks tasks, const md_array *anchor,
                                         md_pointwise *out_program);

#endif
