/* The operators that a user's body uses, and those that their bodies use. */
#include "ir/opdef/compile.h"

#include "ir/expr/body.h"

typedef struct search {
    md_opdefs *opdefs;
    md_opdef *start;
    md_map seen;
    int depth;
} search;

static md_status visit_body(search *search, const md_body *body);

static md_status visit_term(void *context, const md_expr *expr) {
    search *search = context;
    const md_opdef *callee = NULL;
    if (expr->kind == MD_EXPR_TERM)
        MD_TRY(md_opdefs_find(search->opdefs, expr->text, &callee));
    if (!callee || md_map_get(&search->seen, callee->name))
        return MD_OK;
    if (callee == search->start)
        return md_error(MD_ERR_INVALID, "the reference of %s uses %s itself", callee->name.data,
                        callee->name.data);
    MD_TRY(md_map_put(&search->seen, search->opdefs->arena, callee->name, callee));
    search->start->is_random |= callee->is_random;
    return callee->is_builtin ? MD_OK : visit_body(search, callee->body);
}

static md_status visit_body(search *search, const md_body *body) {
    if (!body)
        return MD_OK;
    if (++search->depth > MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "references are nested more than %d deep", MD_MAX_NESTING);
    for (size_t i = 0; i < body->lets.count; i++)
        MD_TRY(md_expr_visit_references(body->lets.items[i].expr, visit_term, search));
    for (size_t i = 0; i < body->cases.count; i++) {
        if (body->cases.items[i].when)
            MD_TRY(md_expr_visit_references(body->cases.items[i].when, visit_term, search));
        MD_TRY(md_expr_visit_references(body->cases.items[i].result, visit_term, search));
    }
    search->depth--;
    return MD_OK;
}

md_status md_opdef_follow_calls(md_opdefs *opdefs, md_opdef *def) {
    search search = {opdefs, def};
    MD_TRY_IN(visit_body(&search, def->body), "line %u",
              md_yaml_get(md_yaml_get(def->source, "semantic"), "reference")->line);
    return MD_OK;
}
