#include "cli/placement.h"

#include "pipeline/plugins/plugins.h"
#include "pipeline/run.h"

enum { MOST_FALLBACKS_SHOWN = 12 };

md_status cli_create_devices(cli_call *call, md_devices **out_devices) {
    MD_TRY(md_run_create_devices(call->arena, &call->placing, out_devices));
    MD_TRY(md_plugins_extend_devices(*out_devices, &call->conversion.plugin_folders, &call->said));
    for (size_t i = 0; i < call->said.count; i++)
        cli_note(call, "warning: %s", call->said.items[i].data);
    md_str name = call->placing.device;
    return name.size ? md_devices_check_name(*out_devices, name) : MD_OK;
}

static bool is_said(const cli_call *call, md_str warning, md_status outcome) {
    for (size_t i = 0; i < call->said.count; i++)
        if (md_str_equal(call->said.items[i], warning))
            return true;
    return outcome &&
           md_str_find(md_str_of(md_status_message(outcome)), warning) != MD_STR_NOT_FOUND;
}

void cli_note_other_warnings(cli_call *call, md_model *model, md_status outcome) {
    md_strs *warnings = &model->warnings;
    size_t kept = 0;
    for (size_t i = 0; i < warnings->count; i++)
        if (!is_said(call, warnings->items[i], outcome))
            warnings->items[kept++] = warnings->items[i];
    warnings->count = kept;
    cli_note_warnings(call, model);
}

md_status cli_note_placement(cli_call *call, const md_session *session) {
    const md_device *device = md_session_device(session);
    md_str asked = call->placing.device;
    if (asked.size && !md_str_equal(asked, device->name))
        cli_note(call, "%s is %s: %.*s", asked.data, device->name.data,
                 MD_STR_ARG(device->description));
    for (size_t i = 0; i < device->notices->count; i++)
        cli_note(call, "%s", device->notices->items[i].data);
    const md_refusals *fallbacks = md_session_fallbacks(session);
    for (size_t i = 0; i < fallbacks->count && i < MOST_FALLBACKS_SHOWN; i++) {
        md_str text;
        MD_TRY(md_refusal_describe(call->arena, &fallbacks->items[i], &text));
        cli_note(call, "%s", text.data);
    }
    if (fallbacks->count > MOST_FALLBACKS_SHOWN)
        cli_note(call, "%zu more fall back; --json lists them all",
                 fallbacks->count - MOST_FALLBACKS_SHOWN);
    return MD_OK;
}

md_status cli_add_fallbacks_json(md_arena *arena, const md_session *session, json_t *root) {
    const md_allocator *allocator = arena->allocator;
    const md_refusals *fallbacks = md_session_fallbacks(session);
    MD_TRY(md_json_set(allocator, root, MD_STR("fallbacks"), json_array()));
    for (size_t i = 0; i < fallbacks->count; i++) {
        const md_refusal *fallback = &fallbacks->items[i];
        json_t *entry =
            json_pack("{so so so so so}", "node", md_json_string(allocator, fallback->node->id),
                      "op", md_json_string(allocator, fallback->node->op), "declined_by",
                      md_json_string(allocator, fallback->device), "device",
                      md_json_string(allocator, fallback->fallback), "reason",
                      md_json_string(allocator, fallback->reason));
        MD_TRY(md_json_append(json_object_get(root, "fallbacks"), entry));
    }
    return MD_OK;
}

void cli_add_group(md_text *text, const md_node_group *nodes) {
    enum { MOST_NODES_SHOWN = 8 };
    for (size_t i = 0; i < nodes->count && i < MOST_NODES_SHOWN; i++)
        md_text_format(text, "%s%.*s", i ? " + " : "", MD_STR_ARG(nodes->items[i]->id));
    if (nodes->count > MOST_NODES_SHOWN)
        md_text_format(text, " + %zu more", nodes->count - MOST_NODES_SHOWN);
}

md_status cli_append_ids(const md_allocator *allocator, json_t *list, const md_node_group *nodes) {
    for (size_t i = 0; i < nodes->count; i++)
        MD_TRY(md_json_append(list, md_json_string(allocator, nodes->items[i]->id)));
    return MD_OK;
}
