/* YAML as a tree that knows its lines. Scalars stay text until a reader asks for a type. */
#ifndef MD_BASE_YAML_H
#define MD_BASE_YAML_H

#include "base/str.h"

enum { MD_YAML_DEEPEST = 400 };

typedef enum md_yaml_kind { MD_YAML_SCALAR, MD_YAML_LIST, MD_YAML_MAP } md_yaml_kind;

/* Lines and columns count from 1, and columns count characters. */
typedef struct md_yaml {
    union {
        const char *text;            /* NUL-terminated. */
        const struct md_yaml *items; /* A map's keys and values alternate. */
    };
    uint32_t count; /* Bytes, items or pairs. */
    uint32_t line, column;
    uint32_t end_line, end_column; /* Just past the node. */
    uint8_t kind;
    bool is_plain;  /* A scalar with no quotes and no string tag, or a collection in flow style. */
    bool is_binary; /* A scalar tagged !!binary; its text is still in base64. */
} md_yaml;

/* Gives a list with one item for each document that is not empty. Takes a BOM and UTF-16.
 * Resolves aliases and merge keys within a bound, and refuses a key that stands twice.
 * Errors start with "line L, column C". */
MD_MUST_USE md_status md_yaml_parse(md_arena *arena, md_str bytes, const md_yaml **out_documents);

/* These accept NULL and nodes of another kind, and then give nothing. */
md_str md_yaml_str(const md_yaml *node);
const md_yaml *md_yaml_get(const md_yaml *map, const char *key);
bool md_yaml_is(const md_yaml *node, md_yaml_kind kind);
bool md_yaml_is_null(const md_yaml *node); /* NULL, or a plain "", "~" or "null". */

/* Where one item may stand for a list of one: null has no items, and a scalar or map has one. */
size_t md_yaml_item_count(const md_yaml *node);
const md_yaml *md_yaml_item(const md_yaml *node, size_t index);

/* index < map->count */
const md_yaml *md_yaml_key(const md_yaml *map, size_t index);
const md_yaml *md_yaml_value(const md_yaml *map, size_t index);

/* Each fails with the node's line, and says what it expected. */
MD_MUST_USE md_status md_yaml_to_str(const md_yaml *node, md_str *out_value);
MD_MUST_USE md_status md_yaml_to_int(const md_yaml *node, int64_t *out_value);
MD_MUST_USE md_status md_yaml_to_double(const md_yaml *node, double *out_value);
MD_MUST_USE md_status md_yaml_to_bool(const md_yaml *node, bool *out_value);
MD_MUST_USE md_status md_yaml_expect(const md_yaml *node, md_yaml_kind kind);
MD_MUST_USE md_status md_yaml_require(const md_yaml *map, const char *key,
                                      const md_yaml **out_value);
/* Refuses a key that is not among `known`, which are separated by spaces, with a suggestion. */
MD_MUST_USE md_status md_yaml_check_keys(const md_yaml *map, const char *known);

/* MD_ERR_INVALID, as "line L: message". */
MD_MUST_USE MD_PRINTF(2, 3) __attribute__((returns_nonnull)) md_status
    md_yaml_error(const md_yaml *node, const char *format, ...);

#endif
