/* What a back end gives the planner: a device and its tables of kernels. docs/planning.md tells how
 * the planner uses them. */
#ifndef MD_BACKENDS_DEVICE_H
#define MD_BACKENDS_DEVICE_H

#include "backends/pointwise.h"

typedef struct md_step md_step;
typedef struct md_kernel md_kernel;

/* One allocation. It may move between two runs, and never during one. */
typedef struct md_block {
    void *memory; /* An address on the host, or else whatever the device's `allocate` gave. */
} md_block;

/* One input or output of a step. */
typedef struct md_access {
    const md_array *array; /* NULL for one that is left out. */
    /* It starts as the layout that an input already has, and as row-major for an output. A kernel's
     * `arrange` may change it, and the planner then converts the input. */
    md_memory_layout layout;
    /* Set by `arrange` for a constant that the kernel reads only in `prepare`. It gets no block. */
    bool is_packed;
    /* Set by `arrange` for an input that the first output may be written over. */
    bool may_be_overwritten;
    /* Known from `prepare` on, though block->memory is valid only in `launch`. Nothing but an
     * element's own alignment is promised, and an output starts with any contents. */
    const md_block *block;
    size_t offset_bytes;
    struct md_buffer *buffer; /* The planner's. */
} md_access;

/* For a device that works in the host's memory. */
static inline void *md_access_data(const md_access *access) {
    return (char *)access->block->memory + access->offset_bytes;
}

/* One launch of one kernel. */
struct md_step {
    md_device *device;
    const md_kernel *kernel;
    /* The task that the kernel was chosen for. NULL for a pointwise kernel, a transfer or a whole
     * subgraph. */
    md_task *root;
    md_tasks tasks; /* The root and those that `gather` took, in order; without the epilogue's. */
    /* NULL, or all the work of a pointwise kernel, or else the epilogue that turns the root's
     * first output into the step's. */
    const md_pointwise *pointwise;
    /* The root's inputs come first, at its own indices; one that a gathered task makes counts as
     * left out. Then come the other tasks' inputs, and then one for each load. The outputs are the
     * root's, or the program's result, or what is needed of a subgraph. */
    size_t input_count, output_count;
    md_access *inputs, *outputs;

    /* Set by `accept`: 0, or the error to expect where it is above the definition's profile. */
    double error;
    md_dtype accumulator; /* Set by `accept`, where it sums products. */
    size_t scratch_bytes; /* Set by `arrange`. */
    md_access scratch;    /* That many bytes on the device, aligned to 64, during the launch. */
    void *state;          /* The kernel's own, from any of its functions. */

    /* Steps on different streams of one device may run at once. Before this one starts, each step
     * in `waits` must have ended; all are earlier, on the same device, and have `is_awaited`. */
    int stream;
    bool is_awaited;
    MD_VEC(const md_step *) waits;

    size_t index;
    md_arena *arena; /* It lasts as long as the step. */
    struct md_plan *plan;
};

/* The first of the step's inputs that reads `array`, or NULL. */
md_access *md_step_find_input(const md_step *step, const md_array *array);
/* For `gather`: adds the producer of an array that the step reads. If something else needs that
 * array too, the producer also runs on its own. *out_is_taken is false if it has none, or lies on
 * another device, or may not be fused. */
MD_MUST_USE md_status md_step_take_producer(md_step *step, const md_array *array,
                                            bool *out_is_taken);

/* Where a kernel keeps its own form of a constant, so that every plan shares one. */
typedef struct md_packing {
    void *packed;    /* NULL until the kernel has set it. */
    md_arena *arena; /* To allocate it in, or to defer its release to. */
} md_packing;

/* `format` tells apart the device's ways of packing, and must cover all that the packed form
 * depends on besides the constant's type, shape and values. */
MD_MUST_USE md_status md_step_packing(const md_step *step, const md_array *constant,
                                      uint64_t format, md_packing **out_packing);
/* Memory on a device, or with NULL on the host, that lasts as long as `arena`. On the host it
 * is aligned to 64, and not zeroed. */
MD_MUST_USE md_status md_memory_create(md_arena *arena, md_device *device, size_t size_bytes,
                                       void **out_memory);
/* Lets some of a constant's bytes leave memory, if they lie in the model's file. The planner does
 * so for each packed input after `prepare`. */
void md_step_release_pages(const md_step *step, md_str bytes);

/* What `accept` and `gather` return to decline a step. */
#define md_decline(...) md_error(MD_ERR_UNSUPPORTED, __VA_ARGS__)
#define MD_DTYPE_BIT(dtype) (UINT32_C(1) << (dtype))

