/* A plugin's devices, as back ends. */
#include "pipeline/plugins/kernels.h"
#include "pipeline/plugins/plugins.h"

static md_status allocate(md_device *device, size_t size_bytes, void **out_memory) {
    const md_plugged_device *plugged = device->state;
    *out_memory = plugged->api->allocate(plugged->handle, size_bytes);
    return *out_memory ? MD_OK : md_error(MD_ERR_LIMIT, "the device's memory is exhausted");
}

static void release(md_device *device, void *memory) {
    const md_plugged_device *plugged = device->state;
    plugged->api->release(plugged->handle, memory);
}

static md_dtype stored_as(const md_device *device, md_dtype dtype) {
    const md_plugged_device *plugged = device->state;
    md_dtype stored = md_dtype_of_code(plugged->api->stored_as((int32_t)dtype));
    return stored ? stored : dtype;
}

static md_plugin_tensor tensor_at(const md_access *access) {
    md_plugin_tensor tensor = md_plugin_tensor_of(access->array);
    tensor.memory = access->block->memory;
    tensor.offset_bytes = access->offset_bytes;
    return tensor;
}

static md_status upload(const md_step *step) {
    const md_plugged_device *plugged = step->device->state;
    md_plugin_tensor target = tensor_at(&step->outputs[0]);
    md_plugin_message message = {{0}};
    if (plugged->api->upload(plugged->handle, md_access_data(&step->inputs[0]), &target, &message))
        return MD_OK;
    return md_error(MD_ERR_IO, "%s", md_plugin_message_text(&message));
}

static md_status download(const md_step *step) {
    const md_plugged_device *plugged = step->device->state;
    md_plugin_tensor source = tensor_at(&step->inputs[0]);
    md_plugin_message message = {{0}};
    if (plugged->api->download(plugged->handle, &source, md_access_data(&step->outputs[0]),
                               &message))
        return MD_OK;
    return md_error(MD_ERR_IO, "%s", md_plugin_message_text(&message));
}

static void close_device(void *resource) {
    const md_plugged_device *plugged = resource;
    if (plugged->api->close)
        plugged->api->close(plugged->handle);
}

static md_status describe_device(md_device *device, const md_plugin_listing *plugin) {
    static const md_kernel upload_kernel = {"upload", .launch = upload};
    static const md_kernel download_kernel = {"download", .launch = download};
    const md_plugin_device *api = ((const md_plugged_device *)device->state)->api;
    const md_kernel **tables;
    MD_NEW(device->arena, tables, 2);
    MD_TRY(md_plugin_kernel_table(plugin, api->name, &tables[0]));
    device->kernel_tables = tables;
    device->is_simulator = api->is_simulator;
    device->flops_per_second = api->flops_per_second;
    device->bytes_per_second = api->bytes_per_second;
    device->transfer_bytes_per_second = api->transfer_bytes_per_second;
    device->stream_count = 1;
    device->allocate = allocate;
    device->release = release;
    device->upload = &upload_kernel;
    device->download = &download_kernel;
    device->stored_as = api->stored_as ? stored_as : NULL;
    return md_str_format(device->arena, &device->description, "%s (plugin %s)",
                         api->description ? api->description : api->name, plugin->name.data);
}

static md_status open_device(md_device *device, md_str variant) {
    md_plugin_listing *plugin = (md_plugin_listing *)device->backend->detail;
    md_plugged_device *plugged;
    md_plugin_message message = {{0}};
    MD_TRY(md_plugin_load(plugin));
    MD_NEW(device->arena, plugged, 1);
    for (size_t i = 0; i < plugin->device_apis.count; i++)
        if (md_str_is(device->name, plugin->device_apis.items[i].name))
            plugged->api = &plugin->device_apis.items[i];
    if (!plugged->api)
        return md_error(MD_ERR_NOT_FOUND,
                        "plugin '%s' lists it, and its library has no such device",
                        plugin->name.data);
    if (!plugged->api->open(&plugged->handle, &message))
        return md_error(MD_ERR_NOT_FOUND, "%s", md_plugin_message_text(&message));
    MD_TRY(md_arena_defer(device->arena, close_device, plugged));
    device->state = plugged;
    return describe_device(device, plugin);
}

static md_status add_backend(md_devices *devices, md_plugin_listing *plugin,
                             const md_listed_device *listed, md_strs *warnings) {
    md_backend *backend;
    MD_NEW(plugin->arena, backend, 1);
    *backend = (md_backend){listed->name.data, listed->kind.data, open_device, .detail = plugin};
    md_status conflict = md_devices_add_backend(devices, backend);
    if (!conflict || md_status_code(conflict) == MD_ERR_MEMORY)
        return conflict;
    md_str warning;
    md_status noted =
        md_str_format(plugin->arena, &warning, "a device of plugin '%s' is not used: %s",
                      plugin->name.data, md_status_message(conflict));
    md_status_free(conflict);
    MD_TRY(noted);
    MD_PUSH(plugin->arena, warnings, warning);
    return MD_OK;
}

md_status md_plugins_extend_devices(md_devices *devices, const md_strs *folders,
                                    md_strs *warnings) {
    md_arena *arena = md_devices_arena(devices);
    md_plugin_catalog catalog;
    MD_TRY(md_plugins_find(arena, folders, &catalog));
    for (size_t i = 0; i < catalog.faults.count; i++)
        MD_PUSH(arena, warnings, catalog.faults.items[i]);
    for (size_t i = 0; i < catalog.plugins.count; i++) {
        md_plugin_listing *plugin = catalog.plugins.items[i];
        const md_kernel *table;
        for (size_t j = 0; j < plugin->devices.count; j++)
            MD_TRY(add_backend(devices, plugin, &plugin->devices.items[j], warnings));
        if (!plugin->operators.count)
            continue;
        MD_TRY(md_plugin_lazy_table(plugin, &table));
        MD_TRY(md_devices_add_kernels(devices, MD_STR("cpu"), table));
    }
    return MD_OK;
}
