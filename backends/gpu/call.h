/* One launch of one kernel, put together in a step's `prepare`.
 *
 * Each thing that is added becomes a member of the kernel's `arguments`, under its name. That
 * struct is generated from these very calls, so the host and the kernel cannot disagree about it.
 * Only names, types and definitions reach the source; sizes do not, so one binary serves every
 * shape. A failure is remembered, and md_gpu_call_finish reports it. */
#ifndef MD_BACKENDS_GPU_CALL_H
#define MD_BACKENDS_GPU_CALL_H

#include "backends/gpu/gpu.h"
#include "base/text.h"

typedef struct md_gpu_call md_gpu_call;

/* `name` is the kernel's, in the source that md_gpu_call_finish is given. */
MD_MUST_USE md_status md_gpu_call_create(md_step *step, const char *name, md_gpu_call **out_call);

void md_gpu_define(md_gpu_call *call, const char *name, int value);
/* Source that follows the generated declarations, and comes before the kernel's. */
md_text *md_gpu_source(md_gpu_call *call);

/* These also give the kernel read_NAME(p, index) or write_NAME(p, index, value), which take every
 * float type as float. */
void md_gpu_add_input(md_gpu_call *call, const char *name, md_gpu_place place, md_dtype dtype);
void md_gpu_add_output(md_gpu_call *call, const char *name, md_gpu_place place, md_dtype dtype);
void md_gpu_read(md_gpu_call *call, const char *name, const md_access *input);
void md_gpu_write(md_gpu_call *call, const char *name, const md_access *output);
/* Adds has_NAME too. `input` may be NULL or left out, and is then taken to be of `dtype`. */
void md_gpu_read_optional(md_gpu_call *call, const char *name, const md_access *input,
                          md_dtype dtype);
/* An input that is uploaded now, and lasts as long as the step. */
void md_gpu_add_table(md_gpu_call *call, const char *name, md_dtype dtype, const void *items,
                      size_t count);
/* Adds index.cl, by which the kernel reports an index that is out of range. */
void md_gpu_add_fault(md_gpu_call *call);

/* Each value must fit an int. */
void md_gpu_add_int(md_gpu_call *call, const char *name, int64_t value);
void md_gpu_add_ints(md_gpu_call *call, const char *name, const int64_t *values, int count);
void md_gpu_add_float(md_gpu_call *call, const char *name, double value);
/* A positive number, with what divides by it in three instructions. */
void md_gpu_add_divisor(md_gpu_call *call, const char *name, int64_t value);
void md_gpu_add_divisors(md_gpu_call *call, const char *name, const int64_t *values, int count);

/* Compiles the kernel, and appends the call to the step's. */
MD_MUST_USE md_status md_gpu_call_finish(md_gpu_call *call, const char *source,
                                         int64_t group_count);
/* Appends a call of the driver's library instead. */
MD_MUST_USE md_status md_gpu_call_product(md_step *step, md_gpu_product product);

/* The type in which a kernel holds such values, or NULL if it cannot. */
const char *md_gpu_value_type(md_dtype dtype);

/* Queues the calls of a step. */
MD_MUST_USE md_status md_gpu_queue(const md_step *step, int stream);
/* Every kernel's `launch`, for a step that runs on its own. */
MD_MUST_USE md_status md_gpu_launch(const md_step *step);
bool md_gpu_checks_indices(const md_step *step);

#endif
