/* Gives the fields of protobuf's text form their types, from a protobuf-c descriptor. */
#include "formats/protobuf/reflect.h"
#include "formats/protobuf/text_format.h"

#include "base/number.h"
#include "base/suggest.h"

/* No field on the wire has this number, so it marks an unknown field that came from text. */
enum { TEXT_TAG = 0 };

static bool is_word(const md_prototext *field, const char *word) {
    return field->kind == MD_PROTOTEXT_WORD && md_str_is(field->text, word);
}

/* Decimal, octal after "0", or hexadecimal after "0x". */
static bool parse_magnitude(md_str text, uint64_t *out_value) {
    static const char digits[] = "0123456789abcdef";
    bool is_hexadecimal = md_str_starts_with(text, "0x") || md_str_starts_with(text, "0X");
    size_t base = is_hexadecimal ? 16 : md_str_starts_with(text, "0") ? 8 : 10;
    size_t start = is_hexadecimal ? 2 : 0;
    *out_value = 0;
    for (size_t i = start; i < text.size; i++) {
        const char *digit = memchr(digits, text.data[i] | 0x20, base);
        if (!digit || __builtin_mul_overflow(*out_value, base, out_value) ||
            __builtin_add_overflow(*out_value, digit - digits, out_value))
            return false;
    }
    return text.size > start;
}

static bool to_uint(const md_prototext *field, uint64_t *out_value) {
    return field->kind == MD_PROTOTEXT_WORD && parse_magnitude(field->text, out_value);
}

bool md_prototext_to_int(const md_prototext *field, int64_t *out_value) {
    bool is_negative = md_str_starts_with(field->text, "-");
    uint64_t magnitude;
    if (field->kind != MD_PROTOTEXT_WORD ||
        !parse_magnitude(md_str_slice(field->text, is_negative, field->text.size), &magnitude) ||
        magnitude > (uint64_t)INT64_MAX + is_negative)
        return false;
    *out_value = (int64_t)(is_negative ? 0 - magnitude : magnitude);
    return true;
}

/* The digits of a real number, without the "f" that may follow them. Empty if it is no word. */
static md_str real_digits(const md_prototext *field) {
    md_str text = field->kind == MD_PROTOTEXT_WORD ? field->text : MD_STR("");
    if (text.size >= 2 && (text.data[text.size - 1] | 0x20) == 'f' &&
        (text.data[text.size - 2] | 0x20) != 'n')
        text.size--;
    return text;
}

bool md_prototext_to_float(const md_prototext *field, float *out_value) {
    return md_parse_float(real_digits(field), out_value);
}

static bool to_bool(const md_prototext *field, bool *out_value) {
    *out_value = is_word(field, "true") || is_word(field, "True") || is_word(field, "t") ||
                 is_word(field, "1");
    return *out_value || is_word(field, "false") || is_word(field, "False") ||
           is_word(field, "f") || is_word(field, "0");
}

static md_status wrong_value(const md_prototext *field, const char *wanted) {
    if (field->kind == MD_PROTOTEXT_WORD)
        return md_error(MD_ERR_INVALID, "'%.*s' takes %s, not %.*s", MD_STR_ARG(field->name),
                        wanted, MD_STR_ARG(field->text));
    return md_error(MD_ERR_INVALID, "'%.*s' takes %s, not a %s", MD_STR_ARG(field->name), wanted,
                    field->kind == MD_PROTOTEXT_STRING ? "string" : "message");
}

static md_status bind_int32(const md_prototext *field, int32_t *target) {
    int64_t value;
    if (!md_prototext_to_int(field, &value) || value < INT32_MIN || value > INT32_MAX)
        return wrong_value(field, "an integer of 32 bits");
    *target = (int32_t)value;
    return MD_OK;
}

static md_status bind_uint32(const md_prototext *field, uint32_t *target) {
    uint64_t value;
    if (!to_uint(field, &value) || value > UINT32_MAX)
        return wrong_value(field, "an unsigned integer of 32 bits");
    *target = (uint32_t)value;
    return MD_OK;
}

static md_status bind_bool(const md_prototext *field, protobuf_c_boolean *target) {
    bool value;
    if (!to_bool(field, &value))
        return wrong_value(field, "true or false");
    *target = value;
    return MD_OK;
}

static md_status bind_enum(const md_prototext *field, const ProtobufCEnumDescriptor *type,
                           int32_t *target) {
    int64_t number;
    if (md_prototext_to_int(field, &number))
        return bind_int32(field, target);
    if (field->kind != MD_PROTOTEXT_WORD)
        return wrong_value(field, "a name without quotes");
    md_suggestion suggestion = {.typed = field->text};
    for (unsigned i = 0; i < type->n_values; i++) {
        if (md_str_is(field->text, type->values[i].name)) {
            *target = type->values[i].value;
            return MD_OK;
        }
    }
    for (unsigned i = 0; i < type->n_values; i++)
        md_suggestion_offer(&suggestion, md_str_of(type->values[i].name));
    return md_suggestion_error(&suggestion, MD_ERR_INVALID, type->short_name);
}

