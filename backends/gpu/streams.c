/* Each stretch forks from stream 0 and joins it again. So transfers, which use that stream, need no
 * events, and a recording always has one beginning and one end. */
#include "backends/gpu/streams.h"

#include "backends/gpu/call.h"
#include "base/hash.h"

typedef struct stretch {
    md_gpu *gpu;
    md_step *const *steps;
    size_t count;
    bool uses[MD_GPU_STREAMS];
    bool checks_indices;
    /* One for each step, and then one for each stream. NULL until it is first marked. */
    void **events;
    MD_VEC(const md_block *) blocks;
    /* A recording holds addresses. This is their hash at the last run, or 0. */
    uint64_t addresses;
    void *recording;
} stretch;

static void forget_recording(stretch *stretch) {
    if (stretch->recording)
        stretch->gpu->driver->release_recording(stretch->gpu->state, stretch->recording);
    stretch->recording = NULL;
}

static void release_stretch(void *resource) {
    stretch *stretch = resource;
    forget_recording(stretch);
    for (size_t i = 0; i < stretch->count + MD_GPU_STREAMS; i++)
        if (stretch->events[i])
            stretch->gpu->driver->release_event(stretch->gpu->state, stretch->events[i]);
}

static md_status add_block(stretch *stretch, md_word_map *seen, const md_access *access) {
    md_arena *arena = stretch->steps[0]->arena;
    if (!access->block || md_word_map_get(seen, md_word_of(access->block)))
        return MD_OK;
    MD_PUSH(arena, &stretch->blocks, access->block);
    return md_word_map_put(seen, arena, md_word_of(access->block), access->block);
}

static md_status create_stretch(md_gpu *gpu, md_step *const *steps, size_t count, void **out_memo) {
    md_arena *arena = steps[0]->arena;
    stretch *made;
    MD_NEW(arena, made, 1);
    *made = (stretch){gpu, md_arena_copy(arena, steps, count, sizeof *steps), count};
    MD_NEED(made->steps);
    MD_NEW(arena, made->events, count + MD_GPU_STREAMS);
    MD_TRY(md_arena_defer(arena, release_stretch, made));
    md_word_map seen = {0};
    for (size_t i = 0; i < count; i++) {
        const md_step *step = steps[i];
        made->uses[step->stream] = true;
        made->checks_indices = made->checks_indices || md_gpu_checks_indices(step);
        MD_TRY(add_block(made, &seen, &step->scratch));
        for (size_t j = 0; j < step->input_count; j++)
            MD_TRY(add_block(made, &seen, &step->inputs[j]));
        for (size_t j = 0; j < step->output_count; j++)
            MD_TRY(add_block(made, &seen, &step->outputs[j]));
    }
    *out_memo = made;
    return MD_OK;
}

/* The event of a step, or NULL for one before the stretch, which has been joined already. */
static void *event_of(const stretch *stretch, const md_step *step) {
    size_t low = 0, high = stretch->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stretch->steps[middle]->index < step->index)
            low = middle + 1;
        else
            high = middle;
    }
    return low < stretch->count && stretch->steps[low] == step ? stretch->events[low] : NULL;
}

static md_status queue_step(stretch *stretch, size_t place) {
    const md_gpu *gpu = stretch->gpu;
    const md_step *step = stretch->steps[place];
    for (size_t i = 0; i < step->waits.count; i++) {
        void *event = event_of(stretch, step->waits.items[i]);
        if (event)
            MD_TRY(gpu->driver->await(gpu->state, step->stream, event));
    }
    MD_TRY(md_gpu_queue(step, step->stream));
    if (step->is_awaited)
        MD_TRY(gpu->driver->mark(gpu->state, step->stream, &stretch->events[place]));
    return MD_OK;
}

static md_status follow(stretch *stretch, int earlier, int later) {
    const md_gpu *gpu = stretch->gpu;
    void **event = &stretch->events[stretch->count + (size_t)earlier];
    MD_TRY(gpu->driver->mark(gpu->state, earlier, event));
    return gpu->driver->await(gpu->state, later, *event);
}

/* The streams are joined even after a failure, so that none is left running on its own. */
static md_status queue_stretch(stretch *stretch) {
    for (int stream = 1; stream < MD_GPU_STREAMS; stream++)
        if (stretch->uses[stream])
            MD_TRY(follow(stretch, 0, stream));
    md_status status = MD_OK;
    for (size_t i = 0; i < stretch->count && !status; i++)
        status = queue_step(stretch, i);
    for (int stream = 1; stream < MD_GPU_STREAMS; stream++) {
        md_status joined = stretch->uses[stream] ? follow(stretch, stream, 0) : MD_OK;
        if (status)
            md_status_free(joined);
        else
            status = joined;
    }
    return status;
}

static md_status record(stretch *stretch) {
    const md_gpu *gpu = stretch->gpu;
    MD_TRY(gpu->driver->start_recording(gpu->state));
    md_status queued = queue_stretch(stretch);
    md_status ended = gpu->driver->end_recording(gpu->state, &stretch->recording);
    if (!queued)
        return ended;
    md_status_free(ended);
    forget_recording(stretch);
    return queued;
}

static uint64_t hash_addresses(const stretch *stretch) {
    uint64_t hash = 1;
    for (size_t i = 0; i < stretch->blocks.count; i++)
        hash = md_hash_word(hash, md_word_of(stretch->blocks.items[i]->memory));
    return hash;
}

/* The second run at the same addresses is recorded. A program that runs a model once then pays
 * nothing for it, and what the driver and its libraries set up on first use is done by then. */
static md_status update_recording(stretch *stretch) {
    md_gpu *gpu = stretch->gpu;
    uint64_t addresses = hash_addresses(stretch);
    if (addresses != stretch->addresses) {
        stretch->addresses = addresses;
        forget_recording(stretch);
        return MD_OK;
    }
    if (stretch->recording || gpu->refuses_recording)
        return MD_OK;
    md_status status = record(stretch);
    gpu->refuses_recording = status != MD_OK;
    return md_device_carry_on(gpu->device, status, "kernels are launched one by one");
}

md_status md_gpu_launch_all(md_device *device, md_step *const *steps, size_t count, void **memo) {
    md_gpu *gpu = device->state;
    if (!*memo)
        MD_TRY(create_stretch(gpu, steps, count, memo));
    stretch *stretch = *memo;
    gpu->may_have_fault = gpu->may_have_fault || stretch->checks_indices;
    if (gpu->driver->start_recording)
        MD_TRY(update_recording(stretch));
    if (stretch->recording)
        return gpu->driver->replay(gpu->state, stretch->recording);
    return queue_stretch(stretch);
}
