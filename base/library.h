/* Shared libraries that are loaded on first use. */
#ifndef MD_BASE_LIBRARY_H
#define MD_BASE_LIBRARY_H

#include "base/status.h"

#include <stddef.h>

/* A function, and where its address goes in a struct of pointers. A table ends with no name. */
typedef struct md_symbol {
    const char *name;
    size_t offset;
} md_symbol;

#define MD_SYMBOL(type, member)                                                                    \
    { #member, offsetof(type, member) }

/* Loads a library for as long as the process lasts, since drivers leave threads behind. One that is
 * missing, or lacks a symbol, is MD_ERR_NOT_FOUND. */
MD_MUST_USE md_status md_library_load(const char *path, const md_symbol *symbols,
                                      void *out_functions);

/* The same for one that the Python package carries beside the program, and others take from the
 * system. */
MD_MUST_USE md_status md_library_load_carried(const char *name, const md_symbol *symbols,
                                              void *out_functions);

/* The two halves of loading, for a caller that tries several paths, or has its own words for a
 * wrong library. The second gives the name of the first symbol that is missing, or NULL. */
MD_MUST_USE md_status md_library_open(const char *path, void **out_library);
const char *md_library_bind(void *library, const md_symbol *symbols, void *out_functions);

#endif
