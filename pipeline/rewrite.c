/* The rewriting step of a conversion. */
#include "pipeline/convert.h"

#include "patterns/rewrite.h"

md_status md_convert_rewrite(md_model *model, const md_convert_options *options) {
    if (options->no_rewrite || model->is_rewritten)
        return MD_OK;
    const md_rewrite_settings rewrite = {
        .enable = options->enable,
        .disable = options->disable,
        .keep = options->keep,
        .max_risk = options->max_risk,
    };
    return md_rewrite_model(model, &rewrite);
}
