/* What a GPU is to the planner and to the kernels, whichever driver it has. */
#ifndef MD_BACKENDS_GPU_GPU_H
#define MD_BACKENDS_GPU_GPU_H

#include "backends/gpu/driver.h"
#include "base/map.h"

typedef struct md_gpu {
    md_device *device;
    const md_gpu_driver *driver;
    void *state;     /* The driver's. */
    int unit_count;  /* How many groups keep it busy, at one each. */
    md_str identity; /* All that a binary depends on besides its source. */

    md_map functions;    /* By source. */
    md_str cache_folder; /* Empty where nothing is kept. */
    bool has_tried_products, has_products;
    bool refuses_recording;

    /* A kernel that meets an index out of range says so in `fault`, by its place in `indexers`. */
    const md_block *fault;
    md_strs indexers;
    bool may_have_fault;
} md_gpu;

static inline md_gpu *md_step_gpu(const md_step *step) {
    return step->device->state;
}

static inline md_gpu_place md_gpu_place_of(const md_access *access) {
    return (md_gpu_place){access->block, access->offset_bytes};
}

/* Fills in a device, but for its description and rates. */
MD_MUST_USE md_status md_gpu_open(md_device *device, const md_gpu_driver *driver, void *state,
                                  int unit_count, md_str identity);

/* For a back end's `variants`: "0", "1" and so on. A lone device goes by the plain name. */
MD_MUST_USE md_status md_gpu_number_devices(md_arena *arena, int count, md_strs *out_names);

/* A copy of `bytes` on the device, until `arena` ends. */
MD_MUST_USE md_status md_gpu_upload(md_gpu *gpu, md_arena *arena, md_str bytes,
                                    const md_block **out_block);

/* Whether the driver has a library of products. The first call loads it. */
MD_MUST_USE md_status md_gpu_find_products(md_gpu *gpu, bool *out_is_found);

/* The number by which a kernel names this node when it reports an index. */
MD_MUST_USE md_status md_gpu_add_indexer(md_gpu *gpu, const md_node *node, int *out_number);

#endif
