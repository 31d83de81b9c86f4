/* From a definition's YAML to an md_opdef. Private to the registry. */
#ifndef MD_IR_OPDEF_COMPILE_H
#define MD_IR_OPDEF_COMPILE_H

#include "base/map.h"
#include "ir/opdef.h"

struct md_opdefs {
    md_arena *arena;
    md_map by_name; /* Also by the operator that a definition binds. */
    md_strs user_names;
    MD_VEC(md_attrs) user_files; /* As the recipe holds them. */
    const md_yaml *type_groups;  /* Decoded on first use. */
    md_opdefs *builtins; /* NULL, or a set with no users' definitions that outlives this one. */
};

typedef struct md_opdef_text {
    md_str file;
    const md_yaml *tree;
    const md_yaml *defaults; /* NULL, or what the file gives each definition that lacks it. */
    bool is_builtin;
} md_opdef_text;

/* Errors start with the line. The result is not yet in the registry. */
MD_MUST_USE md_status md_opdef_compile(md_opdefs *opdefs, const md_opdef_text *text,
                                       md_opdef **out_def);
/* Fills a signature whose `version` is set. */
MD_MUST_USE md_status md_signature_compile(md_opdefs *opdefs, const md_yaml *tree,
                                           md_signature *signature);
MD_MUST_USE md_status md_attr_defs_compile(md_arena *arena, const md_yaml *list,
                                           md_signature *signature);

MD_MUST_USE md_status md_opdef_compile_expressions(md_opdefs *opdefs, md_opdef *def);
/* Refuses a body that leads back to itself, and marks one that reaches a random operator. */
MD_MUST_USE md_status md_opdef_follow_calls(md_opdefs *opdefs, md_opdef *def);
/* Whether a `reference` is written out in primitives, and is not just a name. */
bool md_reference_is_body(const md_opdef *def, const md_yaml *reference);

/* The input that "same_as_NAME" names, or NULL for any other node. "same_as_input" means the first,
 * unless one has that name. */
MD_MUST_USE md_status md_read_same_as(const md_yaml *node, const md_port_defs *inputs,
                                      md_port_def **out_input);
/* A key that is true, false, "since N" or "until N"; false if it is absent. */
MD_MUST_USE md_status md_read_flag(const md_yaml *map, const char *key, int version,
                                   bool *out_flag);
/* Leaves *value as it is if the key is absent. */
MD_MUST_USE md_status md_read_count(const md_yaml *map, const char *key, int most, int *value);
/* Checks the keys of an input, output or attribute, and reads its name, `since` and `until`. */
MD_MUST_USE md_status md_read_entry(const md_yaml *entry, const char *known_keys, int version,
                                    md_str *out_name, bool *out_applies);
/* "line L: unknown WHAT 'text'; did you mean ...?", unless it is among the words of `known`. */
MD_MUST_USE md_status md_expect_word(const md_yaml *node, const char *known, const char *what);

#endif
