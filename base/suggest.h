/* Finds the name that a mistyped one was meant to be. */
#ifndef MD_BASE_SUGGEST_H
#define MD_BASE_SUGGEST_H

#include "base/str.h"

/* Start with {.typed = name}, and offer every candidate. */
typedef struct md_suggestion {
    md_str typed;
    md_str best; /* Empty while no candidate is close. */
    size_t distance;
} md_suggestion;

void md_suggestion_offer(md_suggestion *suggestion, md_str candidate);

/* "unknown WHAT 'typed'; did you mean 'best'?" */
MD_MUST_USE md_status md_suggestion_error(const md_suggestion *suggestion, md_code code,
                                          const char *what);

#endif
