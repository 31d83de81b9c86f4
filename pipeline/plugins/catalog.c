#include "pipeline/plugins/catalog.h"

#include "base/file.h"
#include "base/path.h"
#include "base/yaml.h"

#include <stdlib.h>

#define MANIFEST_ENDING ".plugin.yaml"

static md_status read_text(md_arena *arena, const md_yaml *map, const char *key, md_str *out_text) {
    const md_yaml *item;
    MD_TRY(md_yaml_require(map, key, &item));
    MD_TRY(md_yaml_to_str(item, out_text));
    if (!out_text->size || md_str_find(*out_text, MD_STR("/")) != MD_STR_NOT_FOUND)
        return md_yaml_error(item, "'%s' must be a name, without a folder", key);
    return md_str_copy(arena, *out_text, out_text);
}

static md_status read_device(const md_yaml *map, md_plugin_listing *plugin) {
    md_listed_device device;
    MD_TRY(md_yaml_check_keys(map, "name kind"));
    MD_TRY(read_text(plugin->arena, map, "name", &device.name));
    MD_TRY(read_text(plugin->arena, map, "kind", &device.kind));
    MD_PUSH(plugin->arena, &plugin->devices, device);
    return MD_OK;
}

static md_status read_manifest(md_arena *scratch, md_plugin_listing *plugin) {
    md_str bytes;
    const md_yaml *documents;
    const md_yaml *abi;
    int64_t version;
    MD_TRY(md_file_map(scratch, plugin->manifest.data, &bytes));
    MD_TRY(md_yaml_parse(scratch, bytes, &documents));
    if (documents->count != 1)
        return md_error(MD_ERR_INVALID, "its manifest must hold one YAML document");
    const md_yaml *map = &documents->items[0];
    MD_TRY(md_yaml_require(map, "abi", &abi));
    MD_TRY(md_yaml_to_int(abi, &version));
    if (version != MD_PLUGIN_ABI_VERSION)
        return md_error(MD_ERR_INVALID, "it is for ABI version %jd, and this is version %u",
                        (intmax_t)version, MD_PLUGIN_ABI_VERSION);
    MD_TRY(md_yaml_check_keys(map, "abi library description operators devices"));
    MD_TRY(read_text(plugin->arena, map, "library", &plugin->library));
    MD_TRY(md_str_join(plugin->arena, md_path_folder(plugin->manifest), "/", plugin->library,
                       &plugin->library));
    const md_yaml *operators = md_yaml_get(map, "operators");
    for (size_t i = 0; i < md_yaml_item_count(operators); i++) {
        md_str op;
        MD_TRY(md_yaml_to_str(md_yaml_item(operators, i), &op));
        MD_TRY(md_str_copy(plugin->arena, op, &op));
        MD_PUSH(plugin->arena, &plugin->operators, op);
    }
    const md_yaml *devices = md_yaml_get(map, "devices");
    for (size_t i = 0; i < md_yaml_item_count(devices); i++)
        MD_TRY(read_device(md_yaml_item(devices, i), plugin));
    return MD_OK;
}

static md_status read_plugin(md_plugin_listing *plugin, const md_plugin_listing *namesake) {
    if (namesake)
        return md_error(MD_ERR_INVALID, "'%s' has that name too, and comes first",
                        namesake->manifest.data);
    md_arena scratch;
    md_arena_init(&scratch, plugin->arena->allocator);
    md_status status = read_manifest(&scratch, plugin);
    md_arena_deinit(&scratch);
    return status;
}

static md_status add_plugin(md_arena *arena, md_str folder, md_str file,
                            md_plugin_catalog *catalog) {
    md_plugin_listing *plugin;
    const md_plugin_listing *namesake = NULL;
    MD_NEW(arena, plugin, 1);
    plugin->arena = arena;
    MD_TRY(md_str_copy(arena, md_str_slice(file, 0, file.size - strlen(MANIFEST_ENDING)),
                       &plugin->name));
    MD_TRY(md_path_join(arena, folder, file, &plugin->manifest));
    for (size_t i = 0; i < catalog->plugins.count; i++)
        if (md_str_equal(catalog->plugins.items[i]->name, plugin->name))
            namesake = catalog->plugins.items[i];
    if (namesake && md_file_is_same(namesake->manifest.data, plugin->manifest.data))
        return MD_OK;
    md_status status = read_plugin(plugin, namesake);
    if (!status)
        MD_PUSH(arena, &catalog->plugins, plugin);
    if (!status || md_status_code(status) == MD_ERR_MEMORY)
        return status;
    md_str fault;
    md_status noted =
        md_str_format(arena, &fault, "plugin '%s' (%s) is not used: %s", plugin->name.data,
                      plugin->manifest.data, md_status_message(status));
    md_status_free(status);
    MD_TRY(noted);
    MD_PUSH(arena, &catalog->faults, fault);
    return MD_OK;
}

static md_status search(md_arena *arena, md_str folder, md_plugin_catalog *catalog) {
    md_strs files = {0};
    MD_TRY(md_folder_list(arena, folder.data, &files));
    for (size_t i = 0; i < files.count; i++)
        if (md_str_ends_with(files.items[i], MANIFEST_ENDING))
            MD_TRY(add_plugin(arena, folder, files.items[i], catalog));
    return MD_OK;
}

static md_status search_if_there(md_arena *arena, md_str folder, md_plugin_catalog *catalog) {
    MD_TRY(md_str_copy(arena, folder, &folder));
    if (!folder.size || md_file_kind_of(folder.data) != MD_FILE_FOLDER)
        return MD_OK;
    return md_status_forgive(search(arena, folder, catalog));
}

/* An installed tree may have been moved, so the program's own place counts beside the prefix. */
static md_status search_prefix(md_arena *arena, md_plugin_catalog *catalog) {
    md_str program = {0};
    md_str folder;
    MD_TRY(md_status_forgive(md_file_real_path(arena, "/proc/self/exe", &program)));
    if (md_str_ends_with(program, "/bin/mdconvert")) {
        MD_TRY(md_str_join(arena, md_path_folder(md_path_folder(program)), "/",
                           MD_STR(MD_PLUGIN_FOLDER), &folder));
        MD_TRY(search_if_there(arena, folder, catalog));
    }
    return search_if_there(arena, MD_STR(MD_PREFIX "/" MD_PLUGIN_FOLDER), catalog);
}

md_status md_plugins_find(md_arena *arena, const md_strs *folders, md_plugin_catalog *out_catalog) {
    *out_catalog = (md_plugin_catalog){0};
    for (size_t i = 0; i < folders->count; i++)
        MD_TRY_IN(search(arena, folders->items[i], out_catalog), "--plugins");
    for (md_str rest = md_str_of(secure_getenv("MDCONVERT_PLUGIN_PATH")); rest.size;)
        MD_TRY(search_if_there(arena, md_str_cut(&rest, ':'), out_catalog));
    return search_prefix(arena, out_catalog);
}
