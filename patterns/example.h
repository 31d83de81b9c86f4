/* Small graphs written as terms, on which rules are tried. Each function replaces the model's
 * graph, and leaves its types inferred. */
#ifndef MD_PATTERNS_EXAMPLE_H
#define MD_PATTERNS_EXAMPLE_H

#include "base/random.h"
#include "patterns/rule.h"

/* From a map with `given`, `graph`, and perhaps `let` and `opset`: see docs/rules.md. */
MD_MUST_USE md_status md_example_build(md_model *model, md_arena *scratch, const md_yaml *example);

/* Writes a rule's pattern as a graph, with a random guess for all that it leaves open. Most guesses
 * give an error, or a graph that the rule's guards decline. */
MD_MUST_USE md_status md_example_guess(md_model *model, md_arena *scratch, const md_rule *rule,
                                       md_random *random);

/* The steps of both. `builder` must outlive `*out_env`. */
MD_MUST_USE md_status md_example_start(md_model *model, md_arena *scratch, int opset,
                                       md_builder *builder, md_env *out_env);
/* Binds `name` to a new input of a type such as "float32[N, 8]", or to a weight with seeded values
 * if "constant " stands before that. */
MD_MUST_USE md_status md_example_give(md_env *env, md_str name, md_str type);
MD_MUST_USE md_status md_example_finish(md_env *env, md_datum result);

#endif
