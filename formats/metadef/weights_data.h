/* Moves the data of a weights file to the disk, with no more than a little of it in memory. */
#ifndef MD_FORMATS_METADEF_WEIGHTS_DATA_H
#define MD_FORMATS_METADEF_WEIGHTS_DATA_H

#include "base/background.h"
#include "base/hash.h"
#include "base/output.h"

enum { MD_WEIGHTS_ALIGNMENT = 64 };

/* Bytes, and where they go in the data. Less than the alignment lies between two pieces. */
typedef struct md_weights_piece {
    md_str bytes;
    uint64_t offset;
} md_weights_piece;

/* Some pieces that follow each other, on their way to a file. */
typedef struct md_weights_run {
    const md_arena *owner; /* Maps those that come from files. */
    const md_weights_piece *pieces;
    size_t count;
    uint64_t start; /* Where the piece before them ends. */
    md_output *output;
    uint64_t header_bytes;
} md_weights_run;

uint64_t md_weights_run_end(const md_weights_run *run);
void md_weights_run_hash(const md_weights_run *run, md_hasher *hasher);
/* `background` is NULL, or the one on which this is called. */
void md_weights_run_write(const md_weights_run *run, md_background *background);

#endif
