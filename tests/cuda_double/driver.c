/* The double's devices, context and memory. */
#include "tests/cuda_double/double.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    char *bytes;
    size_t size_bytes;
    struct allocation *next;
} allocation;

static struct CUctx_st { int users; } primary;
static md_cu_context current;
static allocation *allocations;
static long living_count, failing_call_count;

static int setting(const char *name, int fallback) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

unsigned double_call(const char *name) {
    const char *path = getenv("CUDA_DOUBLE_LOG"), *plan = getenv("CUDA_DOUBLE_FAIL");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", name);
        fclose(log);
    }
    char *code;
    if (!plan || strncmp(plan, name, strlen(name)) || plan[strlen(name)] != ' ' ||
        ++failing_call_count != strtol(plan + strlen(name), &code, 10))
        return 0;
    return (unsigned)strtol(code, NULL, 10);
}

unsigned double_call_in_context(const char *name) {
    PASS(double_call(name));
    return current == &primary && primary.users > 0 ? 0 : INVALID_CONTEXT;
}

unsigned double_call_outside_capture(const char *name) {
    PASS(double_call_in_context(name));
    return double_is_capturing() ? CAPTURE_UNSUPPORTED : 0;
}

void *double_create(size_t size_bytes) {
    living_count++;
    return calloc(1, size_bytes);
}

void double_destroy(void *object) {
    living_count--;
    free(object);
}

unsigned cuInit(unsigned flags) {
    return double_call(__func__);
}

unsigned cuDriverGetVersion(int *version) {
    *version = setting("CUDA_DOUBLE_VERSION", 13000);
    return double_call(__func__);
}

unsigned cuGetErrorString(unsigned error, const char **text) {
    *text = "the double objects";
    return 0;
}

/* The real NVRTC asks any driver that it finds for a cache. */
unsigned cuGetExportTable(const void **table, const void *id) {
    *table = NULL;
    return NOT_FOUND;
}

unsigned cuDeviceGetCount(int *count) {
    *count = 1;
    return double_call(__func__);
}

unsigned cuDeviceGet(int *device, int number) {
    *device = number;
    return double_call(__func__);
}

unsigned cuDeviceGetName(char *name, int capacity, int device) {
    snprintf(name, (size_t)capacity, "Test double");
    return double_call(__func__);
}

/* With as many multiprocessors as an H100, work is divided as it would be there. */
unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    int architecture = setting("CUDA_DOUBLE_SM", 90);
    *value = attribute == MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? architecture / 10
             : attribute == MD_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? architecture % 10
                                                                            : 132;
    return double_call(__func__);
}

unsigned cuDevicePrimaryCtxRetain(md_cu_context *context, int device) {
    PASS(double_call(__func__));
    primary.users++;
    *context = &primary;
    return 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int device) {
    if (--primary.users > 0)
        return 0;
    double_forget_work();
    if (living_count != 0) {
        fprintf(stderr, "%ld objects outlive the CUDA context\n", living_count);
        abort();
    }
    return double_call(__func__);
}

unsigned cuCtxSetCurrent(md_cu_context context) {
    current = context;
    return 0;
}

/* Memory starts full of NaN. */
unsigned cuMemAlloc_v2(md_cu_address *address, size_t size_bytes) {
    PASS(double_call_outside_capture(__func__));
    if (size_bytes == 0)
        return INVALID_VALUE;
    allocation *made = double_create(sizeof *made);
    *made =
        (allocation){aligned_alloc(256, (size_bytes + 255) / 256 * 256), size_bytes, allocations};
    memset(made->bytes, 0xff, size_bytes);
    allocations = made;
    *address = (uintptr_t)made->bytes;
    return 0;
}

unsigned cuMemFree_v2(md_cu_address address) {
    PASS(double_call_outside_capture(__func__));
    for (allocation **link = &allocations; *link; link = &(*link)->next) {
        allocation *found = *link;
        if ((uintptr_t)found->bytes != address)
            continue;
        *link = found->next;
        free(found->bytes);
        double_destroy(found);
        return 0;
    }
    abort();
}

bool double_is_device_memory(const void *address, size_t size_bytes) {
    for (const allocation *next = allocations; next; next = next->next)
        if ((uintptr_t)address >= (uintptr_t)next->bytes &&
            (uintptr_t)address + size_bytes <= (uintptr_t)next->bytes + next->size_bytes)
            return true;
    return false;
}

typedef struct copy {
    void *target;
    const void *source;
    size_t size_bytes;
} copy;

static void run_copy(void *data) {
    const copy *copy = data;
    memcpy(copy->target, copy->source, copy->size_bytes);
}

static unsigned queue_copy(md_cu_stream stream, copy copy, const void *on_device) {
    if (!double_is_device_memory(on_device, copy.size_bytes))
        return INVALID_VALUE;
    double_queue(stream, run_copy, &copy, sizeof copy);
    return 0;
}

unsigned cuMemcpyHtoDAsync_v2(md_cu_address target, const void *source, size_t size_bytes,
                              md_cu_stream stream) {
    void *address = (void *)(uintptr_t)target;
    PASS(double_call_outside_capture(__func__));
    return queue_copy(stream, (copy){address, source, size_bytes}, address);
}

unsigned cuMemcpyDtoHAsync_v2(void *target, md_cu_address source, size_t size_bytes,
                              md_cu_stream stream) {
    void *address = (void *)(uintptr_t)source;
    PASS(double_call_outside_capture(__func__));
    return queue_copy(stream, (copy){target, address, size_bytes}, address);
}
