/* Operator definitions, put into words and into JSON. */
#ifndef MD_PIPELINE_DESCRIBE_H
#define MD_PIPELINE_DESCRIBE_H

#include "formats/json_write.h"
#include "ir/opdef.h"

/* One input, output, attribute or other part of a definition, over all its versions. */
typedef struct md_description_row {
    const char *part; /* "input" */
    md_str name, type, notes;
} md_description_row;

typedef struct md_description {
    md_str versions; /* "1, 7, 9; removed at 10" */
    MD_VEC(md_description_row) signature;
    /* Meaning, hardware and cost. These have a `part` and `notes`, and perhaps a name. */
    MD_VEC(md_description_row) details;
} md_description;

MD_MUST_USE md_status md_opdef_describe(md_arena *arena, const md_opdef *def,
                                        md_description *out_description);
/* Appends an object that spells out every version. */
MD_MUST_USE md_status md_opdef_append_json(md_arena *arena, const md_opdef *def, json_t *array);
/* The reference manual of these operators, by category. */
MD_MUST_USE md_status md_opdefs_write_markdown(md_arena *arena, const md_opdef *const *defs,
                                               size_t count, md_text *text);

#endif
