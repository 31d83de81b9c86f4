/* Matches products and sums in any order and grouping. Both sides are read as operands, each
 * perhaps inverted. The graph's side is cut in every way that gives as many as the pattern has,
 * since an operand may itself be a product. */
#include "patterns/match.h"

#include "ir/model.h"

#include <math.h>

enum { MOST_OPERANDS = 8, MOST_NODES = 10 };

typedef struct operand {
    const md_expr *pattern;
    md_value *value;
    bool is_inverted;
} operand;

typedef struct md_operands {
    const md_chain *chain;
    size_t count;
    operand items[MOST_OPERANDS];
} md_operands;

static const md_chain chains[] = {
    {MD_STR_INIT("onnx.Mul"), MD_STR_INIT("onnx.Div"), MD_STR_INIT("onnx.Reciprocal"),
     "onnx.Mul onnx.Div onnx.Pow", true},
    {MD_STR_INIT("onnx.Add"), MD_STR_INIT("onnx.Sub"), MD_STR_INIT("onnx.Neg"),
     "onnx.Add onnx.Sub onnx.Sum", false},
};

const md_chain *md_chain_of(md_str op) {
    for (size_t i = 0; i < MD_COUNT_OF(chains); i++)
        if (md_str_equal(op, chains[i].join) || md_str_equal(op, chains[i].inverse_join))
            return &chains[i];
    return NULL;
}

/* Leaves the items as they are, since clearing them is much of the cost of a failed match. */
static void start_operands(md_operands *operands, const md_chain *chain) {
    operands->chain = chain;
    operands->count = 0;
}

static bool push(md_operands *operands, operand added) {
    if (operands->count == MOST_OPERANDS)
        return false;
    operands->items[operands->count++] = added;
    return true;
}

static bool flatten_pattern(const md_expr *pattern, bool is_inverted, md_operands *wanted) {
    if (pattern->kind != MD_EXPR_TERM || md_chain_of(pattern->text) != wanted->chain)
        return push(wanted, (operand){pattern, NULL, is_inverted});
    bool inverts = md_str_equal(pattern->text, wanted->chain->inverse_join);
    for (size_t i = 0; i < pattern->count; i++)
        if (!flatten_pattern(pattern->items[i], is_inverted != (inverts && i > 0), wanted))
            return false;
    return true;
}

/* Terms fail soonest, and a literal may use names that the others bind. */
static int urgency(const md_matcher *matcher, const md_expr *pattern) {
    if (md_pattern_is_literal(pattern))
        return 0;
    return pattern->kind != MD_EXPR_NAME || md_rule_part(matcher->rule, pattern->text) ? 2 : 1;
}

static bool is_single_number(const md_value *value, int widest_rank, double *out_number) {
    const md_tensor *tensor = value->fact.tensor;
    if (!tensor || tensor->count != 1 || tensor->encoding != MD_ENCODING_RAW ||
        md_dtype_bits(tensor->dtype) > 64 || (tensor->rank > 1 && tensor->rank > widest_rank))
        return false;
    *out_number = md_tensor_float(tensor, 0);
    return true;
}

/* Appends the operands of the node that gives `whole`. False if it is no link of this chain. */
static bool split(operand whole, const md_graph *graph, md_operands *parts) {
    const md_chain *chain = parts->chain;
    const md_node *node = whole.value->producer;
    /* An attribute here is the old kind of broadcasting, which pairs the axes differently. */
    if (!node || node->graph != graph || node->attrs.count || node->input_count > 2 ||
        !md_node_input(node, 0))
        return false;
    operand first = {NULL, node->inputs[0], whole.is_inverted};
    operand second = {NULL, md_node_input(node, 1), whole.is_inverted};
    if (md_str_equal(node->op, chain->invert))
        return push(parts, (operand){NULL, first.value, !whole.is_inverted});
    if (!second.value)
        return false;
    double number;
    if (md_str_equal(node->op, chain->inverse_join)) {
        second.is_inverted = !whole.is_inverted;
        if (chain->is_product &&
            is_single_number(first.value, second.value->fact.type->rank, &number) && number == 1)
            return push(parts, second);
    } else if (chain->is_product && md_node_is(node, "onnx.Pow")) {
        if (!is_single_number(second.value, first.value->fact.type->rank, &number) ||
            (number != 2 && number != 3 && number != -1))
            return false;
        first.is_inverted = whole.is_inverted != (number < 0);
        return push(parts, first) && (number < 2 || push(parts, first)) &&
               (number < 3 || push(parts, first));
    } else if (!md_str_equal(node->op, chain->join) &&
               (chain->is_product || !md_node_is(node, "onnx.Sum"))) {
        return false;
    }
    return push(parts, first) && push(parts, second);
}

/* The negation or reciprocal of a small constant, or NULL. */
static md_status invert_constant(md_matcher *matcher, const md_chain *chain, md_value **value) {
    const md_tensor *tensor = (*value)->fact.tensor;
    *value = NULL;
    if (!tensor || tensor->count > MD_SMALL_TENSOR || tensor->encoding != MD_ENCODING_RAW ||
        !md_dtype_is_float(tensor->dtype))
        return MD_OK;
    md_builder builder = md_builder_for(matcher->root->graph);
    md_tensor *inverse;
    MD_TRY(md_tensor_create(builder.arena, tensor->dtype, tensor->rank, tensor->dims, &inverse));
    for (size_t i = 0; i < tensor->count; i++) {
        double element = md_tensor_float(tensor, i);
        md_tensor_set_float(inverse, i, chain->is_product ? 1 / element : -element);
        /* Near the ends of the range, a reciprocal overflows or loses its digits. */
        if (chain->is_product &&
            !(fabs(md_tensor_float(inverse, i) * element - 1) <= md_dtype_epsilon(tensor->dtype)))
            return MD_OK;
    }
    return md_builder_constant(&builder, inverse, value);
}

