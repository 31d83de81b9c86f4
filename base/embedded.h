/* YAML that was parsed at build time, so that start-up pays only for the items it uses.
 * tools/embed.c writes the tables. An item is a document, or an entry of a top-level list. */
#ifndef MD_BASE_EMBEDDED_H
#define MD_BASE_EMBEDDED_H

#include "base/yaml.h"

typedef struct md_embedded_item {
    const char *file; /* From the project's root: "rules/lift/gelu.yaml". */
    const char *kind; /* The item's first key: "operator", "rule", "function". */
    const char *name; /* That key's value; or, if that is a map, its `name`. */
    const char *code; /* The tree, for md_embedded_decode. */
} md_embedded_item;

typedef struct md_embedded {
    const md_embedded_item *items; /* By file name, and then as written. */
    const uint32_t *by_name;       /* Indices of the items, sorted by name and then kind. */
    size_t count;
} md_embedded;

extern const md_embedded md_embedded_operators; /* All YAML under ir/ops. */
extern const md_embedded md_embedded_rules;     /* All YAML under rules. */

/* NULL if there is no such item. No two items that have a name share it and their kind. */
const md_embedded_item *md_embedded_find(const md_embedded *set, const char *kind, md_str name);
MD_MUST_USE md_status md_embedded_decode(md_arena *arena, const md_embedded_item *item,
                                         const md_yaml **out_tree);

#endif
