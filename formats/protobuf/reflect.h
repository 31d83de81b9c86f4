/* Reads and sets the fields of a protobuf-c struct by their descriptors. A field that is not
 * repeated counts as a list of none or one. */
#ifndef MD_FORMATS_PROTOBUF_REFLECT_H
#define MD_FORMATS_PROTOBUF_REFLECT_H

#include "base/str.h"

#include <protobuf-c/protobuf-c.h>

/* A message with no field set, or NULL for lack of memory. */
void *md_proto_create(md_arena *arena, const ProtobufCMessageDescriptor *descriptor);

/* The size of one item in the struct. A message's item is a pointer. */
size_t md_proto_item_size(const ProtobufCFieldDescriptor *field);

/* Returns the number of items. A proto3 scalar has no presence, and always counts as one. */
size_t md_proto_get(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
                    const void **out_items);

/* Marks the field as set, and returns `count` zeroed items for the caller to fill, or NULL for
 * lack of memory. */
void *md_proto_set(md_arena *arena, ProtobufCMessage *message,
                   const ProtobufCFieldDescriptor *field, size_t count);

#endif
