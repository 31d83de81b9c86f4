#include "base/file.h"

#include "base/path.h"
#include "base/progress.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEEPEST_FOLDER = 16,
    STREAM_PART_BYTES = 1 << 20,
    KEPT_BYTES = 4 << 20,
    HUGE_PAGE_BYTES = 2 << 20,
};

md_file_kind md_file_kind_of(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return MD_FILE_ABSENT;
    if (S_ISDIR(facts.st_mode))
        return MD_FILE_FOLDER;
    return S_ISREG(facts.st_mode) ? MD_FILE_REGULAR : MD_FILE_OTHER;
}

bool md_file_is_link(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode);
}

bool md_file_is_same(const char *path, const char *other_path) {
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other_path, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

md_status md_file_real_path(md_arena *arena, const char *path, md_str *out_path) {
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return md_error_errno(errno, "cannot open '%s'", path);
    return md_str_copy(arena, md_str_of(resolved), out_path);
}

struct md_mapping {
    md_str bytes;
    struct md_mapping *next;
    md_str path;
    struct stat facts;
};

static void unmap(void *resource) {
    const struct md_mapping *mapping = resource;
    munmap((void *)mapping->bytes.data, mapping->bytes.size);
}

void md_file_release_pages(const md_arena *arena, md_str bytes) {
    for (const struct md_mapping *mapping = arena->mappings; mapping; mapping = mapping->next) {
        size_t offset = (uintptr_t)bytes.data - (uintptr_t)mapping->bytes.data;
        if (offset >= mapping->bytes.size || bytes.size > mapping->bytes.size - offset)
            continue;
        /* One small file costs less to keep than to let go of piece by piece. */
        if (mapping->bytes.size < KEPT_BYTES && !arena->mappings->next)
            return;
        /* Reading one byte may map all of a huge page of the file's cache. */
        size_t start = offset - offset % HUGE_PAGE_BYTES;
        size_t end = offset + bytes.size + -(offset + bytes.size) % HUGE_PAGE_BYTES;
        if (end > mapping->bytes.size)
            end = mapping->bytes.size;
        (void)madvise((void *)(mapping->bytes.data + start), end - start, MADV_DONTNEED);
    }
}

md_status md_file_require_unchanged(const md_arena *arena) {
    for (const struct md_mapping *mapping = arena->mappings; mapping; mapping = mapping->next) {
        const struct stat *then = &mapping->facts;
        struct stat now;
        /* One that was deleted or renamed over is still mapped as it was. */
        if (stat(mapping->path.data, &now) != 0 || now.st_dev != then->st_dev ||
            now.st_ino != then->st_ino)
            continue;
        if (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
            return md_error(MD_ERR_IO, "'%s' %s while it was being read", mapping->path.data,
                            now.st_size < then->st_size ? "shrank" : "changed");
    }
    return MD_OK;
}

bool md_stream_next(md_stream *stream) {
    if (stream->part.size)
        md_file_release_pages(stream->owner, stream->part);
    stream->done_bytes += stream->part.size;
    if (stream->activity)
        md_progress_report(stream->owner, stream->activity, stream->done_bytes,
                           stream->done_bytes + stream->rest.size);
    stream->part = md_str_slice(stream->rest, 0, STREAM_PART_BYTES);
    stream->rest = md_str_slice(stream->rest, stream->part.size, stream->rest.size);
    return stream->part.size > 0;
}

bool md_streams_equal(md_stream a, md_stream b) {
    if (a.rest.size != b.rest.size || a.rest.data == b.rest.data)
        return a.rest.size == b.rest.size;
    bool is_same = true;
    for (bool has_more = true; has_more && is_same;) {
        has_more = md_stream_next(&a);
        md_stream_next(&b);
        is_same = md_str_equal(a.part, b.part);
    }
    return is_same;
}

static md_status map_open_file(md_arena *arena, int file, const char *path, md_str *out_bytes) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return md_error_errno(errno, "cannot read '%s'", path);
    if (!S_ISREG(facts.st_mode))
        return md_error(MD_ERR_INVALID, "'%s' is %s", path,
                        S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
    *out_bytes = MD_STR("");
    if (facts.st_size == 0)
        return MD_OK;
    struct md_mapping *mapping;
    md_str kept_path;
    MD_NEW(arena, mapping, 1);
    MD_TRY(md_str_copy(arena, md_str_of(path), &kept_path));
    void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return md_error_errno(errno, "cannot read '%s'", path);
    *out_bytes = (md_str){data, (size_t)facts.st_size};
    *mapping = (struct md_mapping){*out_bytes, arena->mappings, kept_path, facts};
    MD_TRY(md_arena_defer(arena, unmap, mapping));
    arena->mappings = mapping;
    return MD_OK;
}

md_status md_file_map(md_arena *arena, const char *path, md_str *out_bytes) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return md_error_errno(errno, "cannot open '%s'", path);
    md_status status = map_open_file(arena, file, path, out_bytes);
    close(file);
    return status;
}

static int compare_names(const void *a, const void *b) {
    return md_str_compare(*(const md_str *)a, *(const md_str *)b);
}

static md_status read_names(md_arena *arena, DIR *folder, const char *path, md_strs *names) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? md_error_errno(errno, "cannot list '%s'", path) : MD_OK;
        md_str name = md_str_of(entry->d_name);
        if (md_str_is(name, ".") || md_str_is(name, ".."))
            continue;
        MD_TRY(md_str_copy(arena, name, &name));
        MD_PUSH(arena, names, name);
    }
}

