#include "pipeline/review/page.h"

#include "base/file.h"
#include "base/path.h"
#include "exporters/html/html.h"
#include "ir/infer.h"
#include "pipeline/review/review.h"

static md_status refuse_overwriting(md_arena *arena, const md_metadef_file *file,
                                    const char *page_path) {
    md_str weights;
    MD_TRY(md_path_join(arena, md_path_folder(md_str_of(file->path)),
                        md_yaml_str(md_yaml_get(file->root, "weights")), &weights));
    if (md_file_is_same(file->path, page_path) || md_file_is_same(weights.data, page_path))
        return md_error(MD_ERR_INVALID, "'%s' is a file of the model; give the page another name",
                        page_path);
    return MD_OK;
}

md_status md_review_write_page(md_arena *arena, const char *path, const char *page_path) {
    return md_review_write_bulk_page(arena, path, page_path, NULL);
}

md_status md_review_write_bulk_page(md_arena *arena, const char *path, const char *page_path,
                                    const char *layout_folder) {
    md_review review;
    md_model *model;
    MD_TRY(md_review_open(arena, path, &review));
    MD_TRY(refuse_overwriting(arena, &review.file, page_path));
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(md_metadef_read_model(&review.file, MD_WITHOUT_WEIGHTS, model));
    MD_TRY(md_infer_model(model));
    const md_html_options options = {md_path_name(md_str_of(path)), &review.edited, layout_folder};
    return md_export_html(model, page_path, options);
}
