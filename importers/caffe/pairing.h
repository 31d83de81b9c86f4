/* Finds the other half of a Caffe model in its folder. */
#ifndef MD_IMPORTERS_CAFFE_PAIRING_H
#define MD_IMPORTERS_CAFFE_PAIRING_H

#include "ir/model.h"

typedef struct md_caffe_pair {
    md_str net_name, net_bytes;
    md_str weights_name, weights_bytes; /* Empty if the folder holds no weights. */
} md_caffe_pair;

/* Opens both files in model->source. Where several would do and none stands out, it refuses. */
MD_MUST_USE md_status md_caffe_pair_open(md_model *model, md_caffe_pair *out_pair);

#endif
