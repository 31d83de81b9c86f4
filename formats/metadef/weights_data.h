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

/* `background` is NULL, or the one on which this is called. */
void md_weights_run_write(const md_weights_run *run, md_background *background);

/* The hash of all the data, as far as it has got. */
typedef struct md_weights_digest {
    md_hasher *hasher;
    uint64_t at;
    size_t piece_index; /* No later than the piece that holds the next byte. */
} md_weights_digest;

/* Takes the next bytes of the data. */
void md_weights_digest_add(md_weights_digest *digest, md_str bytes);
/* Goes on to `end`, which lies within a piece or at its end. `run` has all the pieces so far. */
void md_weights_digest_advance(md_weights_digest *digest, const md_weights_run *run, uint64_t end);

#endif
