/* Finds what an expression refers to. */
#include "ir/expr/expr.h"

#include "ir/expr/builtin.h"

typedef struct loop_name {
    md_str name;
    const struct loop_name *outer;
} loop_name;

static bool is_bound(const loop_name *bound, md_str name) {
    while (bound && !md_str_equal(bound->name, name))
        bound = bound->outer;
    return bound != NULL;
}

static md_status walk(const md_expr *expr, const loop_name *bound, md_expr_visitor visit,
                      void *context) {
    if (expr->kind == MD_EXPR_TERM || (expr->kind == MD_EXPR_CALL && !expr->builtin) ||
        (expr->kind == MD_EXPR_NAME && !expr->constant && !is_bound(bound, expr->text)))
        MD_TRY(visit(context, expr));
    if (expr->builtin)
        MD_TRY(md_builtin_check_call(expr));
    const loop_name own = {expr->text, bound};
    for (size_t i = 0; i < expr->count; i++)
        MD_TRY(walk(expr->items[i], expr->kind == MD_EXPR_FOR && i != 1 ? &own : bound, visit,
                    context));
    return MD_OK;
}

md_status md_expr_visit_references(const md_expr *expr, md_expr_visitor visit, void *context) {
    return walk(expr, NULL, visit, context);
}
