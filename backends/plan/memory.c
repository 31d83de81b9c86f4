/* Shares memory between buffers whose lifetimes do not meet: the largest are placed first, each in
 * the smallest gap that the others leave. */
#include "backends/plan/plan.h"

#include <stdlib.h>

/* Buffers are filed by stretches of this many steps, so that finding neighbours stays local. */
enum { STEPS_PER_BUCKET = 32 };
/* With more buffers than this alive at once, finding gaps would take quadratic time. */
enum { CROWD = 512 };

static size_t padded(const md_buffer *buffer) {
    return (buffer->size_bytes + MD_BUFFER_ALIGNMENT - 1) & ~(size_t)(MD_BUFFER_ALIGNMENT - 1);
}

static void touch(const md_access *access, size_t step) {
    md_buffer *root = access->buffer ? md_buffer_root(access->buffer, NULL) : NULL;
    if (root && step < root->first_step)
        root->first_step = step;
    if (root && step > root->last_step)
        root->last_step = step;
}

static void measure_lifetimes(md_plan *plan) {
    for (size_t i = 0; i < plan->buffers.count; i++)
        plan->buffers.items[i]->first_step = SIZE_MAX;
    for (size_t i = 0; i < plan->launches.count; i++) {
        const md_step *step = plan->launches.items[i];
        for (size_t j = 0; j < step->input_count; j++)
            touch(&step->inputs[j], step->index);
        for (size_t j = 0; j < step->output_count; j++)
            touch(&step->outputs[j], step->index);
        touch(&step->scratch, step->index);
    }
    for (size_t i = 0; i < plan->results.count; i++)
        touch(&(md_access){.buffer = plan->results.items[i].buffer}, plan->steps.count);
    /* These run before any step, and one at a time. */
    for (size_t i = 0; i < plan->setup.count; i++)
        touch(&plan->setup.items[i]->scratch, 0);
}

static md_lifetime lifetime_of(const md_plan *plan, const md_access *access) {
    return md_resources_edge(&plan->planner->resources, access->array->value)->lifetime;
}

/* NULL if the step's first output may take the place of this input, and otherwise the reason. */
static const char *in_place_obstacle(const md_step *step, const md_access *input) {
    const md_buffer *output = step->outputs[0].buffer;
    const md_buffer *root = md_buffer_root(input->buffer, NULL);
    if (root->kind != MD_BUFFER_TEMPORARY || root->last_step != step->index)
        return "it is needed later";
    if (!output || output->kind != MD_BUFFER_TEMPORARY)
        return "the reader's result has a place of its own";
    if (root->size_bytes != input->buffer->size_bytes || root->size_bytes != output->size_bytes)
        return "the reader's result has another size";
    for (size_t i = 0; i < step->input_count; i++) {
        const md_access *other = &step->inputs[i];
        if (other->buffer && md_buffer_root(other->buffer, NULL) == root &&
            (!other->may_be_overwritten || other->buffer != input->buffer ||
             lifetime_of(step->plan, other) == MD_LIFETIME_REUSABLE))
            return "its reader's kernel cannot write over it";
    }
    return NULL;
}

static void overwrite(const md_step *step, const md_access *input) {
    md_buffer *output = step->outputs[0].buffer;
    output->kind = MD_BUFFER_PART;
    output->parent = md_buffer_root(input->buffer, NULL);
    output->parent->last_step = output->last_step;
}

/* What an edge demands goes first. A result goes straight to the caller, which saves as much. */
static md_status write_in_place(const md_step *step) {
    for (size_t i = 0; i < step->input_count; i++) {
        const md_access *input = &step->inputs[i];
        if (!input->buffer || md_step_kind_of(step) != MD_STEP_KERNEL ||
            lifetime_of(step->plan, input) != MD_LIFETIME_IN_PLACE ||
            md_buffer_root(input->buffer, NULL)->last_step > step->index)
            continue;
        const char *obstacle = in_place_obstacle(step, input);
        if (!obstacle)
            overwrite(step, input);
        else if (!input->may_be_overwritten || step->outputs[0].buffer->kind != MD_BUFFER_RESULT)
            return md_error(MD_ERR_UNSUPPORTED, "'%.*s' cannot be in_place for node '%.*s': %s",
                            MD_STR_ARG(input->array->value->name),
                            MD_STR_ARG(md_step_node(step)->id), obstacle);
        return MD_OK;
    }
    for (size_t i = 0; i < step->input_count; i++) {
        const md_access *input = &step->inputs[i];
        if (input->buffer && input->may_be_overwritten && !in_place_obstacle(step, input)) {
            overwrite(step, input);
            break;
        }
    }
    return MD_OK;
}

