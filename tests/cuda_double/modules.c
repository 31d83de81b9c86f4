/* The double's modules and launches. What the real NVRTC makes is loaded too, and does nothing. */
#include "tests/cuda_double/double.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BUFFERS = 32, MOST_VALUE_BYTES = 1024 };

/* A module has one function, so the two are one object. */
struct CUmod_st {
    void *library;
    int file;
};

typedef struct launch {
    void (*run)(unsigned group_count, char **buffers, const void *values);
    unsigned group_count;
    char *buffers[MOST_BUFFERS];
    char values[MOST_VALUE_BYTES];
} launch;

static bool is_for_a_card(const void *image) {
    const Elf64_Ehdr *header = image;
    if (memcmp(image, ELFMAG, SELFMAG) == 0)
        return header->e_machine == EM_CUDA;
    return strncmp(image, "//", 2) == 0 && strstr(image, ".entry");
}

unsigned cuModuleLoadData(md_cu_module *module, const void *image) {
    PASS(double_call_outside_capture(__func__));
    const double_image *header = image;
    struct CUmod_st loaded = {0};
    if (strncmp(header->magic, "double", sizeof header->magic) == 0) {
        char path[32];
        loaded.file = memfd_create("kernel", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", loaded.file);
        if (write(loaded.file, header + 1, header->size_bytes) > 0)
            loaded.library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    if (!loaded.library && !is_for_a_card(image))
        return INVALID_IMAGE;
    *module = memcpy(double_create(sizeof loaded), &loaded, sizeof loaded);
    return 0;
}

unsigned cuModuleUnload(md_cu_module module) {
    PASS(double_call_outside_capture(__func__));
    if (module->library) {
        dlclose(module->library);
        close(module->file);
    }
    double_destroy(module);
    return 0;
}

unsigned cuModuleGetFunction(md_cu_function *function, md_cu_module module, const char *name) {
    PASS(double_call_in_context(__func__));
    *function = (md_cu_function)module;
    return !module->library || dlsym(module->library, name) ? 0 : NOT_FOUND;
}

static void run_launch(void *data) {
    launch *made = data;
    made->run(made->group_count, made->buffers, made->values);
}

/* The parameters are copied at once, as the driver's are. */
unsigned cuLaunchKernel(md_cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        md_cu_stream stream, void **parameters, void **extra) {
    PASS(double_call_in_context(__func__));
    void *library = ((md_cu_module)function)->library;
    if (grid_x == 0 || grid_y * grid_z * block_y * block_z != 1 || block_x != 256 || extra)
        return INVALID_VALUE;
    if (!library)
        return 0;
    launch made = {dlsym(library, "run_groups"), grid_x};
    size_t buffer_count = *(const size_t *)dlsym(library, "buffer_count");
    for (size_t i = 0; i < buffer_count; i++) {
        made.buffers[i] = *(char **)parameters[i];
        if (!double_is_device_memory(made.buffers[i], 1))
            return INVALID_VALUE;
    }
    memcpy(made.values, parameters[buffer_count], *(const size_t *)dlsym(library, "value_bytes"));
    double_queue(stream, run_launch, &made, sizeof made);
    return 0;
}
