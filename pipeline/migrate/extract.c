#include "pipeline/migrate/extract.h"

#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "pipeline/migrate/gzip_check.h"
#include "pipeline/migrate/kind.h"
#include "pipeline/migrate/unpack.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, ENTRY_BYTES = 4096 };

static const char leads_outside[] = "it is a link that leads outside the archive";

typedef struct extractor {
    md_extraction *job;
    const md_libarchive *library;
    struct archive *archive;
    md_arena *arena;
    md_arena scratch; /* For one entry. */
    bool has_folder;
    size_t unnamed_count;
    char *block;
} extractor;

static md_status refuse(extractor *self, md_str name, const char *reason) {
    md_text_format(self->job->refusals, "%.*s%c%s%c", MD_STR_ARG(name), 0, reason, 0);
    return md_text_status(self->job->refusals);
}

static const char *complaint(const extractor *self) {
    const char *message = self->library->error_string(self->archive);
    return message ? message : "it is damaged";
}

static md_status give_up(extractor *self, const char *reason) {
    self->job->damage.code = "archive";
    return md_str_format(self->arena, &self->job->damage.reason,
                         "the archive cannot be read to its end: %s", reason);
}

/* Damage is remembered from run to run, so what is this machine's fault must be an error. */
static md_status blame_machine(const extractor *self) {
    int number = self->library->error_number(self->archive);
    if (number != ENOMEM && number != EIO && number != EACCES && number != EMFILE &&
        number != ESTALE)
        return MD_OK;
    return md_error_errno(number, "cannot read '%s'", self->job->path.data);
}

static md_status give_up_reading(extractor *self) {
    MD_TRY(blame_machine(self));
    return give_up(self, complaint(self));
}

static bool can_afford(extractor *self, uint64_t size_bytes) {
    if (size_bytes > self->job->budget_bytes)
        self->job->damage = (md_setback){
            "limit",
            MD_STR("it unpacks to over 4 GiB plus 200 times the outermost archive's size")};
    return size_bytes <= self->job->budget_bytes;
}

static bool spend(extractor *self, uint64_t size_bytes) {
    if (!can_afford(self, size_bytes))
        return false;
    self->job->budget_bytes -= size_bytes;
    return true;
}

static const char *object_to_name(const extractor *self, md_str name) {
    if (md_str_starts_with(name, "/"))
        return "its path is absolute";
    if (self->job->folder.size + name.size > PATH_MAX - NAME_MAX)
        return "its path is too long";
    while (name.size) {
        md_str part = md_str_cut(&name, '/');
        if (md_str_is(part, ".."))
            return "its path holds '..'";
        if (part.size > NAME_MAX)
            return "its name is too long";
    }
    return NULL;
}

/* Gives the place of an entry with its folders made, or else an objection. No part of the way may
 * be a link, so that no order of entries can lead outside. */
static md_status make_way(extractor *self, md_str name, md_str *out_path, size_t *out_depth,
                          const char **out_objection) {
    *out_objection = object_to_name(self, name);
    *out_path = self->job->folder;
    *out_depth = 0;
    if (!self->has_folder)
        MD_TRY(md_folder_make(out_path->data));
    self->has_folder = true;
    while (name.size && !*out_objection) {
        struct stat file;
        md_str part = md_str_cut(&name, '/');
        if (!part.size || md_str_is(part, "."))
            continue;
        MD_TRY(md_path_join(&self->scratch, *out_path, part, out_path));
        if (!name.size)
            break;
        ++*out_depth;
        if (lstat(out_path->data, &file) == 0)
            *out_objection = S_ISDIR(file.st_mode) ? NULL : "its path leads through a link or file";
        else if (!spend(self, ENTRY_BYTES))
            *out_objection = "the archive is too large";
        else if (mkdir(out_path->data, 0777) != 0)
            return md_error_errno(errno, "cannot make the folder '%s'", out_path->data);
    }
    return MD_OK;
}

