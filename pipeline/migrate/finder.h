/* What the files of a search share: find.c walks, and listing.c looks at one folder. */
#ifndef MD_PIPELINE_MIGRATE_FINDER_H
#define MD_PIPELINE_MIGRATE_FINDER_H

#include "base/text.h"
#include "pipeline/migrate/find.h"
#include "pipeline/migrate/kind.h"
#include "pipeline/migrate/unpack.h"

typedef struct md_finder {
    md_search *search;
    md_arena *arena;
    md_arena scratch; /* For one file. */
    md_unpacker *unpacker;
    size_t job_count; /* So far, chosen or not. */
} md_finder;

/* A file or folder: on the disk, in the source, and among the outputs. */
typedef struct md_place {
    md_str path, source, stem;
    md_str root;      /* The real path that no link may leave: the source's, or the archive's. */
    md_str shard_key; /* Empty, or the archive with which it goes to one shard. */
    int archive_depth, folder_depth;
} md_place;

typedef struct md_entry {
    const char *format;
    md_kind kind;
} md_entry;

typedef struct md_listing {
    md_arena *arena;
    md_place place;
    md_strs names;
    md_entry *entries; /* One for each name. */
    size_t model_count;
    bool has_main_model;         /* One that is called "model", and so owns the test data. */
    md_text *data;               /* As in a job. */
    uint64_t nets, surroundings; /* For a job's `partners` and `surroundings`. */
} md_listing;

/* Fills in a listing that has its arena, place and names. */
MD_MUST_USE md_status md_listing_read(md_finder *finder, md_listing *listing);
bool md_name_is_main_model(md_str name);

/* Gives the entry's path and source. Its stem stays that of the folder. */
MD_MUST_USE md_status md_place_enter(md_arena *arena, md_place folder, md_str name,
                                     md_place *out_place);
/* What may have been a model fails, and anything else is a notice. */
MD_MUST_USE md_status md_finder_report(md_finder *finder, md_place at, md_setback setback);

#endif
