#include "patterns/match.h"

#include "ir/expr/builtin.h"
#include "ir/expr/near.h"
#include "ir/expr/operators.h"
#include "ir/model.h"

enum { MOST_STEPS = 20000, DEEPEST_GOAL = 400 };

md_status md_match_attempt(md_matcher *matcher, const md_goal *goal) {
    if (matcher->is_done || ++matcher->steps > MOST_STEPS || matcher->depth > DEEPEST_GOAL)
        return MD_OK;
    size_t variable_count = matcher->env.variables.count;
    size_t node_count = matcher->nodes.count;
    md_doubts doubts = matcher->doubts;
    md_str complaint = matcher->complaint;
    matcher->depth++;
    MD_TRY(goal ? goal->pursue(matcher, goal) : matcher->accept(matcher));
    matcher->depth--;
    if (!matcher->is_done) {
        matcher->env.variables.count = variable_count;
        matcher->nodes.count = node_count;
        matcher->doubts = doubts;
        matcher->complaint = complaint;
    }
    return MD_OK;
}

static md_status match_then(md_matcher *matcher, const md_goal *goal, const md_expr *pattern) {
    md_goal same_value = *goal;
    same_value.pursue = md_match_value;
    same_value.pattern = pattern;
    return md_match_attempt(matcher, &same_value);
}

/* Goes on although something is wrong, if this search is for near misses and it is the first. */
static md_status excuse(md_matcher *matcher, md_str what, md_datum actual, md_datum wanted,
                        const md_goal *next) {
    if (!matcher->is_lenient || matcher->complaint.size)
        return MD_OK;
    md_text text;
    md_text_init(&text, matcher->env.arena->allocator);
    md_text_format(&text, "%.*s is ", MD_STR_ARG(what));
    md_datum_print(&text, actual);
    md_text_add(&text, ", not ");
    md_datum_print(&text, wanted);
    MD_TRY(md_text_finish(&text, matcher->env.arena, &matcher->complaint));
    return md_match_attempt(matcher, next);
}

md_status md_match_literal(md_matcher *matcher, const md_expr *pattern, md_str what,
                           md_datum actual, md_dtype dtype, const md_goal *next) {
    bool is_near = pattern->kind == MD_EXPR_NEAR;
    md_datum wanted;
    md_status status =
        md_env_evaluate(&matcher->env, is_near ? pattern->items[0] : pattern, &wanted);
    if (status)
        return md_status_code(status) == MD_ERR_USAGE ? status : md_status_forgive(status);
    if (actual.kind == MD_DATUM_LIST && actual.count == 1 && wanted.kind != MD_DATUM_LIST)
        actual = actual.items[0];
    double value;
    double ideal;
    if (!md_datum_to_float(actual, &value) || !md_datum_to_float(wanted, &ideal)) {
        bool is_same = md_datum_is_true(md_datum_equal(matcher->env.model->dims, actual, wanted));
        return is_same ? md_match_attempt(matcher, next)
                       : excuse(matcher, what, actual, wanted, next);
    }
    md_risk risk = md_nearness(value, ideal, dtype);
    if (!is_near)
        risk = value == md_dtype_round(dtype, ideal) ? MD_RISK_EXACT : MD_RISK_COUNT;
    if (risk == MD_RISK_COUNT)
        return excuse(matcher, what, actual, md_datum_float(md_dtype_round(dtype, ideal)), next);
    MD_TRY(md_env_doubt(&matcher->env, risk, "%.*s is %.7g, and the ideal one is %.8g",
                        MD_STR_ARG(what), value, md_dtype_round(MD_FLOAT32, ideal)));
    return md_match_attempt(matcher, next);
}

/* Binds a name, or requires it to mean the same again. */
static md_status bind(md_matcher *matcher, md_str name, md_datum datum, const md_goal *next) {
    const md_variable *bound = md_env_find(&matcher->env, name);
    if (!bound && !md_str_is(name, "_"))
        MD_TRY(md_env_bind(&matcher->env, name, datum));
    else if (bound &&
             !md_datum_is_true(md_datum_equal(matcher->env.model->dims, bound->datum, datum)))
        return MD_OK;
    return md_match_attempt(matcher, next);
}

static bool is_variable(const md_expr *pattern) {
    return pattern->kind == MD_EXPR_NAME && !pattern->constant;
}

bool md_pattern_is_literal(const md_expr *pattern) {
    if (pattern->kind == MD_EXPR_INDEX)
        return pattern->items[0]->kind != MD_EXPR_TERM;
    return !is_variable(pattern) && pattern->kind != MD_EXPR_TERM &&
           pattern->kind != MD_EXPR_EITHER && pattern->kind != MD_EXPR_OPTIONAL;
}

