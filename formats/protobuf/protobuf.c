#include "formats/protobuf/protobuf.h"

#include "base/file.h"
#include "formats/protobuf/reflect.h"
#include "formats/protobuf/wire.h"
#include "ir/limits.h"

enum {
    /* A message's length is not known until it is copied, so it gets the longest encoding. */
    LENGTH_BYTES = 5,
    MOST_PARTS = 16,
    RELEASED_BYTES = 1 << 20,
};

/* A reference is an md_str, so it must be a whole number of any field's items. */
_Static_assert(sizeof(md_str) % sizeof(double) == 0, "a reference fits a packed field");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weights are used as they are stored");

typedef struct scanner {
    const md_proto_schema *schema;
    md_str file;
    uint8_t *copy; /* NULL on the first pass, which checks and measures. */
    size_t size;
    size_t node_count;
    const md_arena *owner; /* It may have mapped the file. */
    const char *resident;  /* Where the pages that have not been let go of begin. */
} scanner;

static void put(scanner *scan, const void *bytes, size_t size) {
    if (scan->copy)
        memcpy(scan->copy + scan->size, bytes, size);
    scan->size += size;
}

static void put_varint(scanner *scan, uint64_t value) {
    uint8_t bytes[MD_WIRE_LONGEST_VARINT];
    put(scan, bytes, md_wire_put_varint(value, bytes));
}

