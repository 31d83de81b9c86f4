#include "formats/flatbuffers/reader.h"

#include <assert.h>

enum { OFFSET_BYTES = 4, SLOT_BYTES = 2, SLOTS_HEADER_BYTES = 4 };
enum { ALLOWANCE_PER_BYTE = 2, LEAST_ALLOWANCE_BYTES = 4 << 20 };

static bool holds(md_flat_reader *reader, uint64_t offset, uint64_t size_bytes) {
    if (offset <= reader->bytes.size && size_bytes <= reader->bytes.size - offset)
        return true;
    if (!reader->is_damaged)
        reader->damage_offset = offset;
    reader->is_damaged = true;
    return false;
}

static uint64_t load(md_flat_reader *reader, uint64_t offset, size_t size_bytes) {
    uint64_t value = 0;
    if (holds(reader, offset, size_bytes))
        for (size_t i = 0; i < size_bytes; i++)
            value |= (uint64_t)(uint8_t)reader->bytes.data[offset + i] << (8 * i);
    return value;
}

static int64_t load_signed(md_flat_reader *reader, uint64_t offset, size_t size_bytes) {
    assert(size_bytes >= 1 && size_bytes <= sizeof(int64_t));
    uint64_t sign = (uint64_t)1 << (8 * size_bytes - 1);
    return (int64_t)((load(reader, offset, size_bytes) ^ sign) - sign);
}

static float float_of(uint64_t bits) {
    uint32_t narrow = (uint32_t)bits;
    float value;
    memcpy(&value, &narrow, sizeof value);
    return value;
}

static uint64_t follow(md_flat_reader *reader, uint64_t offset) {
    return offset + load(reader, offset, OFFSET_BYTES);
}

static md_flat_table table_at(md_flat_reader *reader, uint64_t offset) {
    /* A table starts with the signed distance back to its slots, which start with their size. */
    uint64_t slots = offset - (uint64_t)load_signed(reader, offset, OFFSET_BYTES);
    uint64_t slots_bytes = load(reader, slots, SLOT_BYTES);
    if (!holds(reader, slots, slots_bytes < SLOTS_HEADER_BYTES ? UINT64_MAX : slots_bytes) ||
        reader->is_damaged)
        return (md_flat_table){.reader = reader};
    return (md_flat_table){
        .reader = reader,
        .offset = offset,
        .slots_offset = slots + SLOTS_HEADER_BYTES,
        .slot_count = (slots_bytes - SLOTS_HEADER_BYTES) / SLOT_BYTES,
        .is_present = true,
    };
}

/* Where a field lies, or 0 if it is absent. */
static size_t locate(md_flat_table table, size_t slot) {
    if (slot >= table.slot_count)
        return 0;
    size_t distance = load(table.reader, table.slots_offset + slot * SLOT_BYTES, SLOT_BYTES);
    return distance ? table.offset + distance : 0;
}

static md_flat_vector vector_in(md_flat_table table, size_t slot, size_t item_bytes) {
    md_flat_vector vector = {.reader = table.reader, .item_bytes = item_bytes};
    size_t field = locate(table, slot);
    if (!field)
        return vector;
    uint64_t start = follow(table.reader, field);
    uint64_t count = load(table.reader, start, OFFSET_BYTES);
    if (holds(table.reader, start + OFFSET_BYTES, count * item_bytes)) {
        vector.offset = start + OFFSET_BYTES;
        vector.count = count;
        vector.is_present = true;
    }
    return vector;
}

static md_str bytes_of(md_flat_vector vector) {
    return md_str_slice(vector.reader->bytes, vector.offset, vector.offset + vector.count);
}

md_flat_table md_flat_open(md_flat_reader *reader, md_str bytes) {
    *reader = (md_flat_reader){
        .bytes = bytes,
        .allowance_bytes = (uint64_t)bytes.size * ALLOWANCE_PER_BYTE + LEAST_ALLOWANCE_BYTES,
    };
    return table_at(reader, follow(reader, 0));
}

md_status md_flat_status(const md_flat_reader *reader) {
    if (reader->is_damaged)
        return md_error(MD_ERR_INVALID,
                        "the file is cut short or damaged: what it places at byte %zu does not "
                        "fit in its %zu bytes",
                        reader->damage_offset, reader->bytes.size);
    if (reader->is_exhausted)
        return md_error(MD_ERR_LIMIT,
                        "the file reuses its own parts to describe over %d times its size",
                        ALLOWANCE_PER_BYTE);
    return MD_OK;
}

uint64_t md_flat_uint(md_flat_table table, size_t slot, size_t size_bytes) {
    size_t field = locate(table, slot);
    return field ? load(table.reader, field, size_bytes) : 0;
}

int64_t md_flat_int(md_flat_table table, size_t slot, size_t size_bytes, int64_t fallback) {
    size_t field = locate(table, slot);
    return field ? load_signed(table.reader, field, size_bytes) : fallback;
}

float md_flat_float(md_flat_table table, size_t slot) {
    return float_of(md_flat_uint(table, slot, sizeof(float)));
}

md_str md_flat_string(md_flat_table table, size_t slot) {
    return bytes_of(md_flat_scalars(table, slot, 1));
}

md_str md_flat_payload(md_flat_table table, size_t slot) {
    return bytes_of(vector_in(table, slot, 1));
}

md_flat_table md_flat_child(md_flat_table table, size_t slot) {
    size_t field = locate(table, slot);
    if (!field)
        return (md_flat_table){.reader = table.reader};
    return table_at(table.reader, follow(table.reader, field));
}

md_flat_vector md_flat_scalars(md_flat_table table, size_t slot, size_t item_bytes) {
    md_flat_vector vector = vector_in(table, slot, item_bytes);
    if (vector.count * item_bytes > table.reader->allowance_bytes) {
        table.reader->is_exhausted = true;
        vector.count = 0;
    }
    table.reader->allowance_bytes -= vector.count * item_bytes;
    return vector;
}

md_flat_vector md_flat_children(md_flat_table table, size_t slot) {
    return md_flat_scalars(table, slot, OFFSET_BYTES);
}

static size_t item_offset(md_flat_vector vector, size_t index) {
    assert(index < vector.count);
    return vector.offset + index * vector.item_bytes;
}

uint64_t md_flat_uint_at(md_flat_vector vector, size_t index) {
    return load(vector.reader, item_offset(vector, index), vector.item_bytes);
}

int64_t md_flat_int_at(md_flat_vector vector, size_t index) {
    return load_signed(vector.reader, item_offset(vector, index), vector.item_bytes);
}

float md_flat_float_at(md_flat_vector vector, size_t index) {
    return float_of(md_flat_uint_at(vector, index));
}

md_flat_table md_flat_child_at(md_flat_vector vector, size_t index) {
    return table_at(vector.reader, follow(vector.reader, item_offset(vector, index)));
}
