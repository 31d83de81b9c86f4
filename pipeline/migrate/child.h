/* Runs tasks in another process, so that a crash, a hang or a lack of memory ends only that. The
 * process stays for the next task while it is sound and small, which saves a third of the time. */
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
    bool is_spent;   /* Whether the process should take no more tasks. */
    md_code code;
    char message[2048];
} md_child_mail;

typedef struct md_child {
    pid_t process; /* 0 while there is none. */
    int socket;    /* It becomes readable when a task has ended. */
    md_child_limits limits;
    md_child_mail *mail;
} md_child;

/* `context` is as it was when the process began. `arena` ends after the task. */
typedef md_status (*md_child_task)(void *context, md_arena *arena, md_str request,
                                   uint64_t *number);

/* The child ends with `arena`, and is killed if it is still at work. */
MD_MUST_USE md_status md_child_create(md_arena *arena, md_child_limits limits,
                                      md_child **out_child);
/* Every start of one child must have the same task and context. */
MD_MUST_USE md_status md_child_start(md_child *child, md_child_task task, void *context,
                                     md_str request);
/* Waits. Returns the task's own error, or else says what cut it short, in words that can follow
 * "the conversion". The setback has no code if the task succeeded. */
MD_MUST_USE md_status md_child_finish(md_child *child, md_arena *arena, md_setback *out_setback);
/* Starts and finishes, in a new process, which so sees the context as it is now. */
MD_MUST_USE md_status md_child_run(md_child *child, md_child_task task, void *context,
                                   md_arena *arena, md_setback *out_setback);

#endif
