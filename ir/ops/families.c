#include "ir/ops/families.h"

static const md_op_code *const families[] = {
    md_convolution_ops, md_linear_ops, md_normalization_ops, md_pooling_ops, md_softmax_ops,
};

/* A definition looks its row up once, so a plain search will do. */
const md_op_code *md_op_code_find(md_str name) {
    for (size_t i = 0; i < MD_COUNT_OF(families); i++) {
        for (const md_op_code *row = families[i]; row && row->name; row++) {
            if (md_str_is(name, row->name))
                return row;
        }
    }
    return NULL;
}