static int compare_largest_first(const void *first, const void *second) {
    const md_buffer *a = *(md_buffer *const *)first;
    const md_buffer *b = *(md_buffer *const *)second;
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes > b->size_bytes ? -1 : 1;
    if (a->first_step != b->first_step)
        return a->first_step < b->first_step ? -1 : 1;
    return (a->last_step < b->last_step) - (a->last_step > b->last_step);
}

static int compare_offsets(const void *first, const void *second) {
    const md_buffer *a = *(md_buffer *const *)first;
    const md_buffer *b = *(md_buffer *const *)second;
    return (a->offset_bytes > b->offset_bytes) - (a->offset_bytes < b->offset_bytes);
}

static size_t find_gap(md_buffers *neighbours, size_t size_bytes) {
    if (neighbours->count)
        qsort(neighbours->items, neighbours->count, sizeof *neighbours->items, compare_offsets);
    size_t end = 0;
    size_t best = SIZE_MAX;
    size_t best_room = SIZE_MAX;
    for (size_t i = 0; i < neighbours->count; i++) {
        const md_buffer *next = neighbours->items[i];
        size_t room = next->offset_bytes > end ? next->offset_bytes - end : 0;
        if (room >= size_bytes && room < best_room) {
            best = end;
            best_room = room;
        }
        if (next->offset_bytes + padded(next) > end)
            end = next->offset_bytes + padded(next);
    }
    return best == SIZE_MAX ? end : best;
}

static md_status place(md_arena *scratch, md_buffers *buckets, md_buffers *neighbours,
                       md_buffer *buffer) {
    size_t first = buffer->first_step / STEPS_PER_BUCKET;
    neighbours->count = 0;
    for (size_t i = first; i <= buffer->last_step / STEPS_PER_BUCKET; i++) {
        for (size_t j = 0; j < buckets[i].count; j++) {
            md_buffer *other = buckets[i].items[j];
            bool is_new = i == first || other->first_step / STEPS_PER_BUCKET == i;
            if (is_new && other->first_step <= buffer->last_step &&
                buffer->first_step <= other->last_step)
                MD_PUSH(scratch, neighbours, other);
        }
        MD_PUSH(scratch, &buckets[i], buffer);
    }
    buffer->offset_bytes = find_gap(neighbours, padded(buffer));
    return MD_OK;
}

static md_status place_by_size(md_arena *scratch, const md_plan *plan, const md_buffers *buffers) {
    md_buffers neighbours = {0};
    md_buffers *buckets;
    MD_NEW(scratch, buckets, plan->steps.count / STEPS_PER_BUCKET + 1);
    qsort(buffers->items, buffers->count, sizeof *buffers->items, compare_largest_first);
    for (size_t i = 0; i < buffers->count; i++)
        MD_TRY(place(scratch, buckets, &neighbours, buffers->items[i]));
    return MD_OK;
}

/* At most an eighth more, so that buffers of about one size can take each other's places. */
static size_t rounded(const md_buffer *buffer) {
    size_t grain = MD_BUFFER_ALIGNMENT;
    while (grain < buffer->size_bytes / 16)
        grain *= 2;
    return (buffer->size_bytes + grain - 1) / grain * grain;
}

static md_status find_ended(md_arena *scratch, md_word_map *by_size, const md_buffer *like,
                            md_buffers **out_ended) {
    *out_ended = md_word_map_get(by_size, rounded(like));
    if (*out_ended)
        return MD_OK;
    MD_NEW(scratch, *out_ended, 1);
    return md_word_map_put(by_size, scratch, rounded(like), *out_ended);
}

