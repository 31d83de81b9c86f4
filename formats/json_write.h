/* Building JSON with Jansson, from text that may not be UTF-8. */
#ifndef MD_FORMATS_JSON_WRITE_H
#define MD_FORMATS_JSON_WRITE_H

#include "ir/type.h"

#include <jansson.h>

/* A new string, in which each byte that is not UTF-8 stands as the text \xNN. NULL for lack of
 * memory, which json_pack and the json_*_new functions pass on as a failure. */
json_t *md_json_string(const md_allocator *allocator, md_str text);

/* Each takes `item`, and fails if it or the container is NULL. A key is treated as md_json_string.
 */
MD_MUST_USE md_status md_json_append(json_t *array, json_t *item);
MD_MUST_USE md_status md_json_set(const md_allocator *allocator, json_t *object, md_str key,
                                  json_t *item);

/* Integers, formulas as text, and null where a size is unknown. */
MD_MUST_USE md_status md_json_append_sizes(md_arena *arena, json_t *array, const md_dim *sizes,
                                           size_t count);
/* An object with a value's name, type, dtype and shape. */
MD_MUST_USE md_status md_json_append_typed(md_arena *arena, json_t *array, md_str name,
                                           const md_type *type);

/* Takes `json` and releases it when `arena` ends, for callers that return early. NULL fails. */
MD_MUST_USE md_status md_json_keep(md_arena *arena, json_t *json, json_t **out_json);

#endif
