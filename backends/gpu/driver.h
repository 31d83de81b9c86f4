/* All that differs between CUDA and OpenCL. */
#ifndef MD_BACKENDS_GPU_DRIVER_H
#define MD_BACKENDS_GPU_DRIVER_H

#include "backends/device.h"

enum {
    MD_GPU_GROUP_SIZE = 256,     /* The threads in a group, for every kernel. */
    MD_GPU_SHARED_BYTES = 32768, /* No kernel uses more. */
    MD_GPU_STREAMS = 4,
    MD_GPU_MOST_BUFFERS = 24,
    /* With the buffers' handles, these fit the 1,024 bytes of arguments that OpenCL promises. */
    MD_GPU_MOST_NUMBERS = 160,
};

/* A place in the device's memory. */
typedef struct md_gpu_place {
    const md_block *block;
    size_t offset_bytes;
} md_gpu_place;

/* A kernel takes each block's memory, and then `values`: a struct that starts with the offsets. */
typedef struct md_gpu_arguments {
    size_t buffer_count;
    const md_gpu_place *buffers;
    md_str values;
} md_gpu_arguments;

/* y[rows, columns] = a[rows, depth] times b[depth, columns], each dense, summed in float32. */
typedef struct md_gpu_product {
    md_gpu_place a, b, y;
    md_dtype dtype; /* Of a and b. y is float32. */
    int rows, columns, depth;
    bool is_a_transposed, is_b_transposed;
} md_gpu_product;

/* Each function takes the back end's own state. Streams are numbered from 0. */
typedef struct md_gpu_driver {
    const char *dialect; /* The source that stands before every kernel's. */
    int stream_count;    /* At most MD_GPU_STREAMS. */

    md_status (*allocate)(void *state, size_t size_bytes, void **out_memory);
    void (*release)(void *state, void *memory);
    /* These follow all that is queued on stream 0, and return when they are done. */
    md_status (*write)(void *state, md_gpu_place target, md_str bytes);
    md_status (*read)(void *state, md_gpu_place source, void *bytes, size_t size_bytes);
    md_status (*wait)(void *state);

    /* `source` ends with a NUL. */
    md_status (*compile)(void *state, md_arena *arena, md_str source, md_str *out_binary);
    /* The function lasts as long as the device. */
    md_status (*load)(void *state, md_str binary, const char *name, void **out_function);
    md_status (*launch)(void *state, int stream, void *function, size_t group_count,
                        const md_gpu_arguments *arguments);

    /* NULL with one stream. `mark` marks the end of what a stream has queued: *event is NULL, or an
     * earlier mark to replace. */
    md_status (*mark)(void *state, int stream, void **event);
    md_status (*await)(void *state, int stream, void *event);
    void (*release_event)(void *state, void *event);

    /* NULL, or what is queued between these two is not run, and becomes a recording instead. */
    md_status (*start_recording)(void *state);
    md_status (*end_recording)(void *state, void **out_recording);
    md_status (*replay)(void *state, void *recording);
    void (*release_recording)(void *state, void *recording);

    /* NULL, or the maker's library of matrix products. */
    md_status (*open_products)(void *state);
    md_status (*multiply)(void *state, int stream, const md_gpu_product *product);
} md_gpu_driver;

#endif
