/* Gives independent branches streams of their own. Buffers share memory, so what a step must wait
 * for is found from the bytes that it touches, not from the graph. */
#include "backends/plan/plan.h"

enum { USUAL_STREAMS = 4, MOST_STREAMS = 16 };

/* Some bytes of the device's pool, and a step that touches them. */
typedef struct touch {
    size_t start, end;
    md_step *step;
    bool is_write;
} touch;

typedef struct scheduler {
    md_arena *scratch;
    md_device *device;
    int stream_count;
    const md_step *latest[MOST_STREAMS];
    /* For each stream, and each other: one more than the latest step known to have ended. */
    size_t awaited[MOST_STREAMS][MOST_STREAMS];
    MD_VEC(touch) touches;
} scheduler;

/* A step follows on from a producer that no other has followed, or else takes the stream that has
 * been idle longest. */
static int choose_stream(const scheduler *scheduler, const md_step *step) {
    int chosen = -1;
    bool has_producer = false;
    for (size_t i = 0; i < step->input_count; i++) {
        const md_step *writer = step->inputs[i].buffer ? step->inputs[i].buffer->writer : NULL;
        if (!writer || writer->device != step->device || step->inputs[i].array->is_constant)
            continue;
        has_producer = true;
        bool is_open =
            md_step_kind_of(writer) == MD_STEP_VIEW || scheduler->latest[writer->stream] == writer;
        if (is_open && (chosen < 0 || writer->stream < chosen))
            chosen = writer->stream;
    }
    if (chosen >= 0 || (!has_producer && !scheduler->latest[0]))
        return chosen < 0 ? 0 : chosen;
    chosen = 0;
    for (int stream = 0; stream < scheduler->stream_count; stream++) {
        if (!scheduler->latest[stream])
            return stream;
        if (scheduler->latest[stream]->index < scheduler->latest[chosen]->index)
            chosen = stream;
    }
    return chosen;
}

/* Notes in `needed` the latest step of each stream that conflicts, and forgets the touches that
 * this one makes redundant. */
static md_status add_touch(scheduler *scheduler, md_step *step, const md_access *access,
                           bool is_write, md_step **needed) {
    size_t offset_bytes;
    const md_buffer *root = access->buffer ? md_buffer_root(access->buffer, &offset_bytes) : NULL;
    if (!root || root->kind != MD_BUFFER_TEMPORARY || root->device != scheduler->device)
        return MD_OK;
    size_t start = root->offset_bytes + offset_bytes;
    touch fresh = {start, start + access->buffer->size_bytes, step, is_write};
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->touches.count; i++) {
        touch old = scheduler->touches.items[i];
        int stream = old.step->stream;
        if (old.start < fresh.end && fresh.start < old.end && (old.is_write || is_write) &&
            (!needed[stream] || needed[stream]->index < old.step->index))
            needed[stream] = old.step;
        bool is_covered = fresh.start <= old.start && old.end <= fresh.end;
        if (!is_covered || !(is_write || (!old.is_write && stream == step->stream)))
            scheduler->touches.items[kept++] = old;
    }
    scheduler->touches.count = kept;
    MD_PUSH(scheduler->scratch, &scheduler->touches, fresh);
    return MD_OK;
}

static md_status find_waits(scheduler *scheduler, md_step *step) {
    md_step *needed[MOST_STREAMS] = {0};
    for (size_t i = 0; i < step->input_count; i++)
        MD_TRY(add_touch(scheduler, step, &step->inputs[i], false, needed));
    for (size_t i = 0; i < step->output_count; i++)
        MD_TRY(add_touch(scheduler, step, &step->outputs[i], true, needed));
    MD_TRY(add_touch(scheduler, step, &step->scratch, true, needed));
    for (int stream = 0; stream < scheduler->stream_count; stream++) {
        size_t *awaited = &scheduler->awaited[step->stream][stream];
        if (stream == step->stream || !needed[stream] || needed[stream]->index < *awaited)
            continue;
        *awaited = needed[stream]->index + 1;
        needed[stream]->is_awaited = true;
        MD_PUSH(step->arena, &step->waits, needed[stream]);
    }
    return MD_OK;
}

static md_status schedule_device(md_plan *plan, md_device *device) {
    int count = device->stream_count ? device->stream_count : USUAL_STREAMS;
    scheduler scheduler = {plan->planner->scratch, device,
                           count < MOST_STREAMS ? count : MOST_STREAMS};
    for (size_t i = 0; i < plan->steps.count; i++) {
        md_step *step = plan->steps.items[i];
        if (step->device != device)
            continue;
        step->stream = choose_stream(&scheduler, step);
        if (md_step_kind_of(step) == MD_STEP_VIEW)
            continue;
        scheduler.latest[step->stream] = step;
        /* In the host's memory, each launch has ended when the next begins. */
        if (md_memory_of(device) && scheduler.stream_count > 1)
            MD_TRY(find_waits(&scheduler, step));
    }
    return MD_OK;
}

md_status md_plan_streams(md_plan *plan) {
    for (size_t i = 0; i < plan->steps.count; i++) {
        md_device *device = plan->steps.items[i]->device;
        bool is_new = true;
        for (size_t j = 0; j < plan->devices.count; j++)
            is_new = is_new && plan->devices.items[j] != device;
        if (!is_new)
            continue;
        MD_PUSH(&plan->arena, &plan->devices, device);
        md_status status = schedule_device(plan, device);
        md_arena_reset(plan->planner->scratch);
        MD_TRY(status);
    }
    return MD_OK;
}
