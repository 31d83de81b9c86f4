/* The folder of a migration: its lock, and the files in which it keeps its state. */
#ifndef MD_PIPELINE_MIGRATE_FOLDER_H
#define MD_PIPELINE_MIGRATE_FOLDER_H

#include "pipeline/migrate/migrate.h"

#define MD_STATE_FOLDER ".mdconvert"
#define MD_RECORDS_FOLDER MD_STATE_FOLDER "/records"
#define MD_UNPACKED_FOLDER MD_STATE_FOLDER "/unpacked"
#define MD_LAYOUTS_FOLDER MD_STATE_FOLDER "/layouts"
#define MD_MANIFEST_FILE "manifest.jsonl"
#define MD_CSV_FILE "manifest.csv"
#define MD_PAGE_FILE "index.html"

/* Makes the folder, waits until no other run holds it, and holds it until `arena` ends. */
MD_MUST_USE md_status md_migration_lock(md_arena *arena, md_str folder,
                                        const md_migrate_listener *listener);
/* The same for one file, which it makes if need be. `listener` may be NULL. */
MD_MUST_USE md_status md_migration_lock_file(md_arena *arena, md_str path,
                                             const md_migrate_listener *listener);
/* Also clears up after a run that was stopped. */
MD_MUST_USE md_status md_migration_mark_unfinished(md_arena *arena, md_str folder);
/* Keeps what no line of the manifest says: the shard, the skipped files and the notices. */
MD_MUST_USE md_status md_migration_mark_finished(md_arena *arena, md_str folder,
                                                 const md_migrate_summary *summary);
/* Gives those back, with the manifest's text, or refuses a folder that is not finished. */
MD_MUST_USE md_status md_migration_open(md_arena *arena, md_str folder, md_str *out_manifest,
                                        md_migrate_summary *out_summary);

/* Brings a line and its page up to date with an output that has changed, and runs nothing.
 * Decisions change only the count of pending rewrites, and any other change makes it unverified. */
MD_MUST_USE md_status md_migration_catch_up(md_str folder, md_line *line);

/* Makes the folder in which a file is to lie. */
MD_MUST_USE md_status md_migration_make_way(md_arena *arena, md_str path);
MD_MUST_USE md_status md_migration_remove_file(md_str path); /* It need not be there. */
/* Such an error ends the run, since every later model would fail in the same way. */
bool md_status_is_full_disk(md_status status);

#endif