static md_status match_number(md_matcher *matcher, const md_goal *goal, operand wanted,
                              operand found) {
    double number;
    if (!is_single_number(found.value, goal->widest_rank, &number))
        return MD_OK;
    bool is_product = goal->wanted->chain->is_product;
    if (wanted.is_inverted != found.is_inverted)
        number = is_product ? 1 / number : -number;
    md_str what = wanted.is_inverted ? MD_STR("the divisor") : MD_STR("the factor");
    return md_match_literal(matcher, wanted.pattern, is_product ? what : MD_STR("the addend"),
                            md_datum_float(number), found.value->fact.type->dtype, goal->next);
}

static md_status match_operand(md_matcher *matcher, const md_goal *goal) {
    operand wanted = {goal->pattern, NULL, goal->wanted->items[goal->index].is_inverted};
    operand found = {NULL, goal->value, goal->is_swapped};
    if (md_pattern_is_literal(wanted.pattern))
        return match_number(matcher, goal, wanted, found);
    md_goal plain = *goal;
    if (wanted.is_inverted != found.is_inverted) {
        if (urgency(matcher, wanted.pattern) != 1)
            return MD_OK;
        MD_TRY(invert_constant(matcher, goal->wanted->chain, &plain.value));
    }
    return plain.value ? md_match_value(matcher, &plain) : MD_OK;
}

/* Pairs the pattern's operand at goal->index with each of the graph's that is still free. */
static md_status pair_operands(md_matcher *matcher, const md_goal *goal) {
    if (goal->index == goal->wanted->count)
        return md_match_attempt(matcher, goal->next);
    for (size_t i = 0; i < goal->found->count; i++) {
        if (goal->taken & (1U << i))
            continue;
        md_goal rest = *goal;
        rest.index++;
        rest.taken |= 1U << i;
        md_goal pair = *goal;
        pair.pursue = match_operand;
        pair.next = &rest;
        pair.pattern = goal->wanted->items[goal->index].pattern;
        pair.value = goal->found->items[i].value;
        pair.is_swapped = goal->found->items[i].is_inverted;
        MD_TRY(md_match_attempt(matcher, &pair));
    }
    return MD_OK;
}

static md_status split_at(md_matcher *matcher, const md_goal *goal, size_t at);

/* The operands before goal->index are settled. Any later one may be split further. */
static md_status choose_operands(md_matcher *matcher, const md_goal *goal) {
    const md_operands *found = goal->found;
    if (found->count == goal->wanted->count) {
        md_goal pairs = {pair_operands, goal->next, .wanted = goal->wanted, .found = found};
        for (size_t i = 0; i < found->count; i++)
            if (!found->items[i].value->fact.tensor &&
                found->items[i].value->fact.type->rank > pairs.widest_rank)
                pairs.widest_rank = found->items[i].value->fact.type->rank;
        MD_TRY(md_match_attempt(matcher, &pairs));
    }
    for (size_t at = goal->index; at < found->count && goal->taken < MOST_NODES; at++)
        MD_TRY(split_at(matcher, goal, at));
    return MD_OK;
}

/* `finer` came of splitting `node`, at `at`. Here goal->taken counts the nodes that were split. */
static md_status go_on_from(md_matcher *matcher, const md_goal *goal, size_t at, md_node *node,
                            const md_operands *finer) {
    if (matcher->is_done || finer->count > goal->wanted->count)
        return MD_OK;
    md_goal further = {choose_operands,        goal->next,     .index = at,
                       .wanted = goal->wanted, .found = finer, .taken = goal->taken + 1};
    MD_PUSH(matcher->env.arena, &matcher->nodes, node);
    MD_TRY(md_match_attempt(matcher, &further));
    matcher->nodes.count -= !matcher->is_done;
    return MD_OK;
}

static md_status split_at(md_matcher *matcher, const md_goal *goal, size_t at) {
    const md_operands *found = goal->found;
    if (matcher->is_done || !found->items[at].value->producer)
        return MD_OK;
    md_operands finer;
    start_operands(&finer, found->chain);
    for (size_t i = 0; i < at; i++)
        push(&finer, found->items[i]);
    bool has_room = split(found->items[at], matcher->root->graph, &finer);
    for (size_t i = at + 1; i < found->count && has_room; i++)
        has_room = push(&finer, found->items[i]);
    return has_room ? go_on_from(matcher, goal, at, found->items[at].value->producer, &finer)
                    : MD_OK;
}

md_status md_match_chain(md_matcher *matcher, const md_goal *goal, const md_chain *chain) {
    md_operands written;
    md_operands parts;
    start_operands(&written, chain);
    start_operands(&parts, chain);
    /* Most attempts end here, before the pattern has been looked at. */
    if (!split((operand){NULL, goal->value, false}, matcher->root->graph, &parts) ||
        !flatten_pattern(goal->pattern, false, &written))
        return MD_OK;
    md_operands wanted;
    start_operands(&wanted, chain);
    int urgencies[MOST_OPERANDS];
    for (size_t i = 0; i < written.count; i++)
        urgencies[i] = urgency(matcher, written.items[i].pattern);
    for (int level = 2; level >= 0; level--)
        for (size_t i = 0; i < written.count; i++)
            if (urgencies[i] == level)
                push(&wanted, written.items[i]);
    return go_on_from(matcher, &(md_goal){.next = goal->next, .wanted = &wanted}, 0,
                      goal->value->producer, &parts);
}
