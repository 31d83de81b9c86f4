/* The sorted table of LevelDB's design in which TensorFlow keeps its checkpoints. */
#ifndef MD_FORMATS_TENSORFLOW_TABLE_H
#define MD_FORMATS_TENSORFLOW_TABLE_H

#include "base/map.h"

/* The last bytes of every table. */
#define MD_TF_TABLE_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"

typedef struct md_crc32c {
    uint32_t tables[8][256];
} md_crc32c;

void md_crc32c_init(md_crc32c *crc);
/* The checksum as TensorFlow stores it: CRC-32C, rotated and offset. */
uint32_t md_crc32c_masked(const md_crc32c *crc, md_str bytes);

/* Adds every entry to `entries`, as a pointer to an md_str. Values point into `bytes` where the
 * table is not compressed, and otherwise into `arena`. */
MD_MUST_USE md_status md_tf_table_read(md_arena *arena, const md_crc32c *crc, md_str bytes,
                                       md_map *entries);

#endif
