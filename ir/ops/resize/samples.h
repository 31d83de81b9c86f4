/* Which elements a Resize reads, for the devices that work from tables. */
#ifndef MD_IR_OPS_RESIZE_SAMPLES_H
#define MD_IR_OPS_RESIZE_SAMPLES_H

#include "ir/view.h"

/* One axis. Each place of the output is the weighted sum of the input's places that are listed up
 * to its own end, from the previous place's. */
typedef struct md_resize_samples {
    size_t *ends; /* NULL for an axis that stays as it is. */
    MD_VEC(int64_t) indices;
    MD_VEC(float) weights;
} md_resize_samples;

/* Gives one for each axis. `inputs` stand as in the view, and the first needs only its shape, as
 * does `output`. The node must not crop. */
MD_MUST_USE md_status md_resize_list_samples(md_arena *arena, const md_view *view,
                                             const md_tensor *const *inputs, md_tensor *output,
                                             md_resize_samples **out_axes);

#endif
