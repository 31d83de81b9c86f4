/* A graph's inputs, read from files. Each function takes one object for each of the graph's
 * inputs, zeroed where none has been given yet. What is read lives in `arena`. */
#ifndef MD_PIPELINE_FEED_H
#define MD_PIPELINE_FEED_H

#include "ir/model.h"
#include "ir/object.h"

/* Reads each input_N.pb or input_N.npy for the input that its tensor names, or else for the Nth
 * input, counting those without a default first. */
MD_MUST_USE md_status md_feed_folder(md_arena *arena, const md_graph *graph, const char *folder,
                                     md_object *inputs);

/* Reads "NAME=FILE", NUL-terminated, and replaces what that input had. FILE alone will do for a
 * graph that needs one input. */
MD_MUST_USE md_status md_feed_argument(md_arena *arena, const md_graph *graph, md_str argument,
                                       md_object *inputs);

/* Gives an object what only its input's type can tell: that it is optional, or the type of an empty
 * sequence's items. */
MD_MUST_USE md_status md_feed_adapt(md_arena *arena, const md_graph *graph, size_t index,
                                    md_object *object);

/* Names an input that is missing, or that does not fit its declared type, with what was expected.
 * A named size that takes two values is a warning on the model. */
MD_MUST_USE md_status md_feed_check(md_arena *arena, const md_graph *graph,
                                    const md_object *inputs);

#endif
