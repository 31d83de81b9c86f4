/* Runs a task in a process of its own, so that a crash, a hang or a lack of memory ends only it. */
#ifndef MD_PIPELINE_MIGRATE_CHILD_H
#define MD_PIPELINE_MIGRATE_CHILD_H

#include "pipeline/migrate/job.h"

typedef struct md_child_limits {
    double seconds;        /* 0 for no limit. */
    uint64_t memory_bytes; /* Likewise. */
} md_child_limits;

/* Memory that both processes see. */
typedef struct md_child_mail {
    uint64_t number; /* The task's own, which starts at 0 and outlives a crash. */
    md_code code;
    char message[2048];
} md_child_mail;

typedef struct md_child {
    pid_t process; /* 0 while it is idle. */
    md_child_limits limits;
    md_child_mail *mail;
} md_child;

typedef md_status (*md_child_task)(void *context, uint64_t *number);

/* The child ends with `arena`, and is killed if it is still at work. */
MD_MUST_USE md_status md_child_create(md_arena *arena, md_child_limits limits,
                                      md_child **out_child);
MD_MUST_USE md_status md_child_start(md_child *child, md_child_task task, void *context);
/* Takes what waitpid gave. Returns the task's own error, or else says what cut it short, in words
 * that can follow "the conversion". The setback has no code if the task succeeded. */
MD_MUST_USE md_status md_child_finish(md_child *child, int end, md_arena *arena,
                                      md_setback *out_setback);
/* Starts, waits and finishes. */
MD_MUST_USE md_status md_child_run(md_child *child, md_child_task task, void *context,
                                   md_arena *arena, md_setback *out_setback);

#endif
