/* The target for what is found in a folder: a migration's own files, and plugins' manifests. */
#include "tests/fuzz/fuzz.h"

#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "pipeline/migrate/folder.h"
#include "pipeline/migrate/kind.h"
#include "pipeline/migrate/unpack.h"
#include "pipeline/plugins/catalog.h"

static void remove_tree(void *path) {
    md_unpacked_remove(path);
}

static md_status lay_out(md_arena *arena, const md_source *files, md_str folder) {
    for (size_t i = 0; i < files->files.count; i++) {
        md_str name = files->files.items[i].name;
        md_str bytes = files->files.items[i].bytes;
        md_str path;
        md_kind kind;
        const char *format;
        if (!md_path_stays_inside(name))
            continue;
        MD_TRY(md_kind_by_content(name, bytes, &kind, &format));
        MD_TRY(md_path_join(arena, folder, name, &path));
        MD_TRY(md_migration_make_way(arena, path));
        MD_TRY(md_output_save(arena->allocator, path.data, bytes));
    }
    return MD_OK;
}

md_status fuzz_folder(md_arena *arena, md_str input) {
    md_source files;
    md_str root, folder;
    md_strs folders = {0}, names;
    md_plugin_catalog catalog;
    md_migrate_options options = {0};
    md_migrate_summary summary;
    MD_TRY(fuzz_split(arena, input, &files));
    MD_TRY(md_folder_make_temporary(arena, &root));
    MD_TRY(md_arena_defer(arena, remove_tree, (char *)root.data));
    MD_TRY(md_path_join(arena, root, MD_STR("found"), &folder));
    MD_TRY(md_path_join(arena, root, MD_STR("merged"), &options.folder));
    MD_PUSH(arena, &folders, folder);
    MD_TRY(lay_out(arena, &files, folder));

    MD_TRY(md_plugins_find(arena, &folders, &catalog));
    MD_TRY(md_status_forgive(md_migration_list_yaml(arena, folder, &names)));
    MD_TRY(md_status_forgive(md_migrate_merge(arena, &folders, &options, &summary)));
    return md_migration_refresh(arena, folder);
}
