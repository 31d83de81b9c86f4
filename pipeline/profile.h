/* Where the time of a run goes. */
#ifndef MD_PIPELINE_PROFILE_H
#define MD_PIPELINE_PROFILE_H

#include "backends/session.h"
#include "ir/model.h"

/* All the launches of one kernel for one node, or for one value that is copied. */
typedef struct md_profile_entry {
    md_event event; /* The first of them. */
    double seconds;
    size_t launch_count;
} md_profile_entry;

/* Empty when zeroed. */
typedef struct md_profile {
    MD_VEC(md_profile_entry *) entries;
    md_map entries_by_key;
    size_t run_count;
    double seconds; /* Of all entries but a simulator's. */
    size_t launch_count;
} md_profile;

MD_MUST_USE md_status md_profile_add_run(md_arena *arena, md_profile *profile,
                                         const md_events *events);
/* Turns the sums into means over the runs, and puts the slowest entry first. */
void md_profile_finish(md_profile *profile);

md_str md_event_name(const md_event *event); /* Its node's id, or its value's name. */
/* Writes the events in the format of chrome://tracing and Perfetto. */
MD_MUST_USE md_status md_trace_write(md_arena *scratch, const md_events *events, const char *path);

#endif
