/* A plan runs one stretch of nodes on one set of input shapes. It is made in these passes:
 *
 *     trace (and place) -> group -> route -> memory -> streams -> prepare
 */
#ifndef MD_BACKENDS_PLAN_PLAN_H
#define MD_BACKENDS_PLAN_PLAN_H

#include "backends/plan/resources.h"
#include "backends/reference.h"
#include "backends/session.h"
#include "ir/eval/evaluator.h"

enum { MD_BUFFER_ALIGNMENT = 64 };

/* The memory that all plans share on one device, or on the host. No two plans run at once. */
typedef struct md_pool_memory {
    md_device *device; /* NULL for the host. */
    const md_allocator *allocator;
    md_block block;
    void *allocation;
    size_t size_bytes;
} md_pool_memory;

/* What the plans of one session share. */
typedef struct md_planner {
    md_arena *arena;
    const md_graph *graph;
    md_devices *devices;
    md_device *host;   /* The CPU. */
    md_device *chosen; /* Where nodes go unless they are placed. */
    md_session_options options;
    md_resources resources;
    md_evaluator evaluator;
    md_arena *scratch; /* For one launch of the reference kernel. */

    md_word_map fed;       /* The given values that some run has had an object for. */
    md_word_map constants; /* By value: its tensor, where that does not depend on sizes. */
    md_word_map measures;  /* The values that some plan has computed from sizes alone. */
    md_map packings;
    MD_VEC(md_pool_memory *) pools;
    md_refusals fallbacks;
    md_word_map fallen; /* The nodes among those. */
    md_events events;
    md_map groups;         /* By their bytes: the lists of nodes that events point to. */
    md_word_map misplaced; /* The nodes whose placements name a kernel that is not there. */
} md_planner;

typedef enum md_buffer_kind {
    MD_BUFFER_TEMPORARY, /* In a pool. */
    MD_BUFFER_INPUT,
    MD_BUFFER_RESULT, /* A tensor that the evaluator goes on with. */
    MD_BUFFER_CONSTANT,
    MD_BUFFER_PART, /* Within its parent. */
} md_buffer_kind;

/* An array's elements in one place and layout, or a step's scratch. */
typedef struct md_buffer {
    md_buffer_kind kind;
    const md_array *array;
    md_device *device; /* The one that wrote it. */
    md_memory_layout layout;
    size_t size_bytes;
    struct md_buffer *parent;
    size_t offset_bytes;    /* In the parent, or in the pool. */
    struct md_buffer *next; /* Of the same array. */
    md_block own_block;     /* Unless it is temporary or a part. */
    size_t first_step, last_step;
    const md_step *writer; /* The step that fills it, or that it is a view of. */
} md_buffer;

typedef MD_VEC(md_buffer *) md_buffers;

typedef enum md_step_kind {
    MD_STEP_KERNEL,
    MD_STEP_VIEW, /* Nothing is launched. */
    MD_STEP_CONVERT,
    MD_STEP_UPLOAD,
    MD_STEP_DOWNLOAD,
} md_step_kind;

/* Every step is one of these. */
typedef struct md_planned_step {
    md_step step;
    md_step_kind kind;
    size_t stretch_count; /* Where a stretch for `launch_all` starts: its steps. */
    void *memo;
    const md_node_group *group; /* NULL until it is first timed. */
} md_planned_step;

typedef MD_VEC(md_step *) md_steps;

/* Every task is one of these. */
typedef struct md_planned_task {
    md_task task;
    const md_device *declined_by; /* NULL, or the device that it has fallen back from. */
    md_str reason;
    bool needs_reference; /* Whether it is offered to no kernel. */
} md_planned_task;

/* Where a plan meets the evaluator. An input that is a constant must have the same values again. */
typedef struct md_plan_port {
    md_slot *slot;
    md_array *array;
    md_buffer *buffer; /* NULL for a constant. */
    bool is_in_place;  /* Whether a result is written where the evaluator takes it. */
} md_plan_port;

typedef MD_VEC(md_plan_port) md_plan_ports;

typedef struct md_memory_use {
    const md_device *device;  /* NULL for the host. */
    size_t size_bytes;        /* Of the pool. */
    size_t lower_bound_bytes; /* The most that is alive at one step. */
    size_t fullest_step;
} md_memory_use;

typedef MD_VEC(md_device *) md_device_list;

typedef struct md_plan {
    md_arena arena;
    md_planner *planner;
    const md_graph *graph;
    size_t end; /* The turn of the schedule that follows it. */
    /* NULL, or the one node that it stands for, which is left to the evaluator; and why. */
    const md_node *evaluated;
    md_str reason;

    md_plan_ports inputs, results;
    md_slots expiring;
    size_t array_count;
    md_tasks tasks;
    MD_VEC(const md_node *) folded; /* The nodes that were computed while planning. */
    md_steps steps;
    md_steps setup; /* Uploads and conversions of constants, which run once. */
    md_steps launches;
    md_device_list devices;
    md_buffers buffers;
    MD_VEC(md_memory_use) memory;
    md_refusals unfused;
    md_map packings;
    bool is_prepared;
} md_plan;

