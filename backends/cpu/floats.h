/* Lets a kernel that is written for float32 serve narrower types, through copies in its scratch. */
#ifndef MD_BACKENDS_CPU_FLOATS_H
#define MD_BACKENDS_CPU_FLOATS_H

#include "backends/cpu/order.h"

#define MD_CPU_FLOATS                                                                              \
    (MD_DTYPE_BIT(MD_FLOAT32) | MD_DTYPE_BIT(MD_FLOAT16) | MD_DTYPE_BIT(MD_BFLOAT16))
#define MD_CPU_BYTES (MD_DTYPE_BIT(MD_UINT8) | MD_DTYPE_BIT(MD_INT8))

enum { MD_MOST_FLOAT_INPUTS = 9, MD_MOST_FLOAT_OUTPUTS = 3 };

/* One launch. The step's first inputs and outputs, as float32 where they are 16-bit floats or 8-bit
 * integers, and otherwise as they are. NULL for one that is left out or packed. */
typedef struct md_floats {
    const md_step *step;
    const float *inputs[MD_MOST_FLOAT_INPUTS];
    float *outputs[MD_MOST_FLOAT_OUTPUTS];
    float *work; /* Aligned to 64. */
} md_floats;

/* Declines unless each float input of the root is one of MD_CPU_FLOATS. */
MD_MUST_USE md_status md_floats_accept(const md_step *step);
/* For the end of `arrange`: sets the scratch, with room for that many floats of work. */
void md_floats_reserve(md_step *step, size_t work_count);
void md_floats_open(md_floats *floats, const md_step *step);
void md_floats_close(const md_floats *floats);

/* md_cpu_parallel, with `floats` as the context. */
static inline void md_floats_share(md_floats *floats, size_t count, double cycles_each,
                                   md_range_work work) {
    md_cpu_parallel(md_step_cpu(floats->step), count, cycles_each, work, floats);
}

/* All of a launch that has one such stage. */
md_status md_floats_launch(const md_step *step, size_t count, double cycles_each,
                           md_range_work work);

#endif
