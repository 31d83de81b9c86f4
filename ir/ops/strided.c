#include "ir/ops/strided.h"

#include <assert.h>

void md_strided_init(md_strided *walk, md_offsets start) {
    walk->at = start;
    walk->step = (md_offsets){0};
    walk->length = 1;
    walk->has_started = false;
    walk->outer_count = 0;
}

void md_strided_add_axis(md_strided *walk, int64_t size, md_offsets step) {
    if (size == 1 || walk->length == 0)
        return;
    bool continues = true;
    for (int k = 0; k < MD_MOST_OPERANDS; k++)
        continues = continues && walk->step.of[k] == step.of[k] * size;
    if (continues && __builtin_mul_overflow(walk->length, size, &size))
        size = 0; /* Only the other axes of an empty tensor can multiply to so much. */
    if (!continues && walk->length > 1) {
        assert(walk->outer_count < MD_MAX_RANK);
        walk->outer[walk->outer_count].size = walk->length;
        walk->outer[walk->outer_count].index = 0;
        walk->outer[walk->outer_count++].step = walk->step;
    }
    walk->length = size;
    walk->step = step;
}

bool md_strided_next(md_strided *walk) {
    if (!walk->has_started || walk->length == 0) {
        walk->has_started = true;
        return walk->length > 0;
    }
    for (int axis = walk->outer_count - 1; axis >= 0; axis--) {
        bool wraps = ++walk->outer[axis].index == walk->outer[axis].size;
        int64_t distance = wraps ? 1 - walk->outer[axis].size : 1;
        for (int k = 0; k < MD_MOST_OPERANDS; k++)
            walk->at.of[k] += distance * walk->outer[axis].step.of[k];
        if (!wraps)
            return true;
        walk->outer[axis].index = 0;
    }
    return false;
}

void md_tensor_strides(const md_tensor *tensor, int64_t *out_strides) {
    int64_t stride = tensor->count > 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        out_strides[axis] = stride;
        stride *= tensor->dims[axis];
    }
}

void md_strided_init_broadcast(md_strided *walk, const md_tensor *whole,
                               const md_tensor *const *operands, size_t count) {
    int64_t strides[MD_MOST_OPERANDS][MD_MAX_RANK];
    for (size_t k = 0; k < count; k++) {
        if (operands[k])
            md_tensor_strides(operands[k], strides[k]);
    }
    md_strided_init(walk, (md_offsets){0});
    for (int axis = 0; axis < whole->rank; axis++) {
        md_offsets step = {0};
        for (size_t k = 0; k < count; k++) {
            int own = operands[k] ? axis - (whole->rank - operands[k]->rank) : -1;
            if (own >= 0 && operands[k]->dims[own] != 1)
                step.of[k] = strides[k][own];
        }
        md_strided_add_axis(walk, whole->dims[axis], step);
    }
}

void md_strided_copy(md_strided *walk, md_tensor *target, const md_tensor *source) {
    bool is_word = md_dtype_bits(target->dtype) == 32;
    while (md_strided_next(walk)) {
        int64_t to = walk->at.of[0], to_step = walk->step.of[0];
        int64_t from = walk->at.of[1], from_step = walk->step.of[1];
        if (to_step == 1 && from_step == 1) {
            md_tensor_copy_elements(target, (size_t)to, source, (size_t)from, (size_t)walk->length);
            continue;
        }
        for (int64_t i = 0; i < walk->length; i++, to += to_step, from += from_step) {
            if (is_word)
                memcpy((char *)target->data + 4 * to, (const char *)source->data + 4 * from, 4);
            else
                md_tensor_copy_elements(target, (size_t)to, source, (size_t)from, 1);
        }
    }
}

void md_tensor_fill(md_tensor *target, const md_tensor *source, size_t index) {
    if (target->count > 0)
        md_tensor_copy_elements(target, 0, source, index, 1);
    for (size_t done = 1; done < target->count; done *= 2) {
        size_t left = target->count - done;
        md_tensor_copy_elements(target, done, target, 0, left < done ? left : done);
    }
}