static md_status match_datum(md_matcher *matcher, const md_expr *pattern, md_str what,
                             md_datum actual, const md_goal *next) {
    if (is_variable(pattern))
        return bind(matcher, pattern->text, actual, next);
    if (pattern->kind != MD_EXPR_EITHER)
        return md_match_literal(matcher, pattern, what, actual, MD_FLOAT32, next);
    md_str complaint = matcher->complaint;
    MD_TRY(match_datum(matcher, pattern->items[0], what, actual, next));
    if (matcher->is_done)
        return MD_OK;
    matcher->complaint = complaint;
    return match_datum(matcher, pattern->items[1], what, actual, next);
}

static bool is_attr_item(const md_expr *item) {
    return item->kind == MD_EXPR_KEYWORD || item->kind == MD_EXPR_SPREAD_ATTRS;
}

static bool mentions(const md_expr *term, md_str name) {
    for (size_t i = 0; i < term->count; i++)
        if (term->items[i]->kind == MD_EXPR_KEYWORD && md_str_equal(term->items[i]->text, name))
            return true;
    return false;
}

/* An attribute that the pattern does not mention must have its default, unless ** takes it. */
static md_status match_other_attrs(md_matcher *matcher, const md_goal *goal) {
    const md_expr *term = goal->pattern;
    const md_expr *last = term->count ? term->items[term->count - 1] : NULL;
    bool takes_rest = last && last->kind == MD_EXPR_SPREAD_ATTRS;
    md_attrs *rest = NULL;
    if (takes_rest)
        MD_NEW(matcher->env.arena, rest, 1);
    for (size_t i = 0; i < goal->view->attrs.count; i++) {
        const md_attr *attr = &goal->view->attrs.items[i];
        bool is_ignored = !takes_rest && !goal->view->def && attr->kind != MD_ATTR_RECORD;
        if (is_ignored || mentions(term, attr->name))
            continue;
        if (takes_rest)
            MD_PUSH(matcher->env.arena, rest, *attr);
        else if (!md_attr_equal(attr, md_view_default(goal->view, attr->name)))
            return MD_OK;
    }
    if (!takes_rest)
        return md_match_attempt(matcher, goal->next);
    return bind(matcher, last->items[0]->text, (md_datum){MD_DATUM_RECORD, .record = rest},
                goal->next);
}

static md_status match_attr(md_matcher *matcher, const md_goal *goal, const md_expr *keyword,
                            const md_goal *next) {
    const md_attr *attr = md_attrs_find_str(&goal->view->attrs, keyword->text);
    md_datum actual = md_datum_int((int64_t)goal->view->node->output_count);
    if (!md_str_is(keyword->text, "outputs"))
        MD_TRY(md_datum_of_attr(matcher->env.arena,
                                attr ? attr : md_view_default(goal->view, keyword->text), &actual));
    return match_datum(matcher, keyword->items[0], keyword->text, actual, next);
}

/* A starred name takes the inputs that the items around it leave. */
static size_t spread_count(const md_expr *term, const md_view *view) {
    size_t others = 0;
    for (size_t i = 0; i < term->count; i++)
        others += !is_attr_item(term->items[i]) && term->items[i]->kind != MD_EXPR_SPREAD;
    return view->input_count > others ? view->input_count - others : 0;
}

static size_t input_index(const md_goal *goal) {
    if (goal->is_swapped && goal->index < 2)
        return 1 - goal->index;
    size_t position = 0;
    for (size_t i = 0; i < goal->index; i++) {
        const md_expr *item = goal->pattern->items[i];
        position += item->kind == MD_EXPR_SPREAD ? spread_count(goal->pattern, goal->view)
                                                 : !is_attr_item(item);
    }
    return position;
}

static md_status match_spread(md_matcher *matcher, const md_goal *goal, const md_goal *next) {
    size_t count = spread_count(goal->pattern, goal->view);
    size_t first = input_index(goal);
    md_datum *items;
    MD_NEW(matcher->env.arena, items, count);
    for (size_t i = 0; i < count; i++)
        items[i] = md_datum_value(md_view_input(goal->view, first + i));
    return bind(matcher, goal->pattern->items[goal->index]->items[0]->text,
                md_datum_list(items, count), next);
}

static md_status match_item(md_matcher *matcher, const md_goal *goal) {
    if (goal->index == goal->pattern->count) {
        for (size_t i = goal->is_swapped ? 2 : input_index(goal); i < goal->view->input_count; i++)
            if (goal->view->inputs[i])
                return MD_OK;
        return match_other_attrs(matcher, goal);
    }
    md_goal rest = *goal;
    rest.index++;
    const md_expr *item = goal->pattern->items[goal->index];
    if (item->kind == MD_EXPR_SPREAD_ATTRS)
        return match_item(matcher, &rest);
    if (item->kind == MD_EXPR_KEYWORD)
        return match_attr(matcher, goal, item, &rest);
    if (item->kind == MD_EXPR_SPREAD)
        return match_spread(matcher, goal, &rest);
    size_t position = input_index(goal);
    md_goal input = {md_match_value, &rest, item, md_view_input(goal->view, position)};
    const md_value *beside = md_view_input(goal->view, position == 0);
    input.widest_rank = beside ? beside->fact.type->rank : 0;
    return md_match_value(matcher, &input);
}

