/* The safetensors format: eight bytes of size, a JSON header of that size, and then the data. */
#ifndef MD_FORMATS_SAFETENSORS_H
#define MD_FORMATS_SAFETENSORS_H

#include "base/text.h"
#include "formats/json.h"
#include "ir/tensor.h"

typedef struct md_safetensors {
    const json_t *header;
    md_str data;
} md_safetensors;

/* Reads only the header. `bytes` are borrowed. */
MD_MUST_USE md_status md_safetensors_parse(md_arena *arena, md_str bytes, md_safetensors *out_file);
/* Empty if there is no such key. */
md_str md_safetensors_metadata(const md_safetensors *file, const char *key);
/* The bytes of an entry, which must be there and lie within the file. */
MD_MUST_USE md_status md_safetensors_find(const md_safetensors *file, const char *name,
                                          md_str *out_bytes);

typedef struct md_safetensors_entry {
    md_str name; /* Printable UTF-8, and unique. */
    uint64_t offset, size_bytes;
    /* Gives the type and shape. With none, or one that the format lacks, the entry is bytes. */
    const md_tensor *tensor;
} md_safetensors_entry;

/* Writes all that stands before the data, to an empty text, padded to a multiple of `alignment`.
 * `metadata` is a JSON object. The entries must cover the data with no gap and no overlap. */
void md_safetensors_write_header(md_text *text, md_str metadata,
                                 const md_safetensors_entry *entries, size_t count,
                                 size_t alignment);

#endif
