#include "base/output.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, STREAMED_BYTES = 1 << 22 };

struct md_output {
    md_str shown_path; /* As the user gave it. */
    md_str path;
    md_str folder;
    md_str temporary_path;
    md_str former_path; /* A second name for the file that is replaced, while it may come back. */
    bool replaces, has_former_name;
    int file;
    bool has_temporary_name;
    bool is_durable;
    const md_arena *stream_owner;
    uint64_t expected_bytes;
    int error;
    uint64_t written_bytes;
    size_t buffered_bytes;
    char buffer[BUFFER_BYTES];
};

static void discard(void *resource) {
    md_output *output = resource;
    if (output->file >= 0)
        close(output->file);
    if (output->has_temporary_name)
        unlink(output->temporary_path.data);
    if (output->has_former_name)
        unlink(output->former_path.data);
}

static md_status failure(const md_output *output, int error) {
    /* This is how the kernel reports a lost page of a mapping. */
    if (error == EFAULT)
        return md_error(MD_ERR_IO, "cannot write '%s': a file shrank while it was being read",
                        output->shown_path.data);
    return md_error_errno(error, "cannot write '%s'", output->shown_path.data);
}

static md_status open_temporary(md_output *output) {
    /* A nameless file gets its name through /proc, and not every file system offers one. */
    if (access("/proc/self/fd", X_OK) == 0)
        output->file = open(output->folder.data, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->file >= 0)
        return MD_OK;
    output->file = open(output->temporary_path.data, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    output->has_temporary_name = output->file >= 0;
    return output->file >= 0 ? MD_OK : failure(output, errno);
}

md_status md_output_create(md_arena *arena, const char *path, md_output **out_output) {
    md_output *output;
    MD_NEW(arena, output, 1);
    output->file = -1;
    MD_TRY(md_str_copy(arena, md_str_of(path), &output->shown_path));
    output->path = output->shown_path;
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return md_error(MD_ERR_IO, "cannot write '%s': it is %s", path,
                        S_ISDIR(existing.st_mode) ? "a folder" : "not a regular file");
    if (exists)
        MD_TRY(md_file_real_path(arena, path, &output->path));
    MD_TRY(md_str_copy(arena, md_path_folder(output->path), &output->folder));
    MD_TRY(md_str_format(arena, &output->temporary_path, "%s/.mdconvert-%ld-%p.tmp",
                         output->folder.data, (long)getpid(), (void *)output));
    MD_TRY(md_str_format(arena, &output->former_path, "%s.old", output->temporary_path.data));
    MD_TRY(md_arena_defer(arena, discard, output));
    MD_TRY(open_temporary(output));
    if (exists)
        (void)fchmod(output->file, existing.st_mode & 0777); /* Some file systems have no modes. */
    *out_output = output;
    return MD_OK;
}

static void write_fully(md_output *output, uint64_t offset, md_str bytes) {
    for (size_t done = 0; done < bytes.size && !output->error;) {
        ssize_t count =
            pwrite(output->file, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            output->error = count == 0 ? ENOSPC : errno;
    }
}

static void append(md_output *output, md_str bytes) {
    write_fully(output, output->written_bytes, bytes);
    output->written_bytes += bytes.size;
}

static void drain(md_output *output) {
    append(output, (md_str){output->buffer, output->buffered_bytes});
    output->buffered_bytes = 0;
}

void md_output_stream_from(md_output *output, const md_arena *owner, uint64_t expected_bytes) {
    output->expected_bytes = expected_bytes;
    output->stream_owner = owner;
}

static void stream(md_output *output, md_str bytes) {
    for (size_t at = 0; at < bytes.size; at += STREAMED_BYTES) {
        md_str part = md_str_slice(bytes, at, at + STREAMED_BYTES);
        append(output, part);
        if (!output->stream_owner)
            continue;
        md_file_release_pages(output->stream_owner, part);
        md_progress_report(output->stream_owner, "writing weights", output->written_bytes,
                           output->expected_bytes);
    }
}

void md_output_write(md_output *output, md_str bytes) {
    if (bytes.size > BUFFER_BYTES - output->buffered_bytes)
        drain(output);
    if (bytes.size >= BUFFER_BYTES) {
        stream(output, bytes);
    } else if (bytes.size) {
        memcpy(output->buffer + output->buffered_bytes, bytes.data, bytes.size);
        output->buffered_bytes += bytes.size;
    }
}

void md_output_seek(md_output *output, uint64_t offset) {
    drain(output);
    output->written_bytes = offset;
}

void md_output_reserve(md_output *output, uint64_t size_bytes) {
    /* Where this fails for want of space, so will a write. */
    (void)fallocate(output->file, FALLOC_FL_KEEP_SIZE, 0, (off_t)size_bytes);
}

uint64_t md_output_size(const md_output *output) {
    return output->written_bytes + output->buffered_bytes;
}

md_status md_output_flush(md_output *output) {
    drain(output);
    if (!output->error && output->is_durable && fsync(output->file) != 0)
        output->error = errno;
    return output->error ? failure(output, output->error) : MD_OK;
}

void md_output_make_durable(md_output *output) {
    output->is_durable = true;
}

static md_status give_temporary_name(md_output *output) {
    char nameless[64];
    md_format(nameless, sizeof nameless, "/proc/self/fd/%d", output->file);
    if (linkat(AT_FDCWD, nameless, AT_FDCWD, output->temporary_path.data, AT_SYMLINK_FOLLOW) != 0)
        return failure(output, errno);
    output->has_temporary_name = true;
    return MD_OK;
}

static void sync_folder(const md_output *output) {
    int folder = open(output->folder.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    (void)fsync(folder); /* The file is in place by now, and some file systems refuse this. */
    close(folder);
}

md_status md_output_commit_as(md_output *output, const char *path) {
    MD_TRY(md_output_flush(output));
    if (!output->has_temporary_name)
        MD_TRY(give_temporary_name(output));
    /* A network file system may report a full disk only here. */
    int closed = close(output->file);
    output->file = -1;
    if (closed != 0 || rename(output->temporary_path.data, path) != 0)
        return failure(output, errno);
    output->has_temporary_name = false;
    if (output->is_durable)
        sync_folder(output);
    return MD_OK;
}

md_status md_output_commit(md_output *output) {
    return md_output_commit_as(output, output->path.data);
}

md_status md_output_allow_undo(md_output *output) {
    output->has_former_name = link(output->path.data, output->former_path.data) == 0;
    output->replaces = output->has_former_name || errno != ENOENT;
    if (output->has_former_name || errno == ENOENT || errno == EPERM || errno == EOPNOTSUPP)
        return MD_OK; /* Not every file system has hard links. */
    return failure(output, errno);
}

void md_output_withdraw_former(md_output *output) {
    if (output->has_former_name)
        unlink(output->path.data);
}

bool md_output_undo(md_output *output) {
    if (!output->replaces)
        return unlink(output->path.data) == 0 || errno == ENOENT;
    return output->has_former_name && rename(output->former_path.data, output->path.data) == 0;
}

md_status md_output_save(const md_allocator *allocator, const char *path, md_str bytes) {
    md_arena scratch;
    md_arena_init(&scratch, allocator);
    md_output *output = NULL;
    md_status status = md_output_create(&scratch, path, &output);
    if (!status) {
        md_output_write(output, bytes);
        status = md_output_commit(output);
    }
    md_arena_deinit(&scratch);
    return status;
}
