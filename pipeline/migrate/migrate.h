/* Converts and checks every model in a folder or archive. See docs/migrating.md. */
#ifndef MD_PIPELINE_MIGRATE_MIGRATE_H
#define MD_PIPELINE_MIGRATE_MIGRATE_H

#include "pipeline/migrate/line.h"
#include "pipeline/options.h"

typedef struct md_migrate_summary {
    /* Of the whole manifest. */
    size_t states[MD_STATE_COUNT];
    size_t recorded_count, consistent_count; /* The verified, by their evidence. */
    size_t pending_count;                    /* Of rewrites. */
    size_t skipped_count;                    /* Files that are no model of their own. */
    md_strs notices;             /* What was not followed or not unpacked, and is no model. */
    uint64_t shard, shard_count; /* Both are 1 for the whole. */

    /* Of this run. */
    size_t model_count;  /* That were chosen. */
    size_t done_count;   /* Of those, so far. */
    size_t reused_count; /* Of those, where an earlier result still held. */
    uint64_t unpacked_bytes;
    uint64_t needed_bytes; /* A dry run's estimate. */
} md_migrate_summary;

/* Each function may be NULL. */
typedef struct md_migrate_listener {
    void (*waits)(void *self); /* Another run holds the folder. */
    void (*searches)(void *self, const md_migrate_summary *so_far);
    /* The line is borrowed. In a dry run, only a failure has a status. */
    void (*finished)(void *self, const md_line *line, const md_migrate_summary *so_far);
    void *self;
} md_migrate_listener;

/* Zeroed, each but `folder` has its default. */
typedef struct md_migrate_options {
    md_str folder;
    md_str unpack_folder; /* By default `folder`. Runs may share it. */
    md_str to;            /* "yaml" or "onnx" */
    md_strs include, exclude, retry;
    md_str shard; /* "K/N" */
    int64_t jobs;
    double timeout_seconds; /* 0 for no limit. */
    md_str max_memory;      /* "512M", "4G", or a number of MiB. */
    bool requires_reference, is_dry_run;
    md_convert_options conversion;
    md_migrate_listener listener;
} md_migrate_options;

/* A model that fails is a line of the manifest, not an error. It forks workers, so the caller
 * should have no other thread. The folder stays locked until `arena` ends. */
MD_MUST_USE md_status md_migrate(md_arena *arena, const char *source,
                                 const md_migrate_options *options,
                                 md_migrate_summary *out_summary);

/* Joins finished migrations in options->folder. They are only read. */
MD_MUST_USE md_status md_migrate_merge(md_arena *arena, const md_strs *folders,
                                       const md_migrate_options *options,
                                       md_migrate_summary *out_summary);

/* The metadef files of a finished migration, relative to its folder. */
MD_MUST_USE md_status md_migration_list_yaml(md_arena *arena, md_str folder, md_strs *out_names);
/* Brings the report and the pages up to date with the decisions that were made since. */
MD_MUST_USE md_status md_migration_refresh(md_arena *arena, md_str folder);

#endif
