/* Protobuf's text form, as in .prototxt and .pbtxt files. Parsing needs no schema and gives a tree;
 * binding fills protobuf-c's structures from it. Everything lives in the arena or is borrowed from
 * the text. Errors start with "line L, column C". */
#ifndef MD_FORMATS_PROTOBUF_TEXT_FORMAT_H
#define MD_FORMATS_PROTOBUF_TEXT_FORMAT_H

#include "base/str.h"

#include <protobuf-c/protobuf-c.h>

typedef enum md_prototext_kind {
    MD_PROTOTEXT_WORD,   /* A number, a truth value or an enumerator. */
    MD_PROTOTEXT_STRING, /* Its escapes are resolved. */
    MD_PROTOTEXT_MESSAGE,
} md_prototext_kind;

/* One field. `a: [1, 2]` gives two fields named "a". */
typedef struct md_prototext {
    md_str name;
    md_prototext_kind kind;
    md_str text;                       /* Of a word or a string. */
    const struct md_prototext *fields; /* The first field of a message. */
    const struct md_prototext *next;   /* The one after it in its message. */
    uint32_t line, column;             /* Of the value. */
} md_prototext;

/* Gives the file as a message without a name. Takes a BOM, UTF-16 and any line ends. */
MD_MUST_USE md_status md_prototext_parse(md_arena *arena, md_str bytes,
                                         const md_prototext **out_message);

/* Whether the text starts with a field that has one of these names, which are separated by spaces.
 * It reads only as far as it must, so that it can tell formats apart. */
bool md_prototext_starts_with(md_str bytes, const char *names);

/* Fields that the schema lacks are kept: see md_prototext_unknown. The result must not be given
 * to protobuf-c to pack or free. */
MD_MUST_USE md_status md_prototext_bind(md_arena *arena, const md_prototext *message,
                                        const ProtobufCMessageDescriptor *descriptor,
                                        ProtobufCMessage **out_message);

/* The text of message->unknown_fields[index], or NULL if that field came from a binary file. */
const md_prototext *md_prototext_unknown(const ProtobufCMessage *message, size_t index);

/* Each is false unless the field is a word of that type, in any spelling that protobuf takes. */
bool md_prototext_to_int(const md_prototext *field, int64_t *out_value);
bool md_prototext_to_float(const md_prototext *field, float *out_value);

#endif
