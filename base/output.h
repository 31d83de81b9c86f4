/* Writes a file whole or not at all. Bytes go to a nameless file beside the target, which takes
 * its name on commit, so neither a failure nor a kill leaves a partial file. */
#ifndef MD_BASE_OUTPUT_H
#define MD_BASE_OUTPUT_H

#include "base/str.h"

typedef struct md_output md_output;

/* Discarded when `arena` ends, unless committed. A link at `path` is followed, and a file that
 * is replaced keeps its permissions. */
MD_MUST_USE md_status md_output_create(md_arena *arena, const char *path, md_output **out_output);

/* Buffered. A failure is remembered, and reported by flush and commit. */
void md_output_write(md_output *output, md_str bytes);
/* From now on, long runs of bytes from the files that `owner` maps leave memory once written,
 * and `owner` hears of the progress towards `expected_bytes`. */
void md_output_stream_from(md_output *output, const md_arena *owner, uint64_t expected_bytes);
/* Makes the next write go to `offset`. What was never written before it reads as zeros. */
void md_output_seek(md_output *output, uint64_t offset);
/* A hint that the file will be at least this long, which makes writing it cheaper. */
void md_output_reserve(md_output *output, uint64_t size_bytes);
uint64_t md_output_size(const md_output *output); /* Up to where the next write goes. */

/* After this succeeds, a commit no longer needs space for the contents. */
MD_MUST_USE md_status md_output_flush(md_output *output);
/* Makes the commit wait until the contents and the name are on the disk. */
void md_output_make_durable(md_output *output);
MD_MUST_USE md_status md_output_commit(md_output *output);
/* Commits under another name in the same folder. */
MD_MUST_USE md_status md_output_commit_as(md_output *output, const char *path);

/* For files that must change together: keeps what the commit will replace, until the arena ends. */
MD_MUST_USE md_status md_output_allow_undo(md_output *output);
/* Takes that file from its place already, if it could be kept. */
void md_output_withdraw_former(md_output *output);
/* Puts back what was there, a file or none, whether or not the commit came. False if it cannot. */
bool md_output_undo(md_output *output);

/* Create, write and commit in one step. */
MD_MUST_USE md_status md_output_save(const md_allocator *allocator, const char *path, md_str bytes);

#endif