static md_status match_node(md_matcher *matcher, const md_expr *term, md_node *node,
                            const md_goal *next) {
    if (!node || node->graph != matcher->root->graph || !md_str_equal(node->op, term->text) ||
        md_node_function(node))
        return MD_OK;
    md_goal items = {match_item, next, term};
    md_status status = md_node_view(&matcher->env.model->arena, node, &items.view);
    if (status || (!items.view->is_current && matcher->rule->phase != MD_PHASE_OPSET))
        return md_status_forgive(status);
    MD_PUSH(matcher->env.arena, &matcher->nodes, node);
    MD_TRY(md_match_attempt(matcher, &items));
    items.is_swapped = items.view->def && items.view->def->is_commutative &&
                       items.view->input_count == 2 && term->count >= 2 &&
                       term->items[0]->kind != MD_EXPR_SPREAD &&
                       term->items[1]->kind != MD_EXPR_SPREAD && !is_attr_item(term->items[1]);
    return items.is_swapped ? md_match_attempt(matcher, &items) : MD_OK;
}

static md_status match_term(md_matcher *matcher, const md_goal *goal) {
    md_value *value = goal->value;
    /* The root is a node, which need not have a first output. */
    bool is_root = matcher->nodes.count == 0;
    if (!is_root && (!value || value->index != 0))
        return MD_OK;
    const md_chain *chain = matcher->rule->regroups ? md_chain_of(goal->pattern->text) : NULL;
    if (chain && value && md_dtype_is_float(value->fact.type->dtype))
        return md_match_chain(matcher, goal, chain);
    return match_node(matcher, goal->pattern, is_root ? matcher->root : value->producer,
                      goal->next);
}

static md_status match_indexed_node(md_matcher *matcher, const md_goal *goal) {
    return match_node(matcher, goal->pattern->items[0], goal->value->producer, goal->next);
}

static md_status match_constant(md_matcher *matcher, const md_goal *goal) {
    md_datum actual = md_datum_value(goal->value);
    if (goal->pattern->kind == MD_EXPR_NAME && md_str_is(goal->pattern->text, "none"))
        return goal->value ? MD_OK : md_match_attempt(matcher, goal->next);
    if (!goal->value)
        return MD_OK;
    const md_type *type = goal->value->fact.type;
    int64_t count;
    if (!md_type_count(type, &count) || count > MD_SMALL_TENSOR ||
        (type->rank > 1 && type->rank > goal->widest_rank))
        return MD_OK;
    MD_TRY(md_datum_contents(matcher->env.arena, actual, &actual));
    if (actual.kind == MD_DATUM_UNKNOWN)
        return MD_OK;
    return md_match_literal(matcher, goal->pattern, MD_STR("the constant"), actual, type->dtype,
                            goal->next);
}

static md_status match_name(md_matcher *matcher, const md_goal *goal) {
    md_str name = goal->pattern->text;
    const md_expr *part = md_rule_part(matcher->rule, name);
    if (!goal->value && matcher->nodes.count)
        return MD_OK;
    if (!part || md_env_find(&matcher->env, name))
        return bind(matcher, name, md_datum_value(goal->value), goal->next);
    md_goal definition = *goal;
    definition.pursue = md_match_value;
    definition.pattern = part;
    return bind(matcher, name, md_datum_value(goal->value), &definition);
}

md_status md_match_value(md_matcher *matcher, const md_goal *goal) {
    const md_expr *pattern = goal->pattern;
    if (pattern->kind == MD_EXPR_TERM)
        return match_term(matcher, goal);
    if (md_pattern_is_literal(pattern))
        return match_constant(matcher, goal);
    if (pattern->kind == MD_EXPR_NAME)
        return match_name(matcher, goal);
    if (pattern->kind == MD_EXPR_INDEX) {
        md_goal node = *goal;
        node.pursue = match_indexed_node;
        return goal->value ? match_datum(matcher, pattern->items[1], MD_STR("the output"),
                                         md_datum_int((int64_t)goal->value->index), &node)
                           : MD_OK;
    }
    const md_expr *first = pattern->items[0];
    if (pattern->kind == MD_EXPR_OPTIONAL && !goal->value && first->kind != MD_EXPR_TERM)
        return md_match_attempt(matcher, goal->next);
    MD_TRY(match_then(matcher, goal, first));
    if (pattern->kind == MD_EXPR_EITHER)
        return match_then(matcher, goal, pattern->items[1]);
    /* An optional operator may be missing, which leaves its first operand. */
    return first->kind == MD_EXPR_TERM && first->count ? match_then(matcher, goal, first->items[0])
                                                       : MD_OK;
}

md_status md_match(md_matcher *matcher) {
    matcher->env.doubts = &matcher->doubts;
    const md_goal root = {md_match_value, NULL, matcher->rule->pattern,
                          md_node_output(matcher->root, 0)};
    return md_match_attempt(matcher, &root);
}
