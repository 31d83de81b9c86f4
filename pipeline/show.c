#include "pipeline/show.h"

#include "base/file.h"
#include "exporters/metadef/metadef.h"
#include "formats/metadef/spelling.h"
#include "pipeline/convert.h"

static md_status describe_files(md_arena *arena, const md_source_file *files, size_t count,
                                md_str *out_line) {
    uint64_t hash = 0;
    size_t size_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        hash = md_hash_more(hash, files[i].bytes);
        size_bytes += files[i].bytes.size;
    }
    return md_str_format(arena, out_line, "# %zu bytes, hash %s\n", size_bytes,
                         md_metadef_hash_digits(hash).text);
}

md_status md_show_model(md_arena *arena, const char *path, const md_convert_options *options,
                        md_str *out_text) {
    md_model *model;
    md_str head;
    md_str body;
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(md_convert_load(model, path, options));
    MD_TRY(describe_files(arena, model->source.files.items, model->source.files.count, &head));
    MD_TRY(md_metadef_render(model, arena, (md_metadef_options){0}, &body));
    return md_str_join(arena, head, "", body, out_text);
}

md_status md_show_bytes(md_arena *arena, const char *path, md_str *out_text) {
    md_source_file file = {0};
    MD_TRY(md_file_map(arena, path, &file.bytes));
    return describe_files(arena, &file, 1, out_text);
}
