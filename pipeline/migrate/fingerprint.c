#include "pipeline/migrate/fingerprint.h"

#include "base/file.h"
#include "base/hash.h"

#include <fcntl.h>
#include <unistd.h>

enum { SMALL_FILE_BYTES = 64 * 1024 };

static bool read_if_small(md_arena *arena, int file, md_str *out_bytes) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size > SMALL_FILE_BYTES)
        return false;
    size_t size = (size_t)facts.st_size;
    char *bytes = md_arena_array(arena, size + 1, 1);
    if (!bytes || read(file, bytes, size) != facts.st_size)
        return false;
    *out_bytes = (md_str){bytes, size};
    return true;
}

md_status md_file_load(md_arena *arena, const char *path, md_str *out_bytes) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_read = file >= 0 && read_if_small(arena, file, out_bytes);
    if (file >= 0)
        close(file);
    return is_read ? MD_OK : md_file_map(arena, path, out_bytes);
}

static struct stat facts_of(md_str path) {
    struct stat file;
    return stat(path.data, &file) == 0 ? file : (struct stat){0};
}

uint64_t md_stamp_add(uint64_t stamp, const struct stat *file) {
    /* Tools restore the time of modification, but none can restore the time of change. */
    const int64_t facts[] = {file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec,
                             file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return md_hash_more(stamp, (md_str){(const char *)facts, sizeof facts});
}

uint64_t md_file_set_stamp(const md_file_set *files) {
    uint64_t stamp = files->seed;
    for (size_t i = 0; i < files->paths.count; i++) {
        struct stat file = facts_of(files->paths.items[i]);
        stamp = md_stamp_add(stamp, &file);
    }
    return stamp;
}

md_status md_file_set_digest(md_arena *arena, const md_file_set *files, uint64_t *out_digest) {
    uint64_t digest = files->seed;
    for (size_t i = 0; i < files->paths.count; i++) {
        md_stream stream = {arena};
        MD_TRY(md_status_forgive(md_file_load(arena, files->paths.items[i].data, &stream.rest)));
        digest = md_hash_word(digest, stream.rest.size);
        while (md_stream_next(&stream))
            digest = md_hash_more(digest, stream.part);
    }
    *out_digest = digest;
    return MD_OK;
}

bool md_file_set_changed_after(const md_file_set *files, struct timespec moment) {
    for (size_t i = 0; i < files->paths.count; i++) {
        struct timespec changed = facts_of(files->paths.items[i]).st_ctim;
        if (changed.tv_sec > moment.tv_sec ||
            (changed.tv_sec == moment.tv_sec && changed.tv_nsec > moment.tv_nsec))
            return true;
    }
    return false;
}

md_status md_fingerprint_take(md_arena *arena, const md_file_set *files,
                              md_fingerprint *out_fingerprint) {
    out_fingerprint->stamp = md_file_set_stamp(files);
    return md_file_set_digest(arena, files, &out_fingerprint->digest);
}

md_status md_fingerprint_check(md_arena *arena, const md_file_set *files,
                               md_fingerprint *fingerprint, bool *out_fits) {
    md_fingerprint now = {md_file_set_stamp(files)};
    *out_fits = now.stamp == fingerprint->stamp;
    if (*out_fits || !fingerprint->digest)
        return MD_OK;
    MD_TRY(md_file_set_digest(arena, files, &now.digest));
    *out_fits = now.digest == fingerprint->digest;
    if (*out_fits)
        *fingerprint = now;
    return MD_OK;
}
