/* Regular expressions (PCRE2) for choosing rules, nodes and files by name. */
#ifndef MD_BASE_REGEX_H
#define MD_BASE_REGEX_H

#include "base/str.h"

typedef struct md_regex md_regex; /* One thread at a time may use it. */

/* The result ends with `arena`. A faulty pattern is MD_ERR_USAGE. */
MD_MUST_USE md_status md_regex_compile(md_arena *arena, md_str pattern, md_regex **out_regex);
/* The same, for a pattern that must match all of a text. */
MD_MUST_USE md_status md_regex_compile_whole(md_arena *arena, md_str pattern, md_regex **out_regex);
/* Looks anywhere in `text`. A search that would take too long is MD_ERR_LIMIT. */
MD_MUST_USE md_status md_regex_search(md_regex *regex, md_str text, bool *out_is_found);

enum { MD_REGEX_MOST_STEPS = 1000000 };
/* For later searches, which otherwise get the most. */
void md_regex_limit_steps(md_regex *regex, uint32_t step_count);

typedef MD_VEC(md_regex *) md_regexes;

/* Appends one for each pattern. */
MD_MUST_USE md_status md_regexes_compile(md_arena *arena, const md_strs *patterns,
                                         md_regexes *regexes);
/* Whether any of them is found in `text`. */
MD_MUST_USE md_status md_regexes_match(const md_regexes *regexes, md_str text, bool *out_matches);

#endif
