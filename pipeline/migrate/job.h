/* One model of a migration, and the list of them all. The list is a temporary file, so that memory
 * does not grow with it. */
#ifndef MD_PIPELINE_MIGRATE_JOB_H
#define MD_PIPELINE_MIGRATE_JOB_H

#include "base/str.h"

#include <stdio.h>
#include <sys/types.h>

/* Why a model is not verified. docs/migrating.md lists the codes. */
typedef struct md_setback {
    const char *code; /* NULL if there is none. */
    md_str reason;
} md_setback;

/* Every text is NUL-terminated. */
typedef struct md_job {
    md_str source;        /* From the top of the source, through any archives. */
    md_str path;          /* On the disk. */
    md_str stem;          /* Of its outputs, within the migration's folder. No two jobs share it. */
    md_str format;        /* Empty if it is not known. */
    md_str data;          /* Its files of test data, from its folder, each followed by a NUL. */
    md_str code, problem; /* Empty, or why it fails without being tried. */
    uint64_t partners;    /* A hash of the names among which its importer chooses another half. */
    uint64_t surroundings;          /* A stamp of what else lies in its folder, and is no model. */
    md_str lost_check, lost_reason; /* Empty, or what ended the check, for a try without it. */
    bool keeps_output; /* Whether to check the output as it stands, if it can be read. */
    bool is_chosen;
    bool shares_data;  /* Whether the test data may be another model's. */
    bool has_namesake; /* For "a.onnx": whether "a" lies beside it. */
} md_job;

/* As bytes, for this program alone. An unpacked job borrows them. */
MD_MUST_USE md_status md_job_pack(md_arena *arena, md_job job, md_str *out_bytes);
md_job md_job_unpack(md_str bytes);
/* Names the job's record. It is in hexadecimal digits. */
MD_MUST_USE md_status md_job_id(md_arena *arena, const md_job *job, md_str *out_id);
/* Appends the paths of `names`, which are as in `data`, or absolute. */
MD_MUST_USE md_status md_job_add_paths(md_arena *arena, const md_job *job, md_str names,
                                       md_strs *paths);
MD_MUST_USE md_status md_job_data_folders(md_arena *arena, const md_job *job, md_strs *out_paths);

/* The list ends with `arena`. */
MD_MUST_USE md_status md_jobs_create(md_arena *arena, FILE **out_jobs);
MD_MUST_USE md_status md_jobs_add(FILE *jobs, md_arena *scratch, md_job job);
MD_MUST_USE md_status md_jobs_rewind(FILE *jobs);
/* Gives a job with no source at the end. */
MD_MUST_USE md_status md_jobs_next(FILE *jobs, md_arena *arena, md_job *out_job);

/* Appends a name from the source to a path of outputs. Different names give different paths, in
 * valid UTF-8, and no folder takes the name of a file that a migration writes. */
MD_MUST_USE md_status md_stem_join(md_arena *arena, md_str parent, md_str name, bool is_folder,
                                   md_str *out_stem);

#endif
