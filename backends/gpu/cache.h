/* Compiled kernels, kept in memory and on the disk. */
#ifndef MD_BACKENDS_GPU_CACHE_H
#define MD_BACKENDS_GPU_CACHE_H

#include "backends/gpu/gpu.h"

/* The folder that the environment names for them, or nothing. It need not exist. */
MD_MUST_USE md_status md_gpu_find_cache(md_arena *arena, md_str *out_folder);

/* The kernel `name` of `source`, which holds no other. Trouble with the disk is only a notice. */
MD_MUST_USE md_status md_gpu_function(md_gpu *gpu, md_str source, const char *name,
                                      void **out_function);

#endif
