/* The C that stands beside an operator's definition. Each family in ir/ops has one table. */
#ifndef MD_IR_OP_CODE_H
#define MD_IR_OP_CODE_H

#include "base/str.h"

typedef struct md_infer md_infer; /* ir/infer.h */
typedef struct md_run md_run;     /* ir/eval.h */

typedef struct md_op_code {
    const char *name; /* The operator's. A table ends with a row that has none. */
    /* Checks the inputs against each other, and states what follows for the outputs. The
     * evaluator calls it too, on concrete inputs, so `run` may rely on every check. */
    md_status (*infer)(md_infer *infer);
    md_status (*run)(md_run *run);
    const void *detail; /* What tells apart the operators that share those two. */
} md_op_code;

const md_op_code *md_op_code_find(md_str name); /* NULL if there is none. */

#endif
