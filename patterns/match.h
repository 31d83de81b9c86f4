/* Matches a rule's pattern at a node, by backtracking. What remains to be matched is a list of
 * goals on the C stack, so the depth is the pattern's, never the graph's. */
#ifndef MD_PATTERNS_MATCH_H
#define MD_PATTERNS_MATCH_H

#include "patterns/rule.h"

typedef struct md_matcher {
    const md_rule *rule;
    md_node *root;
    md_env env;       /* The names bound so far. */
    md_doubts doubts; /* From constants that are only near. */
    md_nodes nodes;   /* Those matched so far. */
    /* For near misses: one constant or attribute may be wrong, and `complaint` then says which. */
    bool is_lenient;
    md_str complaint;
    size_t steps, depth;
    /* Called for each way that the pattern matches, until it sets `is_done`. */
    md_status (*accept)(struct md_matcher *matcher);
    bool is_done;
} md_matcher;

MD_MUST_USE md_status md_match(md_matcher *matcher);

/* The rest is shared by the matcher's own files. */

typedef struct md_goal {
    md_status (*pursue)(md_matcher *matcher, const struct md_goal *goal);
    const struct md_goal *next;
    const md_expr *pattern;
    md_value *value;
    const md_view *view;
    size_t index;
    bool is_swapped;
    int widest_rank; /* Of the operands beside it, which a literal's constant must not pass. */
    const struct md_operands *wanted, *found;
    uint32_t taken; /* A bit for each of `found` that has been paired. */
} md_goal;

/* Pursues `goal`, which may be NULL, and unless that ends the search, undoes what it bound. */
MD_MUST_USE md_status md_match_attempt(md_matcher *matcher, const md_goal *goal);
MD_MUST_USE md_status md_match_value(md_matcher *matcher, const md_goal *goal);
/* Matches a number, `~number` or list against `actual`, and goes on to `next`. */
MD_MUST_USE md_status md_match_literal(md_matcher *matcher, const md_expr *pattern, md_str what,
                                       md_datum actual, md_dtype dtype, const md_goal *next);
bool md_pattern_is_literal(const md_expr *pattern);

/* Products or sums, whose operands match in any order and grouping. */
typedef struct md_chain {
    md_str join, inverse_join, invert;
    const char *roots;
    bool is_product;
} md_chain;

const md_chain *md_chain_of(md_str op); /* NULL unless it is Mul, Div, Add or Sub. */
MD_MUST_USE md_status md_match_chain(md_matcher *matcher, const md_goal *goal,
                                     const md_chain *chain);

#endif
