/* A test double of libcuda, NVRTC and cuBLAS, in one library. It compiles kernels for the host, and
 * holds its caller to the rules in CUDA's documentation. Work runs only when something waits for
 * it, so a wait that is missing gives a wrong result.
 *
 *   CUDA_DOUBLE_LOG      a file that gets the name of each call
 *   CUDA_DOUBLE_FAIL     "NAME N CODE": that function's Nth call gives that error
 *   CUDA_DOUBLE_VERSION  the driver's, such as 12040
 *   CUDA_DOUBLE_SM       the card's, such as 86
 */
#ifndef MD_TESTS_CUDA_DOUBLE_DOUBLE_H
#define MD_TESTS_CUDA_DOUBLE_DOUBLE_H

#include "backends/gpu/cuda/api.h"

#include <stdbool.h>

enum {
    INVALID_VALUE = 1,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_UNJOINED = 904,
    CAPTURE_ISOLATION = 905,
};

/* Logs the call, and gives the error that is planned for it, or 0. */
unsigned double_call(const char *name);
/* The same, for a call that needs a current context. */
unsigned double_call_in_context(const char *name);
/* The same, for one that is also forbidden while a graph is being captured. */
unsigned double_call_outside_capture(const char *name);

/* Returns from the caller unless `code` is 0. */
#define PASS(code)                                                                                 \
    do {                                                                                           \
        unsigned passed_ = (code);                                                                 \
        if (passed_)                                                                               \
            return passed_;                                                                        \
    } while (0)

/* These count what is alive, and the process aborts if any is when the context goes. */
void *double_create(size_t size_bytes);
void double_destroy(void *object);

bool double_is_device_memory(const void *address, size_t size_bytes);
bool double_is_capturing(void);
/* Queues run(data), with a copy of the data. */
void double_queue(md_cu_stream stream, void (*run)(void *), const void *data, size_t size_bytes);
void double_forget_work(void);

/* What the double's NVRTC gives as a binary: this, and then a shared object. */
typedef struct double_image {
    char magic[8];
    size_t size_bytes;
} double_image;

#endif