/* `head` has been read already. */
static md_status write_file(extractor *self, md_str name, md_str path, md_str head) {
    md_output *output;
    MD_TRY(md_output_create(&self->scratch, path.data, &output));
    md_output_write(output, head);
    for (;;) {
        la_ssize_t size = self->library->read_data(self->archive, self->block, BLOCK_BYTES);
        if (size == 0)
            return md_output_commit(output);
        if (size < 0)
            MD_TRY(blame_machine(self));
        if (size == ARCHIVE_FATAL)
            MD_TRY(give_up(self, complaint(self)));
        if (size < 0)
            return refuse(self, name, complaint(self));
        if (!spend(self, (uint64_t)size))
            return MD_OK;
        md_output_write(output, (md_str){self->block, (size_t)size});
    }
}

/* After a name, which may itself be a link, nobody knows where ".." leads. */
static bool stays_inside(md_str target, size_t depth) {
    if (!target.size || target.data[0] == '/')
        return false;
    while (target.size) {
        md_str part = md_str_cut(&target, '/');
        if (md_str_is(part, "..") && depth-- == 0)
            return false;
        if (part.size && !md_str_is(part, ".") && !md_str_is(part, ".."))
            depth = 0;
    }
    return true;
}

static md_status check_link(extractor *self, md_str name, int result) {
    if (result != 0 && (errno == ENOSPC || errno == EDQUOT))
        return md_error_errno(errno, "cannot write '%.*s'", MD_STR_ARG(name));
    return result == 0 ? MD_OK : refuse(self, name, strerror(errno));
}

static md_status write_hard_link(extractor *self, md_str name, md_str path, md_str target) {
    const char *objection;
    size_t depth;
    MD_TRY(make_way(self, target, &target, &depth, &objection));
    if (objection || md_file_is_link(target.data))
        return refuse(self, name, leads_outside);
    return check_link(self, name, link(target.data, path.data));
}

/* That is how tar updates a file, so it is no failure. */
static md_status note_replacement(extractor *self, md_str name) {
    MD_TRY(md_str_join(&self->scratch, name, " ", MD_STR("(earlier copy)"), &name));
    return refuse(self, name, "a later entry has the same name");
}

static md_status write_entry(extractor *self, struct archive_entry *entry, md_str name,
                             md_str head) {
    const md_libarchive *library = self->library;
    mode_t type = library->entry_filetype(entry);
    md_str path;
    size_t depth;
    const char *objection;
    if (!spend(self, ENTRY_BYTES) || !can_afford(self, (uint64_t)library->entry_size(entry)) ||
        type == AE_IFDIR)
        return MD_OK;
    if (!name.size) {
        MD_TRY(md_str_format(&self->scratch, &name, "(unnamed %zu)", ++self->unnamed_count));
        MD_TRY(refuse(self, name, "its own name cannot be read, so it has this one"));
    }
    MD_TRY(make_way(self, name, &path, &depth, &objection));
    if (objection)
        return refuse(self, name, objection);
    if (unlink(path.data) == 0)
        MD_TRY(note_replacement(self, name));
    else if (errno != ENOENT)
        return refuse(self, name, "a folder has its name");
    if (library->entry_hardlink(entry))
        return write_hard_link(self, name, path, md_str_of(library->entry_hardlink(entry)));
    if (type == AE_IFLNK) {
        md_str target = md_str_of(library->entry_symlink(entry));
        return stays_inside(target, depth) ? check_link(self, name, symlink(target.data, path.data))
                                           : refuse(self, name, leads_outside);
    }
    return type == AE_IFREG ? write_file(self, name, path, head)
                            : refuse(self, name, "it is not a regular file");
}

