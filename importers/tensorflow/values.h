/* TensorFlow's types, shapes, tensors and attributes, in the IR's forms. */
#ifndef MD_IMPORTERS_TENSORFLOW_VALUES_H
#define MD_IMPORTERS_TENSORFLOW_VALUES_H

#include "formats/protobuf/protobuf.h"
#include "formats/tensorflow/tensorflow.pb-c.h"
#include "ir/attr.h"

typedef struct md_tf_decoder {
    md_arena *arena;     /* The model's: results go here. */
    bool is_text;        /* Whether the messages came from text, and so have no bulk fields. */
    size_t padded_bytes; /* Spent so far on elements that the file only implies. */
    size_t file_bytes;   /* Which allow for more of those. */
} md_tf_decoder;

/* Parses a binary message whose tensors md_tf_decode_tensor can read. */
MD_MUST_USE md_status md_tf_parse(md_arena *arena, const ProtobufCMessageDescriptor *root,
                                  md_str bytes, void *out_message);

/* MD_DTYPE_UNKNOWN for resources, variants and what else the IR lacks. */
md_dtype md_tf_dtype(Tf__DataType type);
/* `shape` may be NULL. The result is NULL where md_tf_dtype knows no type. */
MD_MUST_USE md_status md_tf_decode_type(md_arena *arena, Tf__DataType type, const Tf__Shape *shape,
                                        const md_type **out_type);

typedef struct md_tf_shape {
    int rank;
    int64_t dims[MD_MAX_RANK];
} md_tf_shape;

MD_MUST_USE md_status md_tf_decode_shape(const Tf__Shape *shape, md_tf_shape *out_shape);

/* Reads the elements of `proto` as a tensor of the given type and shape. */
MD_MUST_USE md_status md_tf_decode_elements(md_tf_decoder *decoder, const Tf__Tensor *proto,
                                            md_dtype dtype, const md_tf_shape *shape,
                                            const md_tensor **out_tensor);
MD_MUST_USE md_status md_tf_decode_tensor(md_tf_decoder *decoder, const Tf__Tensor *proto,
                                          const md_tensor **out_tensor);
/* Whether a tensor is large, and stored as one element that stands for all. */
bool md_tf_is_large_fill(const md_tf_decoder *decoder, const Tf__Tensor *proto);

/* Never NULL: an attribute that is absent has no member set. */
const Tf__AttributeValue *md_tf_attribute(const Tf__Node *node, const char *name);

/* Attributes whose names start with an underscore are TensorFlow's notes, and go to `meta`.
 * A type becomes its name, and a shape a list with -1 for an open size. A shape of unknown rank
 * is left out. */
MD_MUST_USE md_status md_tf_decode_attributes(md_tf_decoder *decoder, const Tf__Node *node,
                                              md_attrs *attrs, md_attrs *meta);

#endif
