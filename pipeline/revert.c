#include "pipeline/revert.h"

#include "base/file.h"
#include "base/output.h"
#include "base/path.h"
#include "importers/metadef/metadef.h"

#include <stdio.h>

typedef enum target_state { TARGET_ABSENT, TARGET_SAME, TARGET_DIFFERENT } target_state;

typedef struct reversion {
    const md_model *model;
    md_strs paths; /* One for each file of the source, as is `states`. */
    target_state *states;
    md_arena scratch;
} reversion;

static md_status examine(reversion *job, size_t index) {
    const char *path = job->paths.items[index].data;
    if (md_file_kind_of(path) == MD_FILE_ABSENT)
        return MD_OK;
    md_stream stored = {&job->model->arena, job->model->source.files.items[index].bytes};
    stored.activity = "comparing with the source";
    md_stream found = {&job->scratch};
    MD_TRY(md_file_map(&job->scratch, path, &found.rest));
    job->states[index] = md_streams_equal(stored, found) ? TARGET_SAME : TARGET_DIFFERENT;
    return MD_OK;
}

static md_status write_file(reversion *job, size_t index) {
    md_str path = job->paths.items[index];
    md_str folder;
    md_output *output;
    MD_TRY(md_str_copy(&job->scratch, md_path_folder(path), &folder));
    MD_TRY(md_folder_make(folder.data));
    MD_TRY(md_output_create(&job->scratch, path.data, &output));
    md_stream stream = {&job->model->arena, job->model->source.files.items[index].bytes};
    stream.activity = "writing the source";
    md_output_reserve(output, stream.rest.size);
    while (md_stream_next(&stream))
        md_output_write(output, stream.part);
    MD_TRY(md_file_require_unchanged(&job->model->arena));
    return md_output_commit(output);
}

static md_status write_files(reversion *job, bool replaces) {
    for (size_t i = 0; i < job->paths.count; i++) {
        MD_TRY(examine(job, i));
        md_arena_reset(&job->scratch);
        if (job->states[i] == TARGET_DIFFERENT && !replaces)
            return md_error(
                MD_ERR_INVALID,
                "'%s' exists, with other contents; choose another folder, or add --force",
                job->paths.items[i].data);
    }
    for (size_t i = 0; i < job->paths.count; i++) {
        md_status status = job->states[i] == TARGET_SAME ? MD_OK : write_file(job, i);
        md_arena_reset(&job->scratch);
        for (size_t written = 0; status && written < i; written++)
            if (job->states[written] == TARGET_ABSENT)
                (void)remove(job->paths.items[written].data);
        MD_TRY(status);
    }
    return MD_OK;
}

md_status md_revert(md_arena *arena, const char *yaml_path, const char *folder, bool replaces,
                    md_strs *out_paths) {
    md_metadef_file file;
    md_model *model;
    MD_TRY(md_metadef_open(arena, yaml_path, &file));
    if (!md_yaml_get(file.root, "weights"))
        return md_error(MD_ERR_INVALID, "'%s' names no weights file, so it has no stored source",
                        yaml_path);
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(md_metadef_read_source(&file, model));
    reversion job = {model};
    MD_NEW(arena, job.states, model->source.files.count);
    for (size_t i = 0; i < model->source.files.count; i++) {
        md_str path;
        MD_TRY(md_path_join(arena, md_str_of(folder), model->source.files.items[i].name, &path));
        if (md_file_is_same(path.data, yaml_path))
            return md_error(MD_ERR_INVALID,
                            "the source would overwrite '%s'; choose another folder", yaml_path);
        MD_PUSH(arena, &job.paths, path);
    }
    *out_paths = job.paths;
    md_arena_init(&job.scratch, arena->allocator);
    md_status status = write_files(&job, replaces);
    md_arena_deinit(&job.scratch);
    return status;
}
