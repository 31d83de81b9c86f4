/* Reads a .caffemodel, and fits its blobs to the layers of a net. */
#ifndef MD_IMPORTERS_CAFFE_WEIGHTS_H
#define MD_IMPORTERS_CAFFE_WEIGHTS_H

#include "base/map.h"
#include "importers/caffe/net.h"

/* Zeroed, it holds no layer. */
typedef struct md_caffe_weights {
    md_map blobs_by_layer;
} md_caffe_weights;

typedef MD_VEC(const md_tensor *) md_caffe_blobs;

bool md_caffe_is_weights(md_str bytes);
/* The result lives in `arena`, and borrows from `bytes`. */
MD_MUST_USE md_status md_caffe_weights_read(md_arena *arena, md_str bytes,
                                            md_caffe_weights *out_weights);
/* The layer's blobs as float32 tensors: those stored under its name, or else those that its own
 * text gives. Blobs that are missing or of the wrong shape are an error. */
MD_MUST_USE md_status md_caffe_layer_blobs(md_arena *arena, const md_caffe_layer *layer,
                                           const md_caffe_weights *weights,
                                           md_caffe_blobs *out_blobs);

#endif