/* For a crowd: each buffer in turn takes the place of one of its size that has ended. */
static md_status place_by_time(md_arena *scratch, const md_plan *plan, const md_buffers *buffers) {
    md_buffers *starting, *ending, *ended;
    md_word_map by_size = {0};
    size_t end_bytes = 0;
    MD_NEW(scratch, starting, plan->steps.count + 1);
    MD_NEW(scratch, ending, plan->steps.count + 1);
    for (size_t i = 0; i < buffers->count; i++) {
        MD_PUSH(scratch, &starting[buffers->items[i]->first_step], buffers->items[i]);
        MD_PUSH(scratch, &ending[buffers->items[i]->last_step], buffers->items[i]);
    }
    for (size_t step = 0; step <= plan->steps.count; step++) {
        for (size_t i = 0; i < starting[step].count; i++) {
            md_buffer *buffer = starting[step].items[i];
            MD_TRY(find_ended(scratch, &by_size, buffer, &ended));
            buffer->offset_bytes = end_bytes;
            if (ended->count)
                buffer->offset_bytes = ended->items[--ended->count]->offset_bytes;
            else
                end_bytes += rounded(buffer);
        }
        for (size_t i = 0; i < ending[step].count; i++) {
            MD_TRY(find_ended(scratch, &by_size, ending[step].items[i], &ended));
            MD_PUSH(scratch, ended, ending[step].items[i]);
        }
    }
    return MD_OK;
}

/* What is alive, or how that changes at one step. Sums wrap around, and come out right. */
typedef struct census {
    size_t count, size_bytes;
} census;

static md_status find_lower_bound(md_arena *scratch, const md_plan *plan, const md_buffers *buffers,
                                  md_memory_use *use, bool *out_is_crowded) {
    census *changes;
    MD_NEW(scratch, changes, plan->steps.count + 2);
    for (size_t i = 0; i < buffers->count; i++) {
        const md_buffer *buffer = buffers->items[i];
        changes[buffer->first_step].count++;
        changes[buffer->first_step].size_bytes += padded(buffer);
        changes[buffer->last_step + 1].count--;
        changes[buffer->last_step + 1].size_bytes -= padded(buffer);
    }
    census alive = {0};
    *out_is_crowded = false;
    for (size_t step = 0; step <= plan->steps.count; step++) {
        alive.count += changes[step].count;
        alive.size_bytes += changes[step].size_bytes;
        *out_is_crowded = *out_is_crowded || alive.count > CROWD;
        if (alive.size_bytes > use->lower_bound_bytes) {
            use->lower_bound_bytes = alive.size_bytes;
            use->fullest_step = step;
        }
    }
    return MD_OK;
}

static bool is_pooled(const md_buffer *buffer) {
    return buffer->kind == MD_BUFFER_TEMPORARY && buffer->first_step != SIZE_MAX;
}

static md_status plan_pool(md_arena *scratch, md_plan *plan, const md_device *device) {
    md_memory_use use = {device};
    md_buffers buffers = {0};
    bool is_crowded;
    size_t total_bytes = 0;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        md_buffer *buffer = plan->buffers.items[i];
        if (!is_pooled(buffer) || md_memory_of(buffer->device) != device)
            continue;
        if (__builtin_add_overflow(total_bytes, rounded(buffer), &total_bytes))
            return md_out_of_memory();
        MD_PUSH(scratch, &buffers, buffer);
    }
    if (!buffers.count)
        return MD_OK;
    MD_TRY(find_lower_bound(scratch, plan, &buffers, &use, &is_crowded));
    MD_TRY(is_crowded ? place_by_time(scratch, plan, &buffers)
                      : place_by_size(scratch, plan, &buffers));
    for (size_t i = 0; i < buffers.count; i++) {
        const md_buffer *buffer = buffers.items[i];
        if (buffer->offset_bytes + padded(buffer) > use.size_bytes)
            use.size_bytes = buffer->offset_bytes + padded(buffer);
    }
    MD_PUSH(&plan->arena, &plan->memory, use);
    return MD_OK;
}

static bool has_pool(const md_plan *plan, const md_device *device) {
    for (size_t i = 0; i < plan->memory.count; i++)
        if (plan->memory.items[i].device == device)
            return true;
    return false;
}

md_status md_plan_memory(md_plan *plan) {
    measure_lifetimes(plan);
    for (size_t i = 0; i < plan->launches.count; i++)
        MD_TRY(write_in_place(plan->launches.items[i]));
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const md_buffer *buffer = plan->buffers.items[i];
        if (!is_pooled(buffer) || has_pool(plan, md_memory_of(buffer->device)))
            continue;
        md_status status = plan_pool(plan->planner->scratch, plan, md_memory_of(buffer->device));
        md_arena_reset(plan->planner->scratch);
        MD_TRY(status);
    }
    return MD_OK;
}
