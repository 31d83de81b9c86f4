/* TensorFlow spells a `for` loop as a While with counters, and with lists that it fills one item
 * at a time. ONNX's Loop counts and stacks by itself. This finds what can be left to it. */
#ifndef MD_PATTERNS_PASSES_LOOP_PLAN_H
#define MD_PATTERNS_PASSES_LOOP_PLAN_H

#include "ir/graph.h"

typedef enum md_loop_role {
    MD_LOOP_CARRIED,
    MD_LOOP_COUNTER,  /* It equals the number of the trip, and nothing reads it after the loop. */
    MD_LOOP_ALL_ROWS, /* A blank list, in which each trip sets the item with its own number. */
    MD_LOOP_LAST_ROW, /* A blank list of one item, which each trip sets. */
} md_loop_role;

typedef struct md_loop_plan {
    const md_node *loop;
    const md_graph *condition, *step;
    md_loop_role *roles; /* One for each variable. */
    /* If there are any, the loop runs as often as the least of these says. Each is a constant or
     * a value from outside the loop. */
    md_values bounds;
} md_loop_plan;

/* `loop` has its variables as inputs and outputs, and two subgraphs: its condition and its step. */
MD_MUST_USE md_status md_loop_plan_make(md_arena *arena, const md_node *loop,
                                        md_loop_plan *out_plan);

/* The item that was set, given the step's result for a list of rows, or a copy of that result. */
md_value *md_loop_written_item(md_value *list);
/* The zeros that a blank list was made from; NULL for any other value. */
md_value *md_loop_blank_rows(const md_value *list);

#endif
