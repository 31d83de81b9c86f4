/* JSON from and to text, through Jansson, whose accessors accept NULL: lookups need no checks. */
#ifndef MD_FORMATS_JSON_H
#define MD_FORMATS_JSON_H

#include "base/str.h"

#include <jansson.h>

/* The tree lives until `arena` ends. A byte order mark is skipped, and a repeated key refused.
 * Errors give the line and column. */
MD_MUST_USE md_status md_json_parse(md_arena *arena, md_str text, json_t **out_root);

/* Borrowed from the tree, and empty if `value` is no string. */
static inline md_str md_json_str(const json_t *value) {
    return (md_str){json_string_value(value), json_string_length(value)};
}

static inline json_t *md_json_get(const json_t *object, md_str key) {
    return json_object_getn(object, key.data ? key.data : "", key.size);
}

/* `flags` are those of Jansson's json_dumps. */
MD_MUST_USE md_status md_json_print(md_arena *arena, const json_t *value, size_t flags,
                                    md_str *out_text);
/* A copy of a string, or the JSON of any other value. */
MD_MUST_USE md_status md_json_text(md_arena *arena, const json_t *value, md_str *out_text);

/* Whether `file` opens an object, and has `part` within its first few kilobytes. */
bool md_json_starts_object_with(md_str file, const char *part);

/* A member that must be there, and of this type. */
MD_MUST_USE md_status md_json_require(const json_t *object, const char *key, json_type type,
                                      json_t **out_member);

#endif
