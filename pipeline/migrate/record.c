#include "pipeline/migrate/record.h"

#include "base/number.h"
#include "base/output.h"
#include "pipeline/migrate/folder.h"

#include <inttypes.h>

static md_status locate(md_arena *arena, md_str folder, md_str id, md_str *out_path) {
    if (!id.size || strspn(id.data, "0123456789abcdef") != id.size)
        return md_error(MD_ERR_INVALID, "a line of the manifest has no valid id");
    return md_str_format(arena, out_path, "%s/" MD_RECORDS_FOLDER "/%s", folder.data, id.data);
}

static bool take_fingerprint(md_str *rest, md_fingerprint *out_fingerprint) {
    return md_parse_uint(md_str_cut(rest, ' '), &out_fingerprint->stamp) &&
           md_parse_uint(md_str_cut(rest, '\n'), &out_fingerprint->digest);
}

md_status md_record_read(md_arena *arena, md_str folder, md_str id, md_record *out_record) {
    md_str path;
    md_record found = {0};
    *out_record = found;
    MD_TRY(locate(arena, folder, id, &path));
    MD_TRY(md_status_forgive(md_file_load(arena, path.data, &found.files)));
    if (!take_fingerprint(&found.files, &found.inputs) ||
        !take_fingerprint(&found.files, &found.outputs))
        return MD_OK;
    MD_TRY(md_status_forgive(md_line_parse(arena, md_str_cut(&found.files, '\n'), &found.line)));
    if (md_str_equal(md_line_text(&found.line, "id"), id))
        *out_record = found;
    return MD_OK;
}

md_status md_record_write(md_arena *arena, md_str folder, md_record *record) {
    md_str path;
    md_str text;
    MD_TRY(locate(arena, folder, md_line_text(&record->line, "id"), &path));
    MD_TRY(md_line_print(&record->line, &text));
    MD_TRY(md_str_format(arena, &text, "%" PRIu64 " %" PRIu64 "\n%" PRIu64 " %" PRIu64 "\n%.*s",
                         record->inputs.stamp, record->inputs.digest, record->outputs.stamp,
                         record->outputs.digest, MD_STR_ARG(text)));
    MD_TRY(md_str_join(arena, text, "\n", record->files, &text));
    return md_output_save(arena->allocator, path.data, text);
}

md_status md_record_remove(md_arena *arena, md_str folder, md_str id) {
    md_str path;
    MD_TRY(locate(arena, folder, id, &path));
    return md_migration_remove_file(path);
}

md_status md_record_outputs(md_arena *arena, md_str folder, const md_record *record,
                            md_file_set *out_files) {
    static const char *const keys[] = {"output", "weights", "page"};
    *out_files = (md_file_set){0};
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++) {
        md_str path;
        MD_TRY(md_line_path(&record->line, folder, keys[i], &path));
        if (path.size)
            MD_PUSH(arena, &out_files->paths, path);
    }
    return MD_OK;
}
