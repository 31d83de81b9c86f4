/* One line of the manifest. docs/migrating.md gives its keys. */
#ifndef MD_PIPELINE_MIGRATE_LINE_H
#define MD_PIPELINE_MIGRATE_LINE_H

#include "formats/json.h"
#include "ir/journal.h"

typedef enum md_state {
    MD_STATE_VERIFIED,
    MD_STATE_UNVERIFIED,
    MD_STATE_FAILED,
    MD_STATE_COUNT,
} md_state;

#define MD_EVIDENCE_RECORDED "matched recorded outputs"
#define MD_EVIDENCE_CONSISTENT "consistent with itself"

typedef struct md_line {
    md_arena *arena;
    json_t *json;
    md_str text; /* Empty, or the JSON as it was read, while that is unchanged. */
} md_line;

const char *md_state_name(md_state state);

/* A line ends with `arena`. Parsing borrows `text`. */
MD_MUST_USE md_status md_line_create(md_arena *arena, md_line *out_line);
MD_MUST_USE md_status md_line_parse(md_arena *arena, md_str text, md_line *out_line);
MD_MUST_USE md_status md_line_print(md_line *line, md_str *out_text); /* With no newline. */

static inline md_str md_line_text(const md_line *line, const char *key) {
    return md_json_str(json_object_get(line->json, key));
}

md_state md_line_state(const md_line *line);
/* The file within `folder` that a key names, or empty. A name that leaves it is refused. */
MD_MUST_USE md_status md_line_path(const md_line *line, md_str folder, const char *key,
                                   md_str *out_path);

/* Takes `value`. */
MD_MUST_USE md_status md_line_set(md_line *line, const char *key, json_t *value);
/* Empty text gives null. */
MD_MUST_USE md_status md_line_set_text(md_line *line, const char *key, md_str text);
/* Does nothing where there are none. */
MD_MUST_USE md_status md_line_set_texts(md_line *line, const char *key, md_strs texts);
/* Makes it unverified, since its output is no longer the one that was checked. */
MD_MUST_USE md_status md_line_set_edited(md_line *line, md_str reason);
/* Counts the pending rewrites, in all and by rule. */
MD_MUST_USE md_status md_line_set_pending(md_line *line, const md_journal *journal);

#endif
