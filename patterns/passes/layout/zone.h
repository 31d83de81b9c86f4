/* A set of nodes that could all work with their axes permuted, and what that would gain. */
#ifndef MD_PATTERNS_PASSES_LAYOUT_ZONE_H
#define MD_PATTERNS_PASSES_LAYOUT_ZONE_H

#include "base/map.h"
#include "patterns/passes/layout/operators.h"

typedef struct md_member {
    md_node *node;
    md_relayout relayout;
    bool is_dropped, is_sorted;
} md_member;

typedef MD_VEC(md_member *) md_members;

typedef struct md_zone {
    md_arena *arena;
    md_graph *graph;
    md_permutation permutation; /* From the members' layout to the one that is proposed. */
    md_members members;         /* Once chosen, in an order of execution. */
    md_word_map by_node;
} md_zone;

/* Gathers the nodes around `value`, and keeps those that it pays to permute: there would be fewer
 * Transposes, or as many with fewer of them beside a convolution. It may keep none. */
MD_MUST_USE md_status md_zone_choose(md_zone *zone, md_value *value);

/* Whether a member reads the value there as data, and so wants it permuted. */
bool md_zone_reads(const md_zone *zone, const md_use *use);
/* Whether a member gives the value, permuted. */
bool md_zone_gives(const md_zone *zone, const md_value *value);
/* Whether the node is a Transpose of the zone's graph and rank. Accepts NULL. */
bool md_zone_borders(const md_zone *zone, const md_node *node, md_permutation *out_permutation);

/* What it takes to bring an operand from outside into the proposed layout. */
typedef enum md_entry {
    MD_ENTRY_AS_IT_IS,   /* It has one element. */
    MD_ENTRY_FOLDED,     /* It is a constant. */
    MD_ENTRY_MERGED,     /* It comes from a Transpose, which takes on both permutations. */
    MD_ENTRY_TRANSPOSED, /* After an Unsqueeze, if it has fewer axes. */
} md_entry;

md_entry md_zone_entry(const md_zone *zone, const md_value *value);

#endif
