/* The expression language's functions that are written in C. Each topic has a file and a table. */
#ifndef MD_IR_EXPR_BUILTIN_H
#define MD_IR_EXPR_BUILTIN_H

#include "base/suggest.h"
#include "ir/expr/env.h"

typedef struct md_arguments {
    md_env *env;
    const md_expr *call;
    const md_datum *items;
    size_t count;
} md_arguments;

typedef enum md_passing {
    /* A constant is passed as its contents, and an unknown argument makes the result unknown. */
    MD_PASS_CONTENTS,
    MD_PASS_AS_GIVEN,
    MD_PASS_UNEVALUATED, /* The function reads call->items itself. */
} md_passing;

typedef struct md_builtin {
    const char *name; /* A table ends with a row that has none. */
    size_t fewest, most;
    md_passing passing;
    /* *result starts as unknown. */
    md_status (*call)(const md_arguments *arguments, md_datum *result);
    double (*real)(double); /* For the rows that share one `call`. */
} md_builtin;

extern const md_builtin md_builtins_of_axes[];
extern const md_builtin md_builtins_of_lists[];
extern const md_builtin md_builtins_of_loops[];
extern const md_builtin md_builtins_of_numbers[];
extern const md_builtin md_builtins_of_readers[];
extern const md_builtin md_builtins_of_tensors[];

const md_builtin *md_builtin_find(md_str name);
void md_builtin_offer_names(md_suggestion *suggestion);
/* true, false, none, unknown, inf, pi, and each data type's name. */
bool md_builtin_constant(md_str name, md_datum *out_datum);

MD_MUST_USE md_status md_builtin_check_arguments(const md_expr *call, size_t fewest, size_t most);
MD_MUST_USE md_status md_builtin_check_call(const md_expr *call);
MD_MUST_USE md_status md_builtin_call(md_env *env, const md_expr *call, md_datum *out_datum);

/* Each fails where the argument is of another kind. */
MD_MUST_USE md_status md_argument_int(const md_arguments *arguments, size_t index,
                                      int64_t *out_value);
MD_MUST_USE md_status md_argument_list(const md_arguments *arguments, size_t index,
                                       md_datum *out_list);
/* From a type's name, or from a tensor. MD_DTYPE_UNKNOWN for anything else. */
md_dtype md_datum_dtype(md_datum datum);

#endif