/* One compressed file, such as model.onnx.gz. libarchive takes anything at all for that. */
static md_status write_bare_stream(extractor *self, struct archive_entry *entry) {
    md_str name = md_path_name(self->job->path);
    if (md_kind_by_name(name) == MD_KIND_ARCHIVE)
        return give_up(self, "it is not an archive of any known kind");
    la_ssize_t size = self->library->read_data(self->archive, self->block, BLOCK_BYTES);
    if (size < 0)
        return give_up_reading(self);
    md_str head = {self->block, (size_t)size};
    md_kind kind;
    const char *format;
    if (self->library->filter_count(self->archive) < 2) /* It only looked as if it was packed. */
        return MD_OK;
    MD_TRY(md_str_copy(self->arena, md_path_without_extension(name), &name));
    MD_TRY(md_kind_by_content(name, head, &kind, &format));
    return kind == MD_KIND_OTHER ? MD_OK : write_entry(self, entry, name, head);
}

static md_status write_entries(extractor *self) {
    /* Not every format: mtree, for one, names files on this machine to be read. */
    static const int formats[] = {ARCHIVE_FORMAT_TAR, ARCHIVE_FORMAT_ZIP,    ARCHIVE_FORMAT_7ZIP,
                                  ARCHIVE_FORMAT_RAR, ARCHIVE_FORMAT_RAR_V5, ARCHIVE_FORMAT_RAW};
    /* Nor every filter: for some, libarchive would run a program from the PATH. */
    static const int filters[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2,   ARCHIVE_FILTER_XZ,
                                  ARCHIVE_FILTER_LZMA, ARCHIVE_FILTER_LZIP,    ARCHIVE_FILTER_ZSTD,
                                  ARCHIVE_FILTER_LZ4,  ARCHIVE_FILTER_COMPRESS};
    const md_libarchive *library = self->library;
    for (size_t i = 0; i < MD_COUNT_OF(filters); i++)
        library->read_support_filter_by_code(self->archive, filters[i]);
    for (size_t i = 0; i < MD_COUNT_OF(formats); i++)
        library->read_support_format_by_code(self->archive, formats[i]);
    if (library->read_open_filename(self->archive, self->job->path.data, BLOCK_BYTES) != ARCHIVE_OK)
        return give_up_reading(self);
    while (!self->job->damage.code) {
        struct archive_entry *entry;
        int result = library->read_next_header(self->archive, &entry);
        md_arena_reset(&self->scratch);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return give_up_reading(self);
        if (library->format(self->archive) == ARCHIVE_FORMAT_RAW)
            return write_bare_stream(self, entry);
        MD_TRY(write_entry(self, entry, md_str_of(library->entry_pathname(entry)), MD_STR("")));
    }
    return MD_OK;
}

/* Nobody knows which entry a wrong checksum stands for, so none is kept. */
static md_status write_and_check(extractor *self, md_arena *checking) {
    md_gzip_check *check;
    bool is_corrupt;
    MD_TRY(md_gzip_check_start(checking, self->library, self->job->path.data, &check));
    errno = 0;
    MD_TRY(write_entries(self));
    /* libarchive takes some failed allocations for a file that it does not understand. */
    if (self->job->damage.code && errno == ENOMEM)
        return md_out_of_memory();
    if (md_str_is(md_str_of(self->job->damage.code), "limit"))
        return MD_OK;
    MD_TRY(md_gzip_check_finish(check, &is_corrupt));
    if (!is_corrupt)
        return MD_OK;
    md_unpacked_remove(self->job->folder.data);
    md_text_clear(self->job->refusals);
    return give_up(self, "its gzip data is corrupt, so nothing in it can be trusted");
}

md_status md_extract(md_arena *arena, md_extraction *extraction) {
    extractor self = {extraction, extraction->library, .arena = arena};
    MD_NEW(arena, self.block, BLOCK_BYTES);
    MD_TRY(md_text_create(arena, &extraction->refusals));
    MD_NEED(self.archive = self.library->read_new());
    /* libarchive gives names in the locale's encoding, and drops those that do not fit it. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    md_arena_init(&self.scratch, arena->allocator);
    md_arena checking;
    md_arena_init(&checking, arena->allocator);
    md_status status = write_and_check(&self, &checking);
    md_arena_deinit(&checking);
    md_arena_deinit(&self.scratch);
    self.library->read_free(self.archive);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return status;
}
