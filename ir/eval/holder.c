#include "ir/eval/holder.h"

#include <stdalign.h>

typedef struct md_holder {
    md_heap *heap;
    struct md_holder *previous, *next;
    size_t reader_count;
    md_tensor tensor;
    char *text; /* The bytes of the tensor's strings. */
    md_object *items;
    size_t item_count;
    alignas(max_align_t) char payload[];
} md_holder;

static md_status create_holder(md_heap *heap, size_t payload_bytes, md_holder **out_holder) {
    md_holder *holder;
    MD_NEED(holder = md_allocate(heap->allocator, sizeof *holder + payload_bytes));
    *holder = (md_holder){.heap = heap, .next = heap->first, .reader_count = 1};
    if (heap->first)
        heap->first->previous = holder;
    *out_holder = heap->first = holder;
    return MD_OK;
}

static void destroy_holder(md_holder *holder) {
    md_heap *heap = holder->heap;
    *(holder->previous ? &holder->previous->next : &heap->first) = holder->next;
    if (holder->next)
        holder->next->previous = holder->previous;
    md_release(heap->allocator, holder->text);
    md_release(heap->allocator, holder->items);
    md_release(heap->allocator, holder);
}

void md_heap_deinit(md_heap *heap) {
    while (heap->first)
        destroy_holder(heap->first);
}

static void release_holder(void *resource) {
    md_holder *holder = resource;
    if (!holder || --holder->reader_count > 0)
        return;
    for (size_t i = 0; i < holder->item_count; i++)
        release_holder(holder->items[i].holder);
    destroy_holder(holder);
}

void md_object_release(md_object object) {
    release_holder(object.holder);
}

md_status md_object_release_with(md_arena *arena, md_object object) {
    return object.holder ? md_arena_defer(arena, release_holder, object.holder) : MD_OK;
}

md_status md_heap_create_blank(md_heap *heap, const md_tensor *like, md_object *out_object,
                               md_tensor **out_tensor) {
    md_tensor tensor = {.dtype = like->dtype, .rank = like->rank};
    MD_TRY(
        md_tensor_measure(like->dtype, like->rank, like->dims, &tensor.count, &tensor.size_bytes));
    size_t dims_bytes = (size_t)like->rank * sizeof *like->dims;
    md_holder *holder;
    MD_TRY(create_holder(heap, dims_bytes + tensor.size_bytes, &holder));
    tensor.dims = (const int64_t *)holder->payload;
    if (dims_bytes)
        memcpy(holder->payload, like->dims, dims_bytes);
    tensor.data = holder->payload + dims_bytes;
    holder->tensor = tensor;
    *out_tensor = &holder->tensor;
    *out_object = (md_object){.kind = MD_TYPE_TENSOR, .tensor = *out_tensor, .holder = holder};
    return MD_OK;
}

md_status md_heap_create_tensor(md_heap *heap, md_dtype dtype, int rank, const int64_t *dims,
                                md_object *out_object, md_tensor **out_tensor) {
    md_tensor like = {.dtype = dtype, .rank = rank, .dims = dims};
    MD_TRY(md_heap_create_blank(heap, &like, out_object, out_tensor));
    memset((*out_tensor)->data, 0, (*out_tensor)->size_bytes);
    return MD_OK;
}

static md_status own_strings(md_holder *holder) {
    if (holder->tensor.dtype != MD_STRING || holder->text)
        return MD_OK;
    md_str *strings = holder->tensor.data;
    size_t size_bytes = 1;
    for (size_t i = 0; i < holder->tensor.count; i++)
        if (__builtin_add_overflow(size_bytes, strings[i].size, &size_bytes))
            return md_out_of_memory();
    MD_NEED(holder->text = md_allocate(holder->heap->allocator, size_bytes));
    char *next = holder->text;
    for (size_t i = 0; i < holder->tensor.count; i++) {
        if (strings[i].size)
            memcpy(next, strings[i].data, strings[i].size);
        strings[i].data = next;
        next += strings[i].size;
    }
    return MD_OK;
}

static md_status copy_raw_tensor(md_heap *heap, const md_tensor *tensor, md_object *out_copy) {
    md_tensor *copy;
    MD_TRY(md_heap_create_blank(heap, tensor, out_copy, &copy));
    if (copy->size_bytes)
        memcpy(copy->data, tensor->data, copy->size_bytes);
    return own_strings(out_copy->holder);
}

md_status md_heap_copy_tensor(md_heap *heap, const md_tensor *tensor, md_object *out_copy) {
    if (tensor->encoding == MD_ENCODING_RAW)
        return copy_raw_tensor(heap, tensor, out_copy);
    md_arena scratch;
    md_arena_init(&scratch, heap->allocator);
    md_status status = md_tensor_load(&scratch, tensor, &tensor);
    if (!status)
        status = copy_raw_tensor(heap, tensor, out_copy);
    md_arena_deinit(&scratch);
    return status;
}

static md_status keep_container(md_heap *heap, md_object object, md_object *out_kept) {
    md_object kept = {0};
    if (object.tensor)
        MD_TRY(md_heap_copy_tensor(heap, object.tensor, &kept));
    else
        MD_TRY(create_holder(heap, 0, &kept.holder));
    md_holder *holder = kept.holder;
    MD_NEED(holder->items = md_allocate(heap->allocator, (object.count + 1) * sizeof(md_object)));
    for (; holder->item_count < object.count; holder->item_count++)
        MD_TRY(md_heap_keep(heap, object.items[holder->item_count],
                            &holder->items[holder->item_count]));
    object.tensor = kept.tensor;
    object.items = holder->items;
    object.holder = holder;
    *out_kept = object;
    return MD_OK;
}

md_status md_heap_keep(md_heap *heap, md_object object, md_object *out_kept) {
    *out_kept = object;
    if (object.holder) {
        object.holder->reader_count++;
        return own_strings(object.holder);
    }
    if (object.kind == MD_TYPE_UNKNOWN)
        return MD_OK;
    if (object.kind != MD_TYPE_TENSOR)
        return keep_container(heap, object, out_kept);
    return md_tensor_is_loaded(object.tensor) ? MD_OK
                                              : md_heap_copy_tensor(heap, object.tensor, out_kept);
}
