/* Turns the fields of a .prototxt into attributes. */
#ifndef MD_IMPORTERS_CAFFE_FIELDS_H
#define MD_IMPORTERS_CAFFE_FIELDS_H

#include "formats/protobuf/text_format.h"
#include "ir/attr.h"

typedef MD_VEC(const md_prototext *) md_caffe_fields;

/* Adds the fields of the schema that are given or have a default, and appends the others to
 * `unknown`. A shape becomes a list, and the fields of any other message are added in its place. */
MD_MUST_USE md_status md_caffe_add_known(md_arena *arena, const ProtobufCMessage *message,
                                         md_attrs *attrs, md_caffe_fields *unknown);
/* Adds fields that have no schema. Each takes the narrowest kind that holds all its values. */
MD_MUST_USE md_status md_caffe_add_unknown(md_arena *arena, const md_caffe_fields *fields,
                                           md_attrs *attrs);

#endif
