#include "formats/tensorflow/table.h"

#include "formats/protobuf/wire.h"

enum {
    FOOTER_BYTES = 48,
    TRAILER_BYTES = 5, /* After each block: its compression, and a checksum. */
    UNCOMPRESSED = 0,
    SNAPPY = 1,
    SNAPPY_BEST_RATIO = 22, /* Three bytes can stand for 64. */
    LONGEST_KEY = 4096,
};

typedef struct entry {
    md_str key, value;
} entry;

typedef MD_VEC(entry) block_entries;

static uint64_t little_endian(const char *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

void md_crc32c_init(md_crc32c *crc) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (size_t table = 0; table < 8; table++) {
            for (int bit = 0; bit < 8; bit++)
                remainder = remainder >> 1 ^ (remainder & 1 ? 0x82F63B78 : 0);
            crc->tables[table][byte] = remainder;
        }
    }
}

uint32_t md_crc32c_masked(const md_crc32c *crc, md_str bytes) {
    uint32_t sum = UINT32_MAX;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word = little_endian(bytes.data + at, 8) ^ sum;
        sum = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            sum ^= crc->tables[7 - i][(uint8_t)(word >> 8 * i)];
    }
    for (; at < bytes.size; at++)
        sum = sum >> 8 ^ crc->tables[0][(uint8_t)(sum ^ (uint8_t)bytes.data[at])];
    sum = ~sum;
    return (sum >> 15 | sum << 17) + 0xA282EAD8;
}

static md_status damaged(const char *fault) {
    return md_error(MD_ERR_INVALID, "the file is damaged: %s", fault);
}

static bool take(md_str *rest, uint64_t size, md_str *out_bytes) {
    if (size > rest->size)
        return false;
    *out_bytes = md_str_slice(*rest, 0, size);
    *rest = md_str_slice(*rest, size, rest->size);
    return true;
}

static bool take_number(md_str *rest, size_t size, uint64_t *out_value) {
    md_str bytes;
    if (!take(rest, size, &bytes))
        return false;
    *out_value = little_endian(bytes.data, size);
    return true;
}

/* One element of Snappy's format: literal bytes, or a copy of earlier output. */
static bool expand_element(md_str *rest, char *output, size_t size, size_t *done) {
    uint64_t tag;
    if (!take_number(rest, 1, &tag))
        return false;
    uint64_t length = tag >> 2;
    unsigned kind = tag & 3;
    if (kind == 0) {
        md_str literal;
        if ((length >= 60 && !take_number(rest, length - 59, &length)) ||
            !take(rest, length + 1, &literal) || literal.size > size - *done)
            return false;
        memcpy(output + *done, literal.data, literal.size);
        *done += literal.size;
        return true;
    }
    uint64_t distance;
    if (!take_number(rest, kind == 3 ? 4 : kind, &distance))
        return false;
    distance |= kind == 1 ? tag >> 5 << 8 : 0;
    length = kind == 1 ? (length & 7) + 4 : length + 1;
    if (distance == 0 || distance > *done || length > size - *done)
        return false;
    for (; length > 0; length--, ++*done)
        output[*done] = output[*done - distance];
    return true;
}

static md_status expand_snappy(md_arena *arena, md_str packed, md_str *out_bytes) {
    uint64_t size;
    if (!md_wire_take_varint(&packed, &size) || size / SNAPPY_BEST_RATIO > packed.size)
        return damaged("a compressed block states a wrong size");
    char *output;
    MD_NEW(arena, output, size);
    for (size_t done = 0; done < size;)
        if (!expand_element(&packed, output, size, &done))
            return damaged("a compressed block is malformed");
    *out_bytes = (md_str){output, size};
    return MD_OK;
}

typedef struct table {
    md_arena *arena;
    const md_crc32c *crc;
    md_str bytes;
    size_t unread_bytes; /* Blocks do not overlap, so this bounds the work. */
} table;

/* A handle is a block's offset and size. */
static md_status load_block(table *file, md_str handle, md_str *out_block) {
    uint64_t offset;
    uint64_t size;
    if (!md_wire_take_varint(&handle, &offset) || !md_wire_take_varint(&handle, &size) ||
        size > file->unread_bytes || offset > file->bytes.size - size ||
        TRAILER_BYTES > file->bytes.size - size - offset)
        return damaged("a block lies outside it");
    file->unread_bytes -= size;
    const char *start = file->bytes.data + offset;
    if (md_crc32c_masked(file->crc, (md_str){start, size + 1}) !=
        little_endian(start + size + 1, 4))
        return damaged("a block does not match its checksum");
    *out_block = (md_str){start, size};
    if (start[size] == SNAPPY)
        return expand_snappy(file->arena, *out_block, out_block);
    return start[size] == UNCOMPRESSED ? MD_OK : damaged("a block has an unknown compression");
}

/* Each key shares a prefix with the one before. A list of 32-bit offsets and their count, which
 * serve only to search, end the block. */
static md_status read_block(table *file, md_str handle, block_entries *entries) {
    md_str rest = {0};
    MD_TRY(load_block(file, handle, &rest));
    if (rest.size < 4 || little_endian(rest.data + rest.size - 4, 4) >= rest.size / 4)
        return damaged("a block is malformed");
    rest.size -= 4 * (little_endian(rest.data + rest.size - 4, 4) + 1);

    for (entry last = {0}; rest.size > 0;) {
        uint64_t shared_size;
        uint64_t own_size;
        uint64_t value_size;
        md_str own;
        if (!md_wire_take_varint(&rest, &shared_size) || !md_wire_take_varint(&rest, &own_size) ||
            !md_wire_take_varint(&rest, &value_size) || !take(&rest, own_size, &own) ||
            !take(&rest, value_size, &last.value) || shared_size > last.key.size ||
            shared_size + own_size > LONGEST_KEY)
            return damaged("an entry is malformed");
        MD_TRY(
            md_str_join(file->arena, md_str_slice(last.key, 0, shared_size), "", own, &last.key));
        MD_PUSH(file->arena, entries, last);
    }
    return MD_OK;
}

md_status md_tf_table_read(md_arena *arena, const md_crc32c *crc, md_str bytes, md_map *entries) {
    if (bytes.size < FOOTER_BYTES || !md_str_ends_with(bytes, MD_TF_TABLE_MAGIC))
        return damaged("it does not end as a checkpoint does");
    /* The footer has two handles. The first, of a block for filters, is of no use to us. */
    md_str footer = md_str_slice(bytes, bytes.size - FOOTER_BYTES, bytes.size);
    uint64_t unused;
    for (int i = 0; i < 2; i++)
        if (!md_wire_take_varint(&footer, &unused))
            return damaged("its footer is malformed");

    table file = {arena, crc, bytes, bytes.size};
    block_entries handles = {0};
    block_entries found = {0};
    MD_TRY(read_block(&file, footer, &handles));
    for (size_t i = 0; i < handles.count; i++)
        MD_TRY(read_block(&file, handles.items[i].value, &found));
    for (size_t i = 0; i < found.count; i++)
        MD_TRY(md_map_put(entries, arena, found.items[i].key, &found.items[i].value));
    return MD_OK;
}
