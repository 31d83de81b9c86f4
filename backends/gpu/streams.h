/* Runs a stretch of steps on the streams that the plan gives them. */
#ifndef MD_BACKENDS_GPU_STREAMS_H
#define MD_BACKENDS_GPU_STREAMS_H

#include "backends/device.h"

/* A device's `launch_all`. */
MD_MUST_USE md_status md_gpu_launch_all(md_device *device, md_step *const *steps, size_t count,
                                        void **memo);

#endif
