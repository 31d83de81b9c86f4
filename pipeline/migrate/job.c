#include "pipeline/migrate/job.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

#include <errno.h>
#include <inttypes.h>

/* Leaves room for extensions and temporary names within the usual 255 bytes. */
enum { LONGEST_NAME = 160 };

static const size_t text_offsets[] = {
    offsetof(md_job, source),  offsetof(md_job, path),       offsetof(md_job, stem),
    offsetof(md_job, format),  offsetof(md_job, data),       offsetof(md_job, code),
    offsetof(md_job, problem), offsetof(md_job, lost_check), offsetof(md_job, lost_reason),
};

static md_str *text_at(md_job *job, size_t index) {
    return (md_str *)((char *)job + text_offsets[index]);
}

md_status md_job_pack(md_arena *arena, md_job job, md_str *out_bytes) {
    md_text bytes;
    md_text_init(&bytes, arena->allocator);
    md_text_add_str(&bytes, (md_str){(const char *)&job, sizeof job});
    for (size_t i = 0; i < MD_COUNT_OF(text_offsets); i++) {
        md_text_add_str(&bytes, *text_at(&job, i));
        md_text_add_char(&bytes, '\0');
    }
    return md_text_finish(&bytes, arena, out_bytes);
}

md_job md_job_unpack(md_str bytes) {
    md_job job;
    const char *next = bytes.data + sizeof job;
    memcpy(&job, bytes.data, sizeof job);
    for (size_t i = 0; i < MD_COUNT_OF(text_offsets); i++) {
        text_at(&job, i)->data = next;
        next += text_at(&job, i)->size + 1;
    }
    return job;
}

md_status md_job_id(md_arena *arena, const md_job *job, md_str *out_id) {
    return md_str_format(arena, out_id, "%016" PRIx64, md_hash(job->stem));
}

md_status md_job_add_paths(md_arena *arena, const md_job *job, md_str names, md_strs *paths) {
    while (names.size) {
        md_str path = md_str_cut(&names, '\0');
        md_str folder = md_str_starts_with(path, "/") ? MD_STR("") : md_path_folder(job->path);
        MD_TRY(md_path_join(arena, folder, path, &path));
        MD_PUSH(arena, paths, path);
    }
    return MD_OK;
}

md_status md_job_data_folders(md_arena *arena, const md_job *job, md_strs *out_paths) {
    md_strs files = {0};
    *out_paths = (md_strs){0};
    MD_TRY(md_job_add_paths(arena, job, job->data, &files));
    for (size_t i = 0; i < files.count; i++) {
        md_str folder = md_path_folder(files.items[i]);
        if (i && md_str_equal(folder, md_path_folder(files.items[i - 1])))
            continue;
        MD_TRY(md_str_copy(arena, folder, &folder));
        MD_PUSH(arena, out_paths, folder);
    }
    return MD_OK;
}

static md_status list_failure(void) {
    return md_error_errno(errno, "cannot keep the list of models in a temporary file");
}

static void close_list(void *jobs) {
    fclose(jobs);
}

md_status md_jobs_create(md_arena *arena, FILE **out_jobs) {
    *out_jobs = tmpfile();
    return *out_jobs ? md_arena_defer(arena, close_list, *out_jobs) : list_failure();
}

md_status md_jobs_add(FILE *jobs, md_arena *scratch, md_job job) {
    md_str bytes;
    MD_TRY(md_job_pack(scratch, job, &bytes));
    bool is_written = fwrite(&bytes.size, sizeof bytes.size, 1, jobs) == 1 &&
                      fwrite(bytes.data, bytes.size, 1, jobs) == 1;
    return is_written ? MD_OK : list_failure();
}

md_status md_jobs_rewind(FILE *jobs) {
    return fseek(jobs, 0, SEEK_SET) == 0 ? MD_OK : list_failure();
}

md_status md_jobs_next(FILE *jobs, md_arena *arena, md_job *out_job) {
    size_t size;
    char *bytes;
    *out_job = (md_job){0};
    if (fread(&size, sizeof size, 1, jobs) != 1)
        return ferror(jobs) ? list_failure() : MD_OK;
    MD_NEW(arena, bytes, size);
    if (fread(bytes, size, 1, jobs) != 1)
        return list_failure();
    *out_job = md_job_unpack((md_str){bytes, size});
    return MD_OK;
}

static bool looks_like_an_output(md_str name) {
    static const char *const endings[] = {".yaml", ".onnx", ".safetensors", ".data",
                                          ".html", ".csv",  ".jsonl",       ".mdconvert"};
    while (md_str_ends_with(name, "_"))
        name.size--;
    for (size_t i = 0; i < MD_COUNT_OF(endings); i++)
        if (md_str_ends_with(name, endings[i]))
            return true;
    return false;
}

md_status md_stem_join(md_arena *arena, md_str parent, md_str name, bool is_folder,
                       md_str *out_stem) {
    md_text stem;
    md_text_init(&stem, arena->allocator);
    md_text_add_str(&stem, parent);
    md_text_add(&stem, parent.size ? "/" : "");
    size_t end = stem.size + LONGEST_NAME;
    md_str rest = name;
    while (rest.size && stem.size < end) {
        uint32_t code_point;
        size_t width = md_utf8_decode(rest, &code_point);
        bool is_plain = width && code_point != '%' && md_unicode_is_printable(code_point);
        if (is_plain)
            md_text_add_str(&stem, md_str_slice(rest, 0, width));
        else
            md_text_format(&stem, "%%%02X", (unsigned char)rest.data[0]);
        rest = md_str_slice(rest, is_plain ? width : 1, rest.size);
    }
    if (rest.size)
        md_text_format(&stem, "%%-%016" PRIx64, md_hash(name));
    md_text_add(&stem, is_folder && looks_like_an_output(name) ? "_" : "");
    return md_text_finish(&stem, arena, out_stem);
}
