#include "ir/ops/families.h"

static const md_op_code *const families[] = {
    /* clang-format off */
    md_along_axis_ops,
    md_arithmetic_ops,
    md_attention_ops,
    md_cast_ops,
    md_col2im_ops,
    md_constant_ops,
    md_control_ops,
    md_convolution_ops,
    md_cut_ops,
    md_detection_ops,
    md_feature_ops,
    md_gather_ops,
    md_grid_ops,
    md_legacy_ops,
    md_linear_ops,
    md_logic_ops,
    md_lookup_ops,
    md_loss_ops,
    md_margin_ops,
    md_ngram_ops,
    md_normalization_ops,
    md_pad_ops,
    md_pooling_ops,
    md_quantization_ops,
    md_random_ops,
    md_rearrange_ops,
    md_recurrent_ops,
    md_reduce_ops,
    md_reshape_ops,
    md_resize_ops,
    md_select_ops,
    md_sequence_ops,
    md_signal_ops,
    md_softmax_ops,
    md_string_ops,
    md_training_ops,
    md_tree_ops,
    md_unary_ops,
    /* clang-format on */
};

/* A definition looks its row up once, so a plain search will do. */
const md_op_code *md_op_code_find(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(families); i++) {
        for (const md_op_code *row = families[i]; row->name; row++) {
            if (md_str_is(name, row->name))
                return row;
        }
    }
    return NULL;
}
