#include "exporters/html/html.h"

#include "base/output.h"
#include "exporters/html/data.h"

/* The files of page/, which the build compiles in. */
extern const char md_page_markup[], md_page_style[], md_page_script[];

/* With no '<' in it, no name can end the element that holds the data. */
static int write_json(const char *bytes, size_t size, void *output) {
    md_str rest = {bytes, size};
    for (size_t at; (at = md_str_find(rest, MD_STR("<"))) != MD_STR_NOT_FOUND;) {
        md_output_write(output, md_str_slice(rest, 0, at));
        md_output_write(output, MD_STR("\\u003c"));
        rest = md_str_slice(rest, at + 1, rest.size);
    }
    md_output_write(output, rest);
    return 0;
}

/* Writes the markup up to its next slot, which is a '@'. */
static void write_markup(md_output *output, md_str *markup) {
    md_output_write(output, md_str_cut(markup, '@'));
}

static md_status write_page(md_arena *scratch, const md_model *model, const char *path,
                            md_html_options options) {
    json_t *data;
    md_output *output;
    md_str markup = md_str_of(md_page_markup);
    MD_TRY(md_html_data(scratch, model, options, &data));
    MD_TRY(md_output_create(scratch, path, &output));
    write_markup(output, &markup);
    md_output_write(output, md_str_of(md_page_style));
    write_markup(output, &markup);
    if (json_dump_callback(data, write_json, output, JSON_COMPACT) != 0)
        return md_out_of_memory();
    write_markup(output, &markup);
    md_output_write(output, md_str_of(md_page_script));
    write_markup(output, &markup);
    return md_output_commit(output);
}

md_status md_export_html(const md_model *model, const char *path, md_html_options options) {
    md_arena scratch;
    md_arena_init(&scratch, model->arena.allocator);
    md_status status = write_page(&scratch, model, path, options);
    md_arena_deinit(&scratch);
    return status;
}