/* The parser puts a NUL after every string. */
static md_status bind_string(const md_prototext *field, ProtobufCType type, void *target) {
    if (field->kind != MD_PROTOTEXT_STRING)
        return wrong_value(field, "a string in quotes");
    if (type == PROTOBUF_C_TYPE_BYTES)
        *(ProtobufCBinaryData *)target =
            (ProtobufCBinaryData){field->text.size, (uint8_t *)field->text.data};
    else if (strlen(field->text.data) < field->text.size)
        return md_error(MD_ERR_INVALID, "'%.*s' holds a NUL", MD_STR_ARG(field->name));
    else
        *(const char **)target = field->text.data;
    return MD_OK;
}

static md_status bind_scalar(const md_prototext *field, const ProtobufCFieldDescriptor *known,
                             void *target) {
    switch (known->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        return bind_int32(field, target);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return bind_uint32(field, target);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return md_prototext_to_int(field, target) ? MD_OK : wrong_value(field, "an integer");
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return to_uint(field, target) ? MD_OK : wrong_value(field, "an unsigned integer");
    case PROTOBUF_C_TYPE_FLOAT:
        return md_prototext_to_float(field, target) ? MD_OK : wrong_value(field, "a number");
    case PROTOBUF_C_TYPE_DOUBLE:
        return md_parse_double(real_digits(field), target) ? MD_OK : wrong_value(field, "a number");
    case PROTOBUF_C_TYPE_BOOL:
        return bind_bool(field, target);
    case PROTOBUF_C_TYPE_ENUM:
        return bind_enum(field, known->descriptor, target);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
        return bind_string(field, known->type, target);
    default:
        return wrong_value(field, "fields in braces");
    }
}

/* The index of a field in the descriptor, or the number of fields if it has no such field. */
static size_t field_index(const ProtobufCMessageDescriptor *descriptor, md_str name) {
    size_t index = 0;
    while (index < descriptor->n_fields && !md_str_is(name, descriptor->fields[index].name))
        index++;
    return index;
}

/* Makes room for the repeated fields and the unknown ones. `counts` has an entry for each field
 * of the descriptor, and one more for all others. */
static md_status reserve_lists(md_arena *arena, const size_t *counts, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (size_t i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *known = &descriptor->fields[i];
        if (known->label == PROTOBUF_C_LABEL_REPEATED && counts[i] > 0) {
            void **list = (void **)((char *)message + known->offset);
            MD_NEED(*list = md_arena_array(arena, counts[i], md_proto_item_size(known)));
        }
    }
    if (counts[descriptor->n_fields] > 0)
        MD_NEW(arena, message->unknown_fields, counts[descriptor->n_fields]);
    return MD_OK;
}

/* Marks one more value of a field as present, and returns where it goes. */
static void *claim_slot(ProtobufCMessage *message, const ProtobufCFieldDescriptor *known) {
    char *member = (char *)message + known->offset;
    void *quantifier = (char *)message + known->quantifier_offset;
    if (known->label == PROTOBUF_C_LABEL_REPEATED)
        return *(char **)member + (*(size_t *)quantifier)++ * md_proto_item_size(known);
    if (known->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        *(uint32_t *)quantifier = known->id;
    else if (known->quantifier_offset != 0)
        *(protobuf_c_boolean *)quantifier = true;
    return member;
}

static md_status bind_field(md_arena *arena, const md_prototext *field,
                            const ProtobufCFieldDescriptor *known, ProtobufCMessage *message) {
    void *target = claim_slot(message, known);
    if (known->type == PROTOBUF_C_TYPE_MESSAGE && field->kind == MD_PROTOTEXT_MESSAGE)
        return md_prototext_bind(arena, field, known->descriptor, target);
    MD_TRY_IN(bind_scalar(field, known, target), "line %u, column %u", field->line, field->column);
    return MD_OK;
}

md_status md_prototext_bind(md_arena *arena, const md_prototext *message,
                            const ProtobufCMessageDescriptor *descriptor,
                            ProtobufCMessage **out_message) {
    size_t *counts;
    MD_NEW(arena, counts, descriptor->n_fields + 1);
    for (const md_prototext *field = message->fields; field; field = field->next) {
        size_t index = field_index(descriptor, field->name);
        if (counts[index]++ > 0 && index < descriptor->n_fields &&
            descriptor->fields[index].label != PROTOBUF_C_LABEL_REPEATED)
            return md_error(MD_ERR_INVALID, "line %u, column %u: '%.*s' is given twice",
                            field->line, field->column, MD_STR_ARG(field->name));
    }

    ProtobufCMessage *bound = md_arena_array(arena, 1, descriptor->sizeof_message);
    MD_NEED(bound);
    protobuf_c_message_init(descriptor, bound);
    MD_TRY(reserve_lists(arena, counts, bound));
    for (const md_prototext *field = message->fields; field; field = field->next) {
        size_t index = field_index(descriptor, field->name);
        if (index < descriptor->n_fields)
            MD_TRY(bind_field(arena, field, &descriptor->fields[index], bound));
        else
            bound->unknown_fields[bound->n_unknown_fields++] =
                (ProtobufCMessageUnknownField){.tag = TEXT_TAG, .data = (uint8_t *)field};
    }
    *out_message = bound;
    return MD_OK;
}

const md_prototext *md_prototext_unknown(const ProtobufCMessage *message, size_t index) {
    const ProtobufCMessageUnknownField *field = &message->unknown_fields[index];
    return field->tag == TEXT_TAG && field->len == 0 ? (const md_prototext *)field->data : NULL;
}
