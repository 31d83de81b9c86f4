/* Getting memory, on the host or on a device. */
#include "backends/plan/plan.h"

#include <sys/mman.h>

enum {
    SLACK_BYTES = 64, /* Lets a vector load run past the end of the last buffer. */
    HUGE_PAGE_BYTES = 2 << 20,
};

static void release(md_pool_memory *pool) {
    if (pool->device && pool->allocation)
        pool->device->release(pool->device, pool->allocation);
    else
        md_release(pool->allocator, pool->allocation);
    pool->allocation = pool->block.memory = NULL;
    pool->size_bytes = 0;
}

static void release_deferred(void *pool) {
    release(pool);
}

static md_status create(md_arena *arena, md_device *device, md_pool_memory **out_pool) {
    MD_NEW(arena, *out_pool, 1);
    **out_pool = (md_pool_memory){device, arena->allocator};
    return md_arena_defer(arena, release_deferred, *out_pool);
}

/* Huge pages spare the kernels most misses in the address cache. A last one is taken only if it
 * would be three quarters used. */
static md_status allocate_on_host(md_pool_memory *pool, size_t size_bytes) {
    size_t huge_bytes = (size_bytes + HUGE_PAGE_BYTES / 4) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    size_t alignment = huge_bytes ? HUGE_PAGE_BYTES : MD_BUFFER_ALIGNMENT;
    size_t total_bytes = (huge_bytes > size_bytes ? huge_bytes : size_bytes) + SLACK_BYTES;
    MD_NEED(pool->allocation = md_allocate(pool->allocator, total_bytes + alignment));
    pool->block.memory = (char *)pool->allocation + -(uintptr_t)pool->allocation % alignment;
#ifdef MADV_HUGEPAGE
    if (huge_bytes)
        madvise(pool->block.memory, huge_bytes, MADV_HUGEPAGE); /* It is only advice. */
#endif
    return MD_OK;
}

md_status md_pool_memory_reserve(md_pool_memory *pool, size_t size_bytes) {
    if (pool->allocation && size_bytes <= pool->size_bytes)
        return MD_OK;
    release(pool);
    if (size_bytes > PTRDIFF_MAX / 2)
        return md_out_of_memory();
    if (pool->device) {
        void *memory;
        MD_TRY_IN(pool->device->allocate(pool->device, size_bytes ? size_bytes : 1, &memory),
                  "allocating %zu bytes on %s", size_bytes, pool->device->name.data);
        pool->allocation = pool->block.memory = memory;
    } else {
        MD_TRY(allocate_on_host(pool, size_bytes));
    }
    pool->size_bytes = size_bytes;
    return MD_OK;
}

md_status md_planner_pool(md_planner *planner, md_device *device, md_pool_memory **out_pool) {
    for (size_t i = 0; i < planner->pools.count; i++) {
        *out_pool = planner->pools.items[i];
        if ((*out_pool)->device == device)
            return MD_OK;
    }
    MD_TRY(create(planner->arena, device, out_pool));
    MD_PUSH(planner->arena, &planner->pools, *out_pool);
    return MD_OK;
}

md_status md_memory_create(md_arena *arena, md_device *device, size_t size_bytes,
                           void **out_memory) {
    md_pool_memory *pool;
    MD_TRY(create(arena, device, &pool));
    MD_TRY(md_pool_memory_reserve(pool, size_bytes));
    *out_memory = pool->block.memory;
    return MD_OK;
}
