#include "formats/metadef/weights_data.h"

#include "base/file.h"
#include "base/progress.h"

static const char padding[MD_WEIGHTS_ALIGNMENT] = {0};

static uint64_t run_end(const md_weights_run *run) {
    const md_weights_piece *last = run->count ? &run->pieces[run->count - 1] : NULL;
    return last ? last->offset + last->bytes.size : run->start;
}

void md_weights_digest_add(md_weights_digest *digest, md_str bytes) {
    md_hasher_add(digest->hasher, bytes);
    digest->at += bytes.size;
}

void md_weights_digest_advance(md_weights_digest *digest, const md_weights_run *run, uint64_t end) {
    while (digest->at < end) {
        const md_weights_piece *piece = &run->pieces[digest->piece_index];
        if (digest->at < piece->offset)
            md_weights_digest_add(digest, (md_str){padding, piece->offset - digest->at});
        md_str rest = md_str_slice(piece->bytes, digest->at - piece->offset, end - piece->offset);
        for (md_stream stream = {run->owner, rest}; md_stream_next(&stream);) {
            md_weights_digest_add(digest, stream.part);
            md_progress_report(run->owner, "hashing weights", digest->at, run_end(run));
        }
        digest->piece_index += digest->at == piece->offset + piece->bytes.size;
    }
}

void md_weights_run_write(const md_weights_run *run, md_background *background) {
    uint64_t at = run->start;
    md_output_seek(run->output, run->header_bytes + at);
    for (size_t i = 0; i < run->count; i++) {
        md_output_write(run->output, (md_str){padding, run->pieces[i].offset - at});
        at = run->pieces[i].offset;
        for (md_stream stream = {run->owner, run->pieces[i].bytes}; md_stream_next(&stream);) {
            md_output_write(run->output, stream.part);
            at += stream.part.size;
            if (!background)
                md_progress_report(run->owner, "writing weights", at, run_end(run));
            else if (!md_background_advance(background, stream.part.size))
                return;
        }
    }
}