/* The planner calls these in order. All but `launch` may be NULL. */
struct md_kernel {
    const char *name; /* A table ends with a row that has none. */
    /* The operators that it may have as its root, separated by spaces. "*" is any. With NULL it is
     * a pointwise kernel, which is offered programs. */
    const char *ops;
    uint32_t dtypes;     /* The types that the root's first input may have; 0 for any. */
    int priority;        /* The highest that accepts wins, and among equals the first. */
    bool takes_epilogue; /* Whether `accept` is also offered steps with one. */

    /* Takes producers into a step that has only its root. A task is placed before its readers are
     * known, without this, so some kernel must accept each task alone. */
    md_status (*gather)(md_step *step);
    /* Declines with the reason, whatever the layouts. It is asked often, and must be cheap. */
    md_status (*accept)(md_step *step);
    /* Chooses layouts and scratch. Without it, all is row-major. */
    md_status (*arrange)(md_step *step);
    /* Packs weights and compiles. It is not called for a plan that is only shown. */
    md_status (*prepare)(md_step *step);
    /* Allocates nothing. It may leave the work queued. */
    md_status (*launch)(const md_step *step);
    const void *detail; /* What tells apart the rows that share functions. */
};

typedef struct md_device_options {
    int threads;          /* 0 for as many as the process may use. */
    md_dtype accumulator; /* MD_DTYPE_UNKNOWN for what each definition says. */
} md_device_options;

/* The back end's `open` fills in all from `description` on. What is zeroed has a default. */
struct md_device {
    const struct md_backend *backend;
    md_str name;     /* "cpu", "openvino:NPU" */
    md_arena *arena; /* It lasts as long as the device. Clean-ups are deferred to it. */
    md_device_options options;
    md_strs *notices; /* For the user: what it and the other devices have worked around. */

    md_str description; /* For people: the processor or the card. */
    void *state;
    const md_kernel *const *kernel_tables; /* It ends with NULL. */
    /* Rough rates, against which placement weighs the definitions' costs. */
    double flops_per_second, bytes_per_second, transfer_bytes_per_second, launch_seconds;
    bool is_simulator;    /* Its speed means nothing, and is never reported. */
    md_dtype computes_in; /* 0, or the one type that it computes all floats in. */
    int stream_count;     /* The most that it has; 0 leaves it to the planner. */

    /* One step with one input and one output, which differ only in layout. */
    const md_kernel *convert;
    bool has_nhwc; /* Whether it knows that layout. It knows NC1HWC0 if it gives a C0: */
    int64_t (*channel_block)(const md_device *device, md_dtype dtype); /* C0 */
    /* Whether a step may be given part of another's buffer, so that reshapes, and some transposes,
     * slices and concatenations, cost nothing. It then needs no kernel for a reshape. */
    bool has_views;
    /* NULL, or a kernel that is given each whole stretch of the tasks that the tables accept. */
    const md_kernel *subgraph;

    /* A device with memory of its own has all of these. Transfers are row-major on both sides, and
     * are done with the host's bytes when `launch` returns. A constant is uploaded once, and may be
     * unaligned. A download returns when the bytes are there. */
    md_status (*allocate)(md_device *device, size_t size_bytes, void **out_memory);
    void (*release)(md_device *device, void *memory);
    const md_kernel *upload, *download;
    md_dtype (*stored_as)(const md_device *device, md_dtype dtype); /* NULL for as it is. */

    /* NULL, or launches a stretch of its steps, none a transfer, in place of their kernels' own
     * `launch`. *memo starts as NULL, and is kept for this stretch, in order to replay it. */
    md_status (*launch_all)(md_device *device, md_step *const *steps, size_t count, void **memo);
    /* NULL, or waits for all that is queued. It is called at the end of each plan's run. */
    md_status (*finish)(md_device *device);
};

/* Takes `trouble`, which may be MD_OK, and keeps it as the notice "TROUBLE, so CONSEQUENCE". Only a
 * lack of memory comes back. */
MD_MUST_USE md_status md_device_carry_on(md_device *device, md_status trouble,
                                         const char *consequence);

/* The bytes that an array takes on a device. */
size_t md_device_size_of(const md_device *device, const md_array *array, md_memory_layout layout);

typedef struct md_backend {
    const char *name; /* "cuda". With `variants`, a device is called "NAME:VARIANT". */
    const char *kind; /* "cpu", "gpu" or "npu", as in a definition's `backend`. */
    /* A device that is absent is MD_ERR_NOT_FOUND, with the reason. `variant` may be empty. */
    md_status (*open)(md_device *device, md_str variant);
    /* NULL, or lists the variants that are present. */
    md_status (*variants)(md_arena *arena, md_strs *out_names);
    /* Whether it serves as `--device KIND` only after every back end without this mark. */
    bool is_last_resort;
    const void *detail;
} md_backend;

/* backends/backends.c, the one place where a back end is registered. It ends with NULL. */
extern const md_backend *const md_builtin_backends[];

#endif
