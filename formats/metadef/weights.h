/* A metadef file's weights. The data holds the source's files as they are, then the tensors that
 * do not lie within those, and then our own tables. See docs/file-format.md. */
#ifndef MD_FORMATS_METADEF_WEIGHTS_H
#define MD_FORMATS_METADEF_WEIGHTS_H

#include "base/output.h"
#include "ir/source.h"
#include "ir/tensor.h"

#define MD_WEIGHTS_SUFFIX ".weights.safetensors"

/* A row of the table of tensors, which is sorted by hash. */
typedef struct md_weights_row {
    uint64_t hash, offset, size_bytes;
} md_weights_row;

/* Where new weights wait until their YAML is in place: "a.weights.HASH.safetensors". */
MD_MUST_USE md_status md_weights_staged_path(md_arena *arena, md_str path, uint64_t hash,
                                             md_str *out_path);

typedef struct md_weights_writer md_weights_writer; /* Ends with its arena. */

MD_MUST_USE md_status md_weights_writer_create(md_arena *arena, const md_source *source,
                                               md_weights_writer **out_writer);
/* Whether md_weights_start is worth its cost. */
bool md_weights_is_large(const md_weights_writer *writer);
/* What a tensor is likely to need of the header, at most. */
size_t md_weights_header_room(size_t name_bytes, const md_tensor *tensor);
/* Starts to copy the source, behind that much room for the header, while the caller goes on. Too
 * little room costs only time. Nothing else may use `output` until md_weights_write. */
MD_MUST_USE md_status md_weights_start(md_weights_writer *writer, md_output *output,
                                       size_t header_room);
/* Takes a dense tensor of numbers, and gives the hash that finds it again. `name`, which is
 * borrowed, is only for other programs that open the file. */
MD_MUST_USE md_status md_weights_add(md_weights_writer *writer, md_str name,
                                     const md_tensor *tensor, uint64_t *out_hash);
/* Writes the file, and gives the hash of all its data. */
MD_MUST_USE md_status md_weights_write(md_weights_writer *writer, md_str notes, md_output *output,
                                       uint64_t *out_hash);

typedef struct md_weights {
    const md_arena *arena; /* That maps it. */
    uint64_t hash;         /* As its header states it. */
    md_str data;
    md_str files, names, tensors, notes; /* Our tables, within the data. */
} md_weights;

/* Maps the file until `arena` ends, and reads its header. */
MD_MUST_USE md_status md_weights_open(md_arena *arena, const char *path, md_weights *out_weights);
/* Reads all the data, to see that it still has its hash. */
MD_MUST_USE md_status md_weights_verify(const md_weights *weights, md_arena *scratch);
/* Replaces `source` by the stored one, which borrows from the weights. */
MD_MUST_USE md_status md_weights_load_source(const md_weights *weights, md_source *source);
bool md_weights_find(const md_weights *weights, uint64_t hash, md_str *out_bytes);

#endif
