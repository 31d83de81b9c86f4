/* A receipt beside each folder is written last, and says what came of the archive: its stamp and
 * the bytes spent on a line each, and then the damage and the refusals, each followed by a NUL. */
#include "pipeline/migrate/unpack.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/output.h"
#include "base/reason.h"
#include "pipeline/migrate/child.h"
#include "pipeline/migrate/extract.h"
#include "pipeline/migrate/fingerprint.h"
#include "pipeline/migrate/folder.h"

#include <ftw.h>
#include <inttypes.h>

enum { MOST_GROWTH = 200, OPEN_FOLDERS = 16 };
static const uint64_t LEAST_BUDGET_BYTES = UINT64_C(4) << 30;

struct md_unpacker {
    md_str store;
    uint64_t source_hash;
    md_libarchive library;
    md_child *child;       /* An archive is as likely to be broken as a model. */
    uint64_t budget_bytes; /* What may still come out of the outermost archive. */
};

typedef struct unpacking {
    md_unpacker *unpacker;
    md_arena *arena;
    md_str path, folder, receipt_path;
    uint64_t stamp;
} unpacking;

md_status md_unpacker_create(md_arena *arena, md_str store, md_str source,
                             md_unpacker **out_unpacker) {
    MD_NEW(arena, *out_unpacker, 1);
    (*out_unpacker)->store = store;
    (*out_unpacker)->source_hash = md_hash(source);
    return md_child_create(arena, (md_child_limits){0}, &(*out_unpacker)->child);
}

static int remove_one(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)remove(path);
    return 0;
}

void md_unpacked_remove(const char *folder) {
    nftw(folder, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static md_status locate_count(md_arena *arena, md_str folder, md_str *out_path) {
    return md_str_format(arena, out_path, "%s.discarded", folder.data);
}

md_status md_unpacked_discard(md_arena *arena, md_str folder, uint64_t file_count) {
    md_str path;
    md_str text;
    MD_TRY(locate_count(arena, folder, &path));
    MD_TRY(md_str_format(arena, &text, "%" PRIu64, file_count));
    MD_TRY(md_output_save(arena->allocator, path.data, text));
    md_unpacked_remove(folder.data);
    return MD_OK;
}

static md_status read_receipt(unpacking *self, md_unpacked *out_unpacked, bool *out_is_valid) {
    uint64_t *budget_bytes = &self->unpacker->budget_bytes;
    md_str rest = {0};
    uint64_t stamp;
    uint64_t spent_bytes;
    MD_TRY(md_status_forgive(md_file_map(self->arena, self->receipt_path.data, &rest)));
    *out_is_valid = md_parse_uint(md_str_cut(&rest, '\n'), &stamp) && stamp == self->stamp &&
                    md_parse_uint(md_str_cut(&rest, '\n'), &spent_bytes) && rest.size &&
                    rest.data[rest.size - 1] == '\0';
    if (!*out_is_valid)
        return MD_OK;
    *budget_bytes -= spent_bytes < *budget_bytes ? spent_bytes : *budget_bytes;
    md_str code = md_str_cut(&rest, '\0');
    out_unpacked->damage = (md_setback){code.size ? code.data : NULL, md_str_cut(&rest, '\0')};
    while (rest.size) {
        md_refusal refusal = {.name = md_str_cut(&rest, '\0')};
        refusal.reason = md_str_cut(&rest, '\0');
        MD_PUSH(self->arena, &out_unpacked->refusals, refusal);
    }
    md_str path;
    MD_TRY(locate_count(self->arena, self->folder, &path));
    MD_TRY(md_status_forgive(md_file_load(self->arena, path.data, &rest)));
    if (!md_parse_uint(rest, &out_unpacked->discarded_count) &&
        md_file_kind_of(self->folder.data) == MD_FILE_FOLDER)
        out_unpacked->folder = self->folder;
    return MD_OK;
}

static md_status extract(void *context, md_arena *arena, md_str request, uint64_t *number) {
    unpacking *self = context;
    uint64_t budget_bytes = self->unpacker->budget_bytes;
    md_extraction job = {&self->unpacker->library, self->path, self->folder, budget_bytes};
    md_text *receipt;
    md_str lock;
    md_str count;
    bool is_done;
    /* Shards may share the store, and another may do the work while this one waits. */
    MD_TRY(md_folder_make(self->unpacker->store.data));
    MD_TRY(md_str_format(arena, &lock, "%s.lock", self->folder.data));
    MD_TRY(md_migration_lock_file(arena, lock, NULL));
    MD_TRY(read_receipt(self, &(md_unpacked){0}, &is_done));
    if (is_done)
        return MD_OK;
    MD_TRY(md_migration_remove_file(self->receipt_path));
    MD_TRY(locate_count(arena, self->folder, &count));
    MD_TRY(md_migration_remove_file(count));
    md_unpacked_remove(self->folder.data);
    MD_TRY(md_extract(arena, &job));
    MD_TRY(md_text_create(arena, &receipt));
    md_text_format(receipt, "%" PRIu64 "\n%" PRIu64 "\n%s%c%.*s%c", self->stamp,
                   budget_bytes - job.budget_bytes, job.damage.code ? job.damage.code : "", 0,
                   MD_STR_ARG(job.damage.reason), 0);
    md_text_add_str(receipt, md_text_str(job.refusals));
    MD_TRY(md_text_status(receipt));
    return md_output_save(arena->allocator, self->receipt_path.data, md_text_str(receipt));
}

/* What goes wrong here leaves no receipt, so the next run tries again. */
static md_status unpack_afresh(unpacking *self, md_setback *out_damage) {
    md_unpacker *unpacker = self->unpacker;
    md_status status = unpacker->library.is_loaded ? MD_OK : md_libarchive_load(&unpacker->library);
    if (!status)
        status = md_child_run(unpacker->child, extract, self, self->arena, out_damage);
    if (!status && out_damage->code)
        return md_str_format(self->arena, &out_damage->reason, "the unpacking %s",
                             out_damage->reason.data);
    if (!status || md_status_is_full_disk(status))
        return status;
    out_damage->code = "io";
    return md_status_keep_reason(status, self->arena, &out_damage->reason);
}

md_status md_unpack(md_unpacker *unpacker, md_arena *arena, const md_packed *packed,
                    md_unpacked *out_unpacked) {
    unpacking self = {unpacker, arena, packed->path};
    struct stat file = {0};
    bool is_done;
    *out_unpacked = (md_unpacked){0};
    (void)stat(packed->path.data, &file); /* If it has gone, libarchive will say so. */
    self.stamp = md_stamp_add(md_hash(MD_STR(MD_VERSION)), &file);
    if (packed->is_outermost)
        unpacker->budget_bytes = LEAST_BUDGET_BYTES + MOST_GROWTH * (uint64_t)file.st_size;
    MD_TRY(md_str_format(arena, &self.folder, "%s/%016" PRIx64, unpacker->store.data,
                         md_hash_more(unpacker->source_hash, packed->key)));
    MD_TRY(md_str_format(arena, &self.receipt_path, "%s.receipt", self.folder.data));
    MD_TRY(read_receipt(&self, out_unpacked, &is_done));
    if (is_done || packed->is_unwanted)
        return MD_OK;
    MD_TRY_IN(unpack_afresh(&self, &out_unpacked->damage), "unpacking '%s'", packed->path.data);
    if (out_unpacked->damage.code)
        return MD_OK;
    MD_TRY(read_receipt(&self, out_unpacked, &is_done));
    return is_done ? MD_OK : md_error(MD_ERR_IO, "'%s' has been lost", self.receipt_path.data);
}