static void put_length_prefixed_tag(scanner *scan, uint32_t number) {
    put_varint(scan, (uint64_t)number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
}

/* Encodes `payload`, the pointer and the size, so that unpacking the field leaves it in memory. */
static void put_reference(scanner *scan, const ProtobufCFieldDescriptor *field, md_str payload) {
    uint8_t encoded[sizeof payload / sizeof(uint32_t) * MD_WIRE_LONGEST_VARINT];
    size_t size = 0;
    if (md_wire_fits(field, PROTOBUF_C_WIRE_TYPE_VARINT)) {
        size_t item_bytes = md_proto_item_size(field);
        for (size_t at = 0; at < sizeof payload; at += item_bytes) {
            uint64_t item = 0;
            memcpy(&item, (const char *)&payload + at, item_bytes);
            size += md_wire_put_varint(item, encoded + size);
        }
    } else {
        memcpy(encoded, &payload, size = sizeof payload);
    }
    put_length_prefixed_tag(scan, field->id);
    put_varint(scan, size);
    put(scan, encoded, size);
}

static void fill_length(uint8_t *bytes, size_t length) {
    for (int i = 0; i < LENGTH_BYTES; i++, length >>= 7)
        bytes[i] = (uint8_t)((length & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
}

static md_status damage(const scanner *scan, const char *place, const char *fault,
                        const ProtobufCMessageDescriptor *message) {
    return md_error(MD_ERR_INVALID, "the file is damaged at byte %zu: %s in a %s",
                    (size_t)(place - scan->file.data), fault, message->short_name);
}

static bool is_bulk(const md_proto_schema *schema, const ProtobufCMessageDescriptor *message,
                    uint32_t number) {
    for (size_t i = 0; i < schema->bulk_field_count; i++) {
        if (schema->bulk_fields[i].message == message && schema->bulk_fields[i].number == number)
            return true;
    }
    return false;
}

static bool holds_whole_items(const ProtobufCFieldDescriptor *known, md_str payload) {
    if (known->type == PROTOBUF_C_TYPE_FLOAT)
        return payload.size % sizeof(float) == 0;
    return known->type != PROTOBUF_C_TYPE_DOUBLE || payload.size % sizeof(double) == 0;
}

/* A message that is stored in several parts means what they would mean if they were joined. We join
 * them, since protobuf-c's own merging drops unknown fields and the earlier parts of a `oneof`. */
typedef struct parts {
    md_str items[MOST_PARTS];
    size_t count;
} parts;

/* False if there are too many. Damage ends the search, and is reported when the scan meets it. */
static bool find_parts(const parts *outer, uint32_t number, parts *out_parts) {
    out_parts->count = 0;
    for (size_t i = 0; i < outer->count; i++) {
        md_wire_field field;
        for (md_str rest = outer->items[i]; md_wire_next(&rest, &field) == MD_WIRE_FIELD;) {
            if (field.number != number || field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
                continue;
            if (out_parts->count == MOST_PARTS)
                return false;
            out_parts->items[out_parts->count++] = field.payload;
        }
    }
    return true;
}

/* Reading a tensor's header maps much of the weights around it. */
static void release_behind(scanner *scan, const char *place) {
    if (place - scan->resident < RELEASED_BYTES)
        return;
    md_file_release_pages(scan->owner, (md_str){scan->resident, (size_t)(place - scan->resident)});
    scan->resident = place;
}

static md_status scan_message(scanner *scan, const ProtobufCMessageDescriptor *message,
                              const parts *whole, int depth);

static md_status scan_nested(scanner *scan, const ProtobufCFieldDescriptor *known, md_str bytes,
                             const parts *outer, int depth) {
    if (depth == MD_PROTO_DEEPEST)
        return md_error(MD_ERR_LIMIT, "its parts are nested more than %d deep", MD_PROTO_DEEPEST);
    parts whole;
    whole.items[0] = bytes;
    whole.count = 1;
    if (known->label != PROTOBUF_C_LABEL_REPEATED && !find_parts(outer, known->id, &whole))
        return damage(scan, bytes.data, "a field repeated many times", known->descriptor);
    if (whole.items[whole.count - 1].data != bytes.data)
        return MD_OK; /* It is taken at its last part. */
    put_length_prefixed_tag(scan, known->id);
    size_t start = scan->size += LENGTH_BYTES;
    MD_TRY(scan_message(scan, known->descriptor, &whole, depth + 1));
    if (scan->copy)
        fill_length(scan->copy + start - LENGTH_BYTES, scan->size - start);
    return MD_OK;
}

static md_status scan_part(scanner *scan, const ProtobufCMessageDescriptor *message, md_str bytes,
                           const parts *whole, int depth) {
    while (bytes.size) {
        const char *start = bytes.data;
        md_wire_field field;
        md_wire_result result = md_wire_next(&bytes, &field);
        if (result == MD_WIRE_CUT && depth == 0)
            return md_error(MD_ERR_INVALID, "the file is cut short after %zu bytes",
                            scan->file.size);
        if (result != MD_WIRE_FIELD)
            return damage(scan, start, "a malformed field", message);

        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(message, field.number);
        if (known && !(md_wire_fits(known, field.type) && holds_whole_items(known, field.payload)))
            return damage(scan, start, "a field of the wrong type", message);
        if (known && known->type == PROTOBUF_C_TYPE_MESSAGE) {
            /* Two bytes can stand for a node, so this is refused before any is unpacked. */
            if (strcmp(known->name, "node") == 0 && ++scan->node_count > MD_MAX_NODES)
                return md_error(MD_ERR_LIMIT, "it has more nodes than the limit of %d",
                                MD_MAX_NODES);
            MD_TRY(scan_nested(scan, known, field.payload, whole, depth));
        } else if (known && is_bulk(scan->schema, message, field.number)) {
            put_reference(scan, known, field.payload);
            release_behind(scan, bytes.data);
        } else {
            put(scan, start, (size_t)(bytes.data - start));
        }
    }
    return MD_OK;
}

static md_status scan_message(scanner *scan, const ProtobufCMessageDescriptor *message,
                              const parts *whole, int depth) {
    for (size_t i = 0; i < whole->count; i++)
        MD_TRY(scan_part(scan, message, whole->items[i], whole, depth));
    return MD_OK;
}

typedef struct arena_allocator {
    md_arena *arena;
    bool has_failed;
} arena_allocator;

static void *allocate(void *self, size_t size) {
    arena_allocator *allocator = self;
    void *memory = md_arena_array(allocator->arena, 1, size);
    allocator->has_failed |= !memory;
    return memory;
}

static void leave_to_arena(void *self, void *memory) {
    (void)self;
    (void)memory;
}

static md_status unpack(md_arena *arena, const scanner *scan, void *out_message) {
    arena_allocator state = {arena};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &state};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(scan->schema->root, &allocator, scan->size, scan->copy);
    if (state.has_failed)
        return md_out_of_memory();
    if (!message)
        return md_error(MD_ERR_INVALID, "the file is damaged: it is not a valid %s",
                        scan->schema->root->short_name);
    memcpy(out_message, &message, sizeof message);
    return MD_OK;
}

md_status md_proto_parse(md_arena *arena, const md_arena *owner, const md_proto_schema *schema,
                         md_str bytes, void *out_message) {
    const parts whole = {{bytes}, 1};
    scanner check = {schema, bytes, .owner = owner, .resident = bytes.data};
    MD_TRY(scan_message(&check, schema->root, &whole, 0));
    if (check.size > MD_PROTO_LARGEST_BYTES)
        return md_error(MD_ERR_LIMIT, "it holds more than 2 GB besides its weights");

    scanner scan = {schema, bytes, md_allocate(arena->allocator, check.size + 1), .owner = owner,
                    .resident = bytes.data};
    MD_NEED(scan.copy);
    md_status status = scan_message(&scan, schema->root, &whole, 0);
    if (!status)
        status = unpack(arena, &scan, out_message);
    md_release(arena->allocator, scan.copy);
    return status;
}

md_status md_proto_bulk(md_arena *arena, const void *field, size_t field_bytes, md_str *out_bytes) {
    const md_str *pieces = field; /* Aligned, since it came from the arena. */
    size_t count = field_bytes / sizeof *pieces;
    if (count <= 1) {
        *out_bytes = count ? pieces[0] : MD_STR("");
        return MD_OK;
    }
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    char *joined;
    MD_NEW(arena, joined, size);
    *out_bytes = (md_str){joined, size};
    for (size_t i = 0; i < count; joined += pieces[i++].size)
        memcpy(joined, pieces[i].data, pieces[i].size);
    return MD_OK;
}

typedef struct output_buffer {
    ProtobufCBuffer base;
    md_output *output;
} output_buffer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    md_output_write(((output_buffer *)buffer)->output, (md_str){(const char *)bytes, size});
}

void md_proto_write(const ProtobufCMessage *message, md_output *output) {
    output_buffer buffer = {{append}, output};
    protobuf_c_message_pack_to_buffer(message, &buffer.base);
}
