/* The rewriting step of a conversion. */
#include "pipeline/convert.h"

#include "patterns/rewrite.h"

md_status md_convert_rewrite(md_model *model, const md_convert_options *options) {
    if (options->no_rewrite || model->is_rewritten)
        return MD_OK;
    /* Training steps read the graph's values and update its constants by name, unseen by rules. */
    if (md_attrs_find(&model->meta, "training_info"))
        return md_model_warn(model, "it holds training steps, which a rewrite could break, so it "
                                    "is left as it is");
    const md_rewrite_settings rewrite = {
        .enable = options->enable,
        .disable = options->disable,
        .keep = options->keep,
        .max_risk = options->max_risk,
    };
    return md_rewrite_model(model, &rewrite);
}