md_status md_folder_list(md_arena *arena, const char *path, md_strs *out_names) {
    *out_names = (md_strs){0};
    DIR *folder = opendir(path);
    if (!folder)
        return md_error_errno(errno, "cannot list '%s'", path);
    md_status status = read_names(arena, folder, path, out_names);
    closedir(folder);
    if (out_names->count)
        qsort(out_names->items, out_names->count, sizeof(md_str), compare_names);
    return status;
}

static md_status collect_yaml(md_arena *arena, const char *folder, int depth, md_strs *paths) {
    if (depth > DEEPEST_FOLDER)
        return md_error(MD_ERR_LIMIT, "'%s' is more than %d folders deep", folder, DEEPEST_FOLDER);
    md_strs names;
    MD_TRY(md_folder_list(arena, folder, &names));
    for (size_t i = 0; i < names.count; i++) {
        if (names.items[i].data[0] == '.')
            continue;
        md_str path;
        MD_TRY(md_path_join(arena, md_str_of(folder), names.items[i], &path));
        if (md_file_kind_of(path.data) == MD_FILE_FOLDER)
            MD_TRY(collect_yaml(arena, path.data, depth + 1, paths));
        else if (md_str_ends_with(path, ".yaml") || md_str_ends_with(path, ".yml"))
            MD_PUSH(arena, paths, path);
    }
    return MD_OK;
}

md_status md_folder_find_yaml(md_arena *arena, const char *path, md_strs *out_paths) {
    *out_paths = (md_strs){0};
    if (md_file_kind_of(path) != MD_FILE_REGULAR)
        return collect_yaml(arena, path, 0, out_paths);
    md_str copy;
    MD_TRY(md_str_copy(arena, md_str_of(path), &copy));
    MD_PUSH(arena, out_paths, copy);
    return MD_OK;
}

md_status md_folder_make(const char *path) {
    char partial[PATH_MAX];
    size_t size = strlen(path);
    if (size >= sizeof partial)
        return md_error_errno(ENAMETOOLONG, "cannot make the folder '%s'", path);
    for (size_t end = 1; end <= size; end++) {
        if (end < size && path[end] != '/')
            continue;
        memcpy(partial, path, end);
        partial[end] = '\0';
        int error = mkdir(partial, 0777) == 0 ? 0 : errno;
        if (error && md_file_kind_of(partial) != MD_FILE_FOLDER)
            return md_error_errno(error, "cannot make the folder '%s'", partial);
    }
    return MD_OK;
}

static void remove_flat_folder(void *path) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    if (folder)
        closedir(folder);
    rmdir(path);
}

md_status md_folder_make_temporary(md_arena *arena, md_str *out_path) {
    const char *parent = md_str_of(getenv("TMPDIR")).size ? getenv("TMPDIR") : P_tmpdir;
    MD_TRY(md_str_format(arena, out_path, "%s/mdconvert-XXXXXX", parent));
    char *path = md_arena_copy(arena, out_path->data, out_path->size + 1, 1);
    MD_NEED(path);
    if (!mkdtemp(path))
        return md_error_errno(errno, "cannot make a folder in '%s'", parent);
    out_path->data = path;
    return md_arena_defer(arena, remove_flat_folder, path);
}

static void close_lock(void *file) {
    if (*(int *)file >= 0)
        close(*(int *)file);
}

md_status md_file_lock(md_arena *arena, const char *path) {
    int *file;
    MD_NEW(arena, file, 1);
    *file = -1;
    MD_TRY(md_arena_defer(arena, close_lock, file));
    for (;; close(*file)) {
        /* NFS locks only a file that is open for writing. */
        *file = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
        if (*file < 0)
            *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (*file < 0)
            return md_error_errno(errno, "cannot open '%s'", path);
        if (flock(*file, LOCK_EX) != 0) {
            if (errno == EINTR)
                continue;
            return MD_OK;
        }
        /* The last holder may have replaced the file while we waited. */
        struct stat locked;
        struct stat named;
        if (fstat(*file, &locked) != 0)
            return md_error_errno(errno, "cannot lock '%s'", path);
        if (stat(path, &named) == 0 && named.st_dev == locked.st_dev &&
            named.st_ino == locked.st_ino)
            return MD_OK;
    }
}
