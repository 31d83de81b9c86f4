/* Users' operator definitions. */
#ifndef MD_IR_OPDEF_USER_H
#define MD_IR_OPDEF_USER_H

#include "ir/model.h"
#include "ir/opdef.h"

/* Adds the definitions in the YAML files at or under `paths`. The error lists every faulty one,
 * by file and line. What is only doubtful becomes a warning of the model. */
MD_MUST_USE md_status md_opdefs_load(md_model *model, const md_strs *paths);

/* The same for a text, which must live as long as the model. With `yields`, a definition whose name
 * a user's already has is passed over. */
MD_MUST_USE md_status md_opdefs_add_text(md_model *model, md_str file, md_str text, bool yields);

/* Adds those that the model's recipe holds, unless their names are taken, and then leaves the
 * text of all users' definitions in the recipe. A second call changes nothing. */
MD_MUST_USE md_status md_opdefs_sync_recipe(md_model *model);

/* Lists users' operators in the model's meta, as "needs", which a YAML shows. */
MD_MUST_USE md_status md_opdefs_note_needs(md_model *model);

/* Finds what parsing cannot: unknown names, functions and operators in a definition's expressions,
 * and a default that fails its validator. Errors start with the line. */
MD_MUST_USE md_status md_opdef_verify(md_model *model, const md_opdef *def);

#endif
