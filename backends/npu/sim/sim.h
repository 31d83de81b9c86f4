/* What the parts of the NPU simulator share. It models numbers and never time, so unlike other
 * devices it allocates while it runs. */
#ifndef MD_BACKENDS_NPU_SIM_SIM_H
#define MD_BACKENDS_NPU_SIM_SIM_H

#include "backends/npu/npu.h"

typedef struct md_sim {
    size_t capacity_bytes, used_bytes;
    md_arena scratch; /* Of one launch. */
} md_sim;

extern const md_kernel md_sim_product_kernels[];
extern const md_kernel md_sim_attention_kernels[];
extern const md_kernel md_sim_vector_kernels[];

/* device.c */

/* Emptied, for a launch to begin with. */
md_arena *md_sim_begin(const md_step *step);
/* Counts memory that a packed constant takes on the device, until `owner` ends. */
MD_MUST_USE md_status md_sim_reserve(md_device *device, md_arena *owner, size_t size_bytes);

/* limits.c */

/* Declines the types and ranks that the device lacks, and an operator that is not meant for NPUs.
 * Otherwise it declares the step's error. */
MD_MUST_USE md_status md_sim_accept(md_step *step);
/* Declines a window that the hardware's fields cannot hold. */
struct md_window;
MD_MUST_USE md_status md_sim_check_window(const struct md_window *window);
/* Sets the accumulator of a step that sums `term_count` products, and raises its error to suit. */
void md_sim_choose_accumulator(md_step *step, bool is_integer, size_t term_count);

/* storage.c */

static inline md_dtype md_sim_stored_type(md_dtype dtype) {
    return dtype == MD_FLOAT32 ? MD_FLOAT16 : dtype;
}

/* C0: the channels that fill 32 bytes, but 16 for wider types too. */
static inline size_t md_sim_block(md_dtype dtype) {
    return md_dtype_bits(dtype) == 8 ? 32 : 16;
}

/* The memory of an access, with the stored type and the array's own shape. */
md_tensor md_sim_memory(const md_access *access);
/* Each takes a row-major tensor on the host, of the array's shape. A float that is too large
 * becomes infinity, except in a constant, where it becomes the largest float16. */
void md_sim_write(const md_access *access, const md_tensor *values, bool is_constant);
void md_sim_read(const md_access *access, md_tensor *values);
/* Converts `count` elements, at these strides, in the same way. */
typedef struct md_sim_run {
    size_t start, stride;
} md_sim_run;
void md_sim_copy(md_tensor *target, md_sim_run to, const md_tensor *source, md_sim_run from,
                 size_t count, bool saturates);

/* Zeros of a type whose sizes are all known, with floats as float32. */
MD_MUST_USE md_status md_sim_create_like(md_arena *arena, const md_type *type,
                                         md_tensor **out_tensor);
/* Any input of the step, row-major, with floats as float32. A constant is as the model has it. */
MD_MUST_USE md_status md_sim_fetch(md_arena *arena, const md_step *step, const md_array *array,
                                   const md_tensor **out_tensor);
/* The same for a constant, but as the device holds it. It lasts as long as the step. */
MD_MUST_USE md_status md_sim_hold(const md_step *step, const md_array *constant,
                                  const md_tensor **out_tensor);

#endif
