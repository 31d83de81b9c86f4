/* What the commands that use devices share. */
#ifndef MD_CLI_PLACEMENT_H
#define MD_CLI_PLACEMENT_H

#include "backends/session.h"
#include "cli/print.h"

/* By call->placing, whose device's name is checked at once. */
MD_MUST_USE md_status cli_create_devices(cli_call *call, md_devices **out_devices);

/* The model's warnings, but for those that were given for the devices, and one that `outcome`,
 * which may be MD_OK, is about to repeat. */
void cli_note_other_warnings(cli_call *call, md_model *model, md_status outcome);
/* Says which device `gpu` or `npu` came to mean, and which nodes fell back, and why. */
MD_MUST_USE md_status cli_note_placement(cli_call *call, const md_session *session);
/* Sets "fallbacks" in a JSON object. */
MD_MUST_USE md_status cli_add_fallbacks_json(md_arena *arena, const md_session *session,
                                             json_t *root);

void cli_add_group(md_text *text, const md_node_group *nodes); /* "blur + edges" */
MD_MUST_USE md_status cli_append_ids(const md_allocator *allocator, json_t *list,
                                     const md_node_group *nodes);

#endif
