/* A rewrite test as data. docs/rules.md lists its keys. */
#ifndef MD_TESTS_SUPPORT_REWRITE_CASE_H
#define MD_TESTS_SUPPORT_REWRITE_CASE_H

#include "base/yaml.h"
#include "ir/model.h"

/* The case's graph, with its types inferred. The model ends with `arena`. */
MD_MUST_USE md_status rewrite_case_build(md_arena *arena, const md_yaml *test,
                                         md_model **out_model);
/* Runs both on the same seeded inputs. They must agree within `tolerance`, relative to the largest
 * value; 0 asks for the same bits. */
MD_MUST_USE md_status rewrite_case_compare(md_arena *arena, const md_model *before,
                                           const md_model *after, uint64_t seed, double tolerance);
/* The highest risk in the journal, and the tolerance that it allows. */
md_risk rewrite_case_risk(const md_model *model);
double rewrite_case_tolerance(const md_model *model);

#endif