static inline md_step_kind md_step_kind_of(const md_step *step) {
    return ((const md_planned_step *)step)->kind;
}

/* The device whose memory this one works in: itself, or NULL for the host. */
static inline md_device *md_memory_of(md_device *device) {
    return device->allocate ? device : NULL;
}

/* The buffer that holds it, and is itself no part. `out_offset_bytes` may be NULL. */
md_buffer *md_buffer_root(md_buffer *buffer, size_t *out_offset_bytes);

static inline bool md_device_is_reference(const md_device *device) {
    return device->backend == &md_reference_backend;
}

/* The passes. */

/* Takes turns from `first` for as long as sizes are known, and at most up to `end`. */
MD_MUST_USE md_status md_plan_trace(md_plan *plan, md_schedule *schedule, size_t first, size_t end,
                                    bool wants_every_value);
MD_MUST_USE md_status md_plan_group(md_plan *plan);
MD_MUST_USE md_status md_plan_route(md_plan *plan);
MD_MUST_USE md_status md_plan_memory(md_plan *plan);
MD_MUST_USE md_status md_plan_streams(md_plan *plan);
MD_MUST_USE md_status md_plan_prepare(md_plan *plan);

/* Takes `cause`, and names the step in it. */
MD_MUST_USE md_status md_step_explain(const md_step *step, md_status cause);

/* launch.c */

/* Whether the evaluator holds inputs of the shapes that it was made for. */
bool md_plan_fits(const md_plan *plan);
MD_MUST_USE md_status md_plan_launch(md_plan *plan);

/* pool.c */

MD_MUST_USE md_status md_planner_pool(md_planner *planner, md_device *device,
                                      md_pool_memory **out_pool);
MD_MUST_USE md_status md_pool_memory_reserve(md_pool_memory *pool, size_t size_bytes);

/* step.c */

MD_MUST_USE md_status md_step_create(md_plan *plan, md_arena *arena, md_device *device,
                                     md_step **out_step);
/* Asks the kernel, with `gather` if `gathers`. MD_ERR_UNSUPPORTED says why it declines. */
MD_MUST_USE md_status md_step_offer(md_step *step, const md_kernel *kernel, md_task *root,
                                    md_pointwise *program, bool gathers);
/* The same for the best of the device's kernels that accepts. */
MD_MUST_USE md_status md_step_choose(md_step *step, md_task *root, bool gathers);
MD_MUST_USE md_status md_step_choose_pointwise(md_step *step, md_pointwise *program);
/* All its tasks, those of its program included, by index. */
size_t md_step_task_count(const md_step *step);
const md_task *md_step_task(const md_step *step, size_t index);
/* The model's nodes that its tasks come from, each once. */
MD_MUST_USE md_status md_step_list_nodes(const md_step *step, md_arena *arena,
                                         md_node_group *out_nodes);
/* The node to name in a message, or NULL. */
const md_node *md_step_node(const md_step *step);

/* place.c */

/* The devices that the task is meant for, best first. */
MD_MUST_USE md_status md_task_candidates(md_plan *plan, const md_task *task,
                                         md_device_list *out_devices);
/* MD_ERR_UNSUPPORTED, with the reason, unless the device takes the task alone. */
MD_MUST_USE md_status md_task_offer(md_plan *plan, md_task *task, md_device *device);
/* Warns once of each placement whose `kernel` the step's device does not have. */
MD_MUST_USE md_status md_step_check_placed_kernels(const md_step *step);
/* Tells the user once, or fails if they asked for strictness. */
MD_MUST_USE md_status md_planner_note_fallback(md_planner *planner, const md_node *node,
                                               const md_device *device, md_str reason);

/* fusion.c: NULL if the two may share a step, and otherwise the reason. */
const char *md_fusion_obstacle(const md_plan *plan, const md_array *array, const md_task *reader);

/* views.c */

/* Whether its output has the elements of its first input, in their order. */
bool md_task_is_reshape(const md_task *task);
/* Whether the step's output is already there within `source`; and then where and how. */
bool md_view_find(const md_step *step, const md_buffer *source, size_t *out_offset_bytes,
                  md_memory_layout *out_layout);
bool md_layouts_coincide(const md_tensor *tensor, md_memory_layout a, md_memory_layout b);
/* Has the producers of a Concat write into its output, if they can. */
bool md_view_nest_inputs(const md_step *step);

#endif
