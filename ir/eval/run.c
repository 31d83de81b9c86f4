/* What the evaluator offers to an operator's `run`. */
#include "ir/eval/evaluator.h"

#include <assert.h>
#include <math.h>

md_status md_evaluator_admit(const md_evaluator *evaluator, md_dtype dtype, int rank,
                             const int64_t *dims) {
    size_t count;
    size_t size_bytes;
    MD_TRY(md_tensor_measure(dtype, rank, dims, &count, &size_bytes));
    size_t limit = evaluator->limits.tensor_bytes;
    if (limit && size_bytes > limit)
        return md_error(MD_ERR_LIMIT, "a tensor of %zu bytes is above the limit of %zu", size_bytes,
                        limit);
    return md_eval_limits_spend(&evaluator->limits, (double)count);
}

md_status md_run_spend(md_run *run, double steps) {
    return md_eval_limits_spend(&run->evaluator->limits, steps);
}

md_status md_run_spend_on_sorting(md_run *run, size_t count, size_t length) {
    return md_run_spend(run, (double)count * log2((double)length + 1));
}

md_status md_run_create_item(md_run *run, md_dtype dtype, int rank, const int64_t *dims,
                             md_object *out_item, md_tensor **out_tensor) {
    MD_TRY(md_evaluator_admit(run->evaluator, dtype, rank, dims));
    MD_TRY(md_heap_create_tensor(&run->evaluator->heap, dtype, rank, dims, out_item, out_tensor));
    return md_object_release_with(run->scratch, *out_item);
}

md_status md_run_create_output(md_run *run, size_t index, md_dtype dtype, int rank,
                               const int64_t *dims, md_tensor **out_tensor) {
    md_object result;
    MD_TRY(md_run_create_item(run, dtype, rank, dims, &result, out_tensor));
    if (index < run->output_count) {
        run->results[index] = result;
        run->outputs[index] = *out_tensor;
    }
    return MD_OK;
}

md_status md_run_create_scratch(md_run *run, md_dtype dtype, int rank, const int64_t *dims,
                                md_tensor **out_tensor) {
    /* Working space in double precision may be that much larger than the result it serves. */
    MD_TRY(md_evaluator_admit(run->evaluator, MD_UINT8, rank, dims));
    return md_tensor_create(run->scratch, dtype, rank, dims, out_tensor);
}

static md_status require_real(const md_tensor *tensor) {
    if (tensor->dtype == MD_STRING || md_dtype_is_complex(tensor->dtype))
        return md_error(MD_ERR_UNSUPPORTED, "it cannot compute with %s",
                        md_dtype_name(tensor->dtype));
    return MD_OK;
}

md_status md_run_doubles(md_run *run, const md_tensor *tensor, double **out_values) {
    *out_values = NULL;
    if (!tensor)
        return MD_OK;
    MD_TRY(require_real(tensor));
    MD_NEW(run->scratch, *out_values, tensor->count);
    md_tensor_read_doubles(tensor, 0, tensor->count, *out_values);
    return MD_OK;
}

md_status md_run_ints(md_run *run, const md_tensor *tensor, int64_t **out_values) {
    *out_values = NULL;
    if (!tensor)
        return MD_OK;
    MD_TRY(require_real(tensor));
    MD_NEW(run->scratch, *out_values, tensor->count);
    for (size_t i = 0; i < tensor->count; i++)
        (*out_values)[i] = md_tensor_int(tensor, i);
    return MD_OK;
}

void md_tensor_read_doubles(const md_tensor *tensor, size_t start, size_t count, double *values) {
    assert(start + count <= tensor->count);
    if (tensor->dtype == MD_FLOAT32) {
        const char *bytes = (const char *)tensor->data + start * sizeof(float);
        for (size_t i = 0; i < count; i++) {
            float single;
            memcpy(&single, bytes + i * sizeof single, sizeof single);
            values[i] = single;
        }
    } else if (tensor->dtype == MD_FLOAT64 && count > 0) {
        memcpy(values, (const char *)tensor->data + start * sizeof *values, count * sizeof *values);
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = md_tensor_float(tensor, start + i);
    }
}

void md_tensor_write_doubles(md_tensor *tensor, size_t start, size_t count, const double *values) {
    assert(start + count <= tensor->count);
    if (tensor->dtype == MD_FLOAT32) {
        char *bytes = (char *)tensor->data + start * sizeof(float);
        for (size_t i = 0; i < count; i++) {
            float single = (float)values[i];
            memcpy(bytes + i * sizeof single, &single, sizeof single);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            md_tensor_set_float(tensor, start + i, values[i]);
    }
}

size_t md_tensor_span(const md_tensor *tensor, int first, int end) {
    size_t count = 1;
    for (int axis = first; axis < end; axis++)
        count *= (size_t)tensor->dims[axis];
    return count;
}

size_t md_tensor_broadcast_index(const md_tensor *tensor, int rank, const int64_t *dims,
                                 size_t index) {
    size_t found = 0;
    size_t stride = 1;
    for (int back = 1; back <= tensor->rank && back <= rank; back++) {
        size_t size = (size_t)tensor->dims[tensor->rank - back];
        if (size != 1)
            found += index % size * stride;
        stride *= size;
        index /= (size_t)dims[rank - back];
    }
    return found;
}
