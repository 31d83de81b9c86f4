/* Changes one field of a protobuf message, and keeps the lengths around it right. It needs no
 * schema: whatever parses as a message is taken for one. */
#include "tests/fuzz/fuzz.h"

#include "formats/protobuf/wire.h"

static void add_varint(md_text *out, uint64_t value) {
    uint8_t bytes[MD_WIRE_LONGEST_VARINT];
    md_text_add_str(out, (md_str){(const char *)bytes, md_wire_put_varint(value, bytes)});
}

static uint64_t pick_number(md_random *random) {
    if (md_random_below(random, 2))
        return md_random_below(random, 24) - 4;
    return ((uint64_t)1 << md_random_below(random, 64)) - md_random_below(random, 2);
}

/* Picks a field, a long one more often. False if this is no message. */
static bool pick_field(md_random *random, md_str message, md_wire_field *out_field,
                       md_str *out_bytes) {
    size_t place = md_random_below(random, message.size + 1);
    *out_bytes = (md_str){0};
    for (md_str rest = message; rest.size;) {
        const char *start = rest.data;
        md_wire_field field;
        if (md_wire_next(&rest, &field) != MD_WIRE_FIELD)
            return false;
        if ((size_t)(start - message.data) <= place) {
            *out_field = field;
            *out_bytes = (md_str){start, (size_t)(rest.data - start)};
        }
    }
    return out_bytes->size > 0;
}

/* The payload of a field at any depth: a name, some numbers or a whole message. */
static md_str pick_payload(md_random *random, md_str message) {
    md_wire_field field;
    md_str bytes;
    while (md_random_below(random, 8) && pick_field(random, message, &field, &bytes))
        message = field.payload;
    return message;
}

/* Packed varints, or raw integers of 4 or 8 bytes. */
static void change_numbers(md_random *random, md_str payload, md_text *out) {
    uint64_t number = pick_number(random);
    size_t width = md_random_below(random, 3) * 4;
    size_t at = md_random_below(random, payload.size + 1);
    at -= width ? at % width : 0;
    md_text_add_str(out, md_str_slice(payload, 0, at));
    if (width)
        md_text_add_str(out, (md_str){(const char *)&number, width});
    else
        add_varint(out, number);
    md_text_add_str(out, md_str_slice(payload, at + (width ? width : 1), payload.size));
}

static bool change_message(md_random *random, md_str whole, md_str message, md_text *out);

static void change_field(md_random *random, md_str whole, md_wire_field field, md_text *out) {
    if (field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        add_varint(out, (uint64_t)field.number << 3 | PROTOBUF_C_WIRE_TYPE_VARINT);
        add_varint(out, pick_number(random));
        return;
    }
    md_text payload;
    md_text_init(&payload, out->allocator);
    if (!change_message(random, whole, field.payload, &payload)) {
        if (md_random_below(random, 2))
            md_text_add_str(&payload, pick_payload(random, whole));
        else
            change_numbers(random, field.payload, &payload);
    }
    add_varint(out, (uint64_t)field.number << 3 | field.type);
    add_varint(out, payload.size);
    md_text_add_str(out, md_text_str(&payload));
    md_text_deinit(&payload);
}

static bool change_message(md_random *random, md_str whole, md_str message, md_text *out) {
    md_wire_field field;
    md_str bytes;
    if (!pick_field(random, message, &field, &bytes))
        return false;
    size_t start = (size_t)(bytes.data - message.data);
    md_text_add_str(out, md_str_slice(message, 0, start));
    uint64_t choice = md_random_below(random, 24);
    if (choice == 1 || choice == 2)
        md_text_add_str(out, bytes);
    if (choice == 2 || choice == 3)
        field.number = 1 + (uint32_t)md_random_below(random, 24);
    if (choice > 0)
        change_field(random, whole, field, out);
    md_text_add_str(out, md_str_slice(message, start + bytes.size, message.size));
    return true;
}

void fuzz_mutate_protobuf(md_random *random, md_str message, md_text *out) {
    change_message(random, message, message, out);
}
