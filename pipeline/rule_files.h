/* Users' files of rules. A model's recipe keeps their text, so that replay needs no folder. */
#ifndef MD_PIPELINE_RULE_FILES_H
#define MD_PIPELINE_RULE_FILES_H

#include "ir/model.h"
#include "patterns/rewrite.h"

typedef struct md_user_rules {
    md_rule_file file; /* Named by its path where it has just been read, for messages. */
    md_str name;       /* Within its folder. */
    /* A model that has been through the rules goes through them once more for new ones, and replay
     * must do the same. This is the first of those rounds that had the file. */
    int64_t round;
} md_user_rules;

typedef MD_VEC(md_user_rules) md_user_rule_files;

/* Gives the files in the model's recipe, and then those under `folders` that it does not hold yet,
 * which it adds. They live as long as the model. */
MD_MUST_USE md_status md_rule_files_gather(md_model *model, const md_strs *folders,
                                           md_user_rule_files *out_files, bool *out_has_new);

/* Adds a file to the recipe of a model that has not been through the rules, unless it is there.
 * It must live as long as the model. */
MD_MUST_USE md_status md_rule_files_add(md_model *model, md_rule_file file);

/* Sets the files that are in force in `round`: a later one hides an earlier one of its name. */
MD_MUST_USE md_status md_rule_files_select(md_arena *arena, const md_user_rule_files *files,
                                           int64_t round, md_rewrite_settings *settings);

#endif
