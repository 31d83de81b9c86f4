#include "cli/placement.h"

static const md_option options[] = {
    {"plugins", MD_OPTION_TEXTS, 0, "DIR", "look for plugins in this folder too"},
    {0},
};

static md_status print_json(md_arena *arena, const md_device_entries *entries) {
    const md_allocator *allocator = arena->allocator;
    json_t *root;
    MD_TRY(md_json_keep(arena, json_array(), &root));
    for (size_t i = 0; i < entries->count; i++) {
        const md_device_entry *entry = &entries->items[i];
        const md_device *device = entry->device;
        json_t *row =
            json_pack("{so ss sb sb so}", "name", md_json_string(allocator, entry->name), "kind",
                      entry->kind, "present", device != NULL, "simulator",
                      device && device->is_simulator, device ? "description" : "reason",
                      md_json_string(allocator, device ? device->description : entry->reason));
        MD_TRY(md_json_append(root, row));
    }
    return cli_print_json(root);
}

static md_status list_devices(cli_call *call) {
    md_devices *devices;
    md_device_entries entries;
    call->conversion.plugin_folders = *(const md_strs *)call->options;
    MD_TRY(cli_create_devices(call, &devices));
    MD_TRY(md_devices_list(devices, &entries));
    if (call->wants_json)
        return print_json(call->arena, &entries);
    cli_table table = {.column_count = 4};
    for (size_t i = 0; i < entries.count; i++) {
        const md_device_entry *entry = &entries.items[i];
        const md_device *device = entry->device;
        const char *state = !device ? "absent" : device->is_simulator ? "simulator" : "present";
        md_str details = device ? device->description : entry->reason;
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(entry->name)));
        MD_TRY(cli_table_add(call, &table, "%s", entry->kind));
        MD_TRY(cli_table_add(call, &table, "%s", state));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(details)));
    }
    return cli_table_print(call, &table);
}

const cli_command cli_devices = {
    .name = "devices",
    .usage = "",
    .summary = "list the devices that are present, and why the others are not",
    .examples = "mdconvert devices\n"
                "mdconvert devices --json\n",
    .shared_options = CLI_JSON,
    .options = options,
    .options_size = sizeof(md_strs),
    .run = list_devices,
};
