/* What a review needs of a finished migration. */
#include "pipeline/migrate/folder.h"
#include "pipeline/migrate/record.h"
#include "pipeline/migrate/report.h"

static bool has_yaml(const md_line *line) {
    return md_str_ends_with(md_line_text(line, "output"), ".yaml");
}

static md_status take_line(md_arena *scratch, md_str folder, md_str *manifest, md_line *out_line) {
    md_arena_reset(scratch);
    MD_TRY_IN(md_line_parse(scratch, md_str_cut(manifest, '\n'), out_line),
              "reading the manifest of '%s'", folder.data);
    return MD_OK;
}

static md_status list_yaml(md_arena *arena, md_arena *scratch, md_str folder, md_strs *names) {
    md_str manifest = {0};
    md_migrate_summary summary;
    bool has_onnx = false;
    MD_TRY(md_migration_open(arena, folder, &manifest, &summary));
    while (manifest.size) {
        md_line line;
        md_str name;
        MD_TRY(take_line(scratch, folder, &manifest, &line));
        MD_TRY(md_line_path(&line, folder, "output", &name));
        has_onnx |= name.size && !has_yaml(&line);
        if (!has_yaml(&line))
            continue;
        MD_TRY(md_str_copy(arena, md_line_text(&line, "output"), &name));
        MD_PUSH(arena, names, name);
    }
    if (has_onnx)
        return md_error(MD_ERR_UNSUPPORTED,
                        "'%s' was migrated to ONNX, which keeps no list of rewrites; "
                        "migrate with --to yaml to review them",
                        folder.data);
    return MD_OK;
}

md_status md_migration_list_yaml(md_arena *arena, md_str folder, md_strs *out_names) {
    md_arena scratch;
    *out_names = (md_strs){0};
    md_arena_init(&scratch, arena->allocator);
    md_status status = list_yaml(arena, &scratch, folder, out_names);
    md_arena_deinit(&scratch);
    return status;
}

/* The record stays as it is, so that the next run checks a file that has changed. */
static md_status refresh_line(md_str folder, md_line *line) {
    md_record record;
    md_file_set outputs;
    bool is_unchanged;
    MD_TRY(md_record_read(line->arena, folder, md_line_text(line, "id"), &record));
    MD_TRY(md_record_outputs(line->arena, folder, &record, &outputs));
    MD_TRY(md_fingerprint_check(line->arena, &outputs, &record.outputs, &is_unchanged));
    if (!record.line.json || !is_unchanged)
        return md_migration_catch_up(folder, line);
    *line = record.line;
    return MD_OK;
}

static md_status refresh(md_arena *arena, md_arena *scratch, md_str folder) {
    md_str manifest = {0};
    md_migrate_summary summary;
    md_report *report;
    MD_TRY(md_migration_lock(arena, folder, NULL));
    MD_TRY(md_migration_open(arena, folder, &manifest, &summary));
    MD_TRY(md_report_begin(arena, folder, &summary, &report));
    while (manifest.size) {
        md_line line;
        MD_TRY(take_line(scratch, folder, &manifest, &line));
        if (has_yaml(&line))
            MD_TRY(refresh_line(folder, &line));
        MD_TRY(md_report_add(report, &line));
    }
    return md_report_finish(report);
}

md_status md_migration_refresh(md_arena *arena, md_str folder) {
    md_arena own;
    md_arena scratch;
    md_arena_init(&own, arena->allocator);
    md_arena_init(&scratch, arena->allocator);
    md_status status = refresh(&own, &scratch, folder);
    md_arena_deinit(&scratch);
    md_arena_deinit(&own);
    return status;
}
