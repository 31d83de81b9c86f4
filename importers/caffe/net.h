/* Reads a .prototxt into the layers that inference uses. */
#ifndef MD_IMPORTERS_CAFFE_NET_H
#define MD_IMPORTERS_CAFFE_NET_H

#include "formats/caffe/caffe.pb-c.h"
#include "formats/protobuf/text_format.h"
#include "importers/caffe/layer_types.h"

typedef struct md_caffe_layer {
    md_str name, type_name;
    const md_caffe_type *type; /* NULL if we do not know it. */
    const Md__Caffe__Layer *message;
    const ProtobufCMessage *parameters; /* NULL unless the type has some. */
    md_attrs attrs;
    md_attrs meta;          /* The fields that only training reads, and those we do not know. */
    md_str unknown_field;   /* One of the parameters that we do not know, or empty. */
    md_str unknown_sibling; /* Likewise, outside the type's own parameters. */
    uint32_t line;
} md_caffe_layer;

typedef struct md_caffe_net {
    const Md__Caffe__Net *message;
    MD_VEC(md_caffe_layer) layers;
    md_strs excluded; /* The names of the layers for other phases, levels or stages. */
    md_attrs meta;
} md_caffe_net;

bool md_caffe_is_net(md_str bytes);
/* A solver's settings, or a map of labels: these are called .prototxt too. */
bool md_caffe_is_settings(md_str bytes);
/* The result lives in `arena`, and borrows from `bytes`. */
MD_MUST_USE md_status md_caffe_net_read(md_arena *arena, md_str bytes, md_caffe_net *out_net);
/* Whether it declares its inputs, as a net for deployment does, and reads no data set. */
bool md_caffe_net_is_deployable(const md_caffe_net *net);
md_caffe_needs md_caffe_layer_needs(const md_caffe_layer *layer);

#endif
