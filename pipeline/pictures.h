/* Pictures as a model's inputs and outputs. */
#ifndef MD_PIPELINE_PICTURES_H
#define MD_PIPELINE_PICTURES_H

#include "formats/picture/picture.h"
#include "ir/graph.h"

/* Decodes a file for an input of this type, with values from 0 to 255. The type tells where the
 * channels are, and an io.Imread that reads the input tells their order. */
MD_MUST_USE md_status md_tensor_of_picture(md_arena *arena, md_str bytes, const md_value *input,
                                           const md_type *type, const md_tensor **out_tensor);

/* Floats that all lie between 0 and 1 are stretched to 255. Any others are rounded and clipped. */
MD_MUST_USE md_status md_picture_of_tensor(md_arena *arena, const md_tensor *tensor,
                                           md_picture *out_picture);

#endif
