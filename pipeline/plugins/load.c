/* Opens a plugin's library, and checks all that it offers before any of it is used. */
#include "pipeline/plugins/catalog.h"

#include "base/file.h"
#include "base/reason.h"

#include <dlfcn.h>
#include <link.h>

/* The loader maps a library that is cut short, and then dies on reading it. */
static md_status check_is_whole(md_str bytes) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (bytes.size < sizeof header || !md_str_starts_with(bytes, ELFMAG))
        return md_error(MD_ERR_INVALID, "it is no shared library");
    memcpy(&header, bytes.data, sizeof header);
    for (size_t i = 0; header.e_phentsize == sizeof segment && i < header.e_phnum; i++) {
        md_str entry = md_str_slice(md_str_slice(bytes, header.e_phoff, bytes.size),
                                    i * sizeof segment, (i + 1) * sizeof segment);
        if (entry.size == sizeof segment)
            memcpy(&segment, entry.data, sizeof segment);
        if (entry.size < sizeof segment || segment.p_offset > bytes.size ||
            segment.p_filesz > bytes.size - segment.p_offset)
            return md_error(MD_ERR_INVALID, "it is cut short");
    }
    return MD_OK;
}

static void close_library(void *library) {
    dlclose(library);
}

static md_status open_library(md_plugin_listing *plugin, const md_plugin **out_offer) {
    md_str bytes;
    MD_TRY(md_file_map(plugin->arena, plugin->library.data, &bytes));
    MD_TRY_IN(check_is_whole(bytes), "'%s'", plugin->library.data);
    void *library = dlopen(plugin->library.data, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return md_error(MD_ERR_INVALID, "%s", dlerror());
    MD_TRY(md_arena_defer(plugin->arena, close_library, library));
    const md_plugin *(*entry)(void);
    void *symbol = dlsym(library, "md_plugin_entry");
    memcpy(&entry, &symbol, sizeof entry);
    *out_offer = entry ? entry() : NULL;
    if (!*out_offer)
        return md_error(MD_ERR_INVALID, "'%s' has no md_plugin_entry, or that gives nothing",
                        plugin->library.data);
    if ((*out_offer)->abi_version != MD_PLUGIN_ABI_VERSION)
        return md_error(MD_ERR_INVALID, "it was built for ABI version %u, and this is version %u",
                        (*out_offer)->abi_version, MD_PLUGIN_ABI_VERSION);
    return MD_OK;
}

/* `copy` starts zeroed, so what an older plugin lacks stays so. */
static void copy_known_part(void *copy, size_t our_bytes, const void *given, size_t their_bytes) {
    memcpy(copy, given, our_bytes < their_bytes ? our_bytes : their_bytes);
}

static md_status add_device(md_plugin_listing *plugin, const md_plugin_device *given) {
    md_plugin_device device = {0};
    copy_known_part(&device, sizeof device, given, given->struct_size);
    if (!device.name || !device.open || !device.allocate || !device.release || !device.upload ||
        !device.download)
        return md_error(MD_ERR_INVALID,
                        "a device lacks its name, open, allocate, release, upload or download");
    MD_PUSH(plugin->arena, &plugin->device_apis, device);
    return MD_OK;
}

static md_status add_kernel(md_plugin_listing *plugin, const md_plugin_kernel *given) {
    md_plugin_kernel kernel = {0};
    copy_known_part(&kernel, sizeof kernel, given, given->struct_size);
    if (!kernel.name || !kernel.op || !kernel.device || !kernel.run)
        return md_error(MD_ERR_INVALID, "a kernel lacks its name, op, device or run");
    bool is_known = strcmp(kernel.device, "cpu") == 0;
    for (size_t i = 0; i < plugin->device_apis.count; i++)
        is_known = is_known || strcmp(kernel.device, plugin->device_apis.items[i].name) == 0;
    if (!is_known)
        return md_error(MD_ERR_INVALID,
                        "kernel '%s' is for '%s', which is not cpu or its own device", kernel.name,
                        kernel.device);
    MD_PUSH(plugin->arena, &plugin->kernels, kernel);
    return MD_OK;
}

static md_status load(md_plugin_listing *plugin) {
    const md_plugin *given;
    md_plugin offer = {0};
    MD_TRY(open_library(plugin, &given));
    copy_known_part(&offer, sizeof offer, given, given->struct_size);
    MD_TRY(md_str_copy(plugin->arena, md_str_of(offer.definitions), &plugin->definitions));
    MD_TRY(md_str_copy(plugin->arena, md_str_of(offer.rules), &plugin->rules));
    for (size_t i = 0; offer.devices && offer.devices[i]; i++)
        MD_TRY(add_device(plugin, offer.devices[i]));
    for (size_t i = 0; offer.kernels && offer.kernels[i]; i++)
        MD_TRY(add_kernel(plugin, offer.kernels[i]));
    return MD_OK;
}

md_status md_plugin_load(md_plugin_listing *plugin) {
    if (!plugin->is_loaded) {
        MD_TRY(md_status_keep_reason(load(plugin), plugin->arena, &plugin->fault));
        plugin->is_loaded = true;
    }
    if (!plugin->fault.size)
        return MD_OK;
    return md_error(MD_ERR_INVALID, "plugin '%s' is not used: %s", plugin->name.data,
                    plugin->fault.data);
}
