/* Reads FlatBuffers in place. Every offset is checked: one that leads outside the bytes gives an
 * absent value and is remembered, so a run of reads needs one call of md_flat_status(). */
#ifndef MD_FORMATS_FLATBUFFERS_READER_H
#define MD_FORMATS_FLATBUFFERS_READER_H

#include "base/str.h"

typedef struct md_flat_reader {
    md_str bytes;
    /* Offsets may be shared, so a small file can describe a huge tree. Reading a vector or a
     * string spends its size from this allowance. */
    uint64_t allowance_bytes;
    bool is_damaged;
    bool is_exhausted;
    size_t damage_offset;
} md_flat_reader;

/* Every field of an absent table is absent. */
typedef struct md_flat_table {
    md_flat_reader *reader;
    size_t offset;
    size_t slots_offset;
    size_t slot_count;
    bool is_present;
} md_flat_table;

/* Its items are known to lie inside the bytes. */
typedef struct md_flat_vector {
    md_flat_reader *reader;
    size_t offset;
    size_t count;
    size_t item_bytes;
    bool is_present;
} md_flat_vector;

/* `bytes` and `reader` must outlive everything read from the root. */
md_flat_table md_flat_open(md_flat_reader *reader, md_str bytes);
MD_MUST_USE md_status md_flat_status(const md_flat_reader *reader);

/* A field is named by its slot: its position in the schema's table, where a union takes two. */
uint64_t md_flat_uint(md_flat_table table, size_t slot, size_t size_bytes); /* 0 if absent. */
int64_t md_flat_int(md_flat_table table, size_t slot, size_t size_bytes, int64_t fallback);
float md_flat_float(md_flat_table table, size_t slot); /* 0 if absent. */
md_str md_flat_string(md_flat_table table, size_t slot);
/* A vector of bytes that the caller will point to and not walk, so it spends no allowance. */
md_str md_flat_payload(md_flat_table table, size_t slot);
md_flat_table md_flat_child(md_flat_table table, size_t slot);
md_flat_vector md_flat_scalars(md_flat_table table, size_t slot, size_t item_bytes);
md_flat_vector md_flat_children(md_flat_table table, size_t slot);

/* `index` is below the vector's count. */
uint64_t md_flat_uint_at(md_flat_vector vector, size_t index);
int64_t md_flat_int_at(md_flat_vector vector, size_t index);
float md_flat_float_at(md_flat_vector vector, size_t index);
md_flat_table md_flat_child_at(md_flat_vector vector, size_t index);

#endif
