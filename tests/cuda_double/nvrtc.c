/* The double's NVRTC: the host's C compiler, with dialect.h in place of CUDA's dialect. */
#include "tests/cuda_double/double.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPILATION_ERROR = 6 };

static const int architectures[] = {75, 80, 86, 89, 90};
static const char complaint[] = "kernel.cu(1): error: the double will not compile this";

struct _nvrtcProgram {
    char *source;
    double_image *image;
};

unsigned nvrtcVersion(int *major, int *minor) {
    *major = 0;
    *minor = 1;
    return double_call(__func__);
}

const char *nvrtcGetErrorString(unsigned error) {
    return "the double objects";
}

unsigned nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof architectures / sizeof *architectures;
    return double_call(__func__);
}

unsigned nvrtcGetSupportedArchs(int *out_architectures) {
    memcpy(out_architectures, architectures, sizeof architectures);
    return double_call(__func__);
}

unsigned nvrtcCreateProgram(md_nvrtc_program *program, const char *source, const char *name,
                            int header_count, const char *const *headers,
                            const char *const *header_names) {
    PASS(double_call(__func__));
    *program = double_create(sizeof **program);
    (*program)->source = strdup(source);
    return 0;
}

unsigned nvrtcDestroyProgram(md_nvrtc_program *program) {
    free((*program)->source);
    free((*program)->image);
    double_destroy(*program);
    return double_call(__func__);
}

static void write_source(FILE *file, const char *source) {
    const char *name = strstr(source, "\nKERNEL void ") + strlen("\nKERNEL void ");
    int buffer_count = 0;
    for (const char *next = source; (next = strstr(next + 1, "GLOBAL char *buffer"));)
        buffer_count++;
    fprintf(file, "#include \"%s\"\n%s\n", DOUBLE_DIALECT, strstr(source, "#define ITEM"));
    fprintf(file, "const size_t buffer_count = %d, value_bytes = sizeof(values);\n", buffer_count);
    fprintf(file, "static void run_thread(void) {\n    %.*s(", (int)strcspn(name, "("), name);
    for (int i = 0; i < buffer_count; i++)
        fprintf(file, "launched_buffers[%d], ", i);
    fprintf(file, "*(const values *)launched_values);\n    has_ended[THREAD] = 1;\n}\n");
}

static double_image *read_image(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status))
        abort();
    double_image *image = malloc(sizeof *image + (size_t)status.st_size);
    *image = (double_image){"double", fread(image + 1, 1, (size_t)status.st_size, file)};
    fclose(file);
    return image;
}

unsigned nvrtcCompileProgram(md_nvrtc_program program, int count, const char *const *options) {
    PASS(double_call(__func__));
    char source[] = P_tmpdir "/kernel-XXXXXX.c", binary[] = P_tmpdir "/kernel-XXXXXX";
    FILE *file = fdopen(mkstemps(source, 2), "w");
    write_source(file, program->source);
    fclose(file);
    close(mkstemp(binary));
    char *arguments[] = {"cc", "-w", "-shared", "-fPIC", "-o", binary, source, "-lm", NULL};
    pid_t child;
    int outcome = 1;
    if (!posix_spawnp(&child, "cc", NULL, NULL, arguments, environ))
        waitpid(child, &outcome, 0);
    program->image = outcome ? NULL : read_image(binary);
    remove(source);
    remove(binary);
    return outcome ? COMPILATION_ERROR : 0;
}

unsigned nvrtcGetProgramLogSize(md_nvrtc_program program, size_t *size_bytes) {
    *size_bytes = sizeof complaint;
    return 0;
}

unsigned nvrtcGetProgramLog(md_nvrtc_program program, char *log) {
    memcpy(log, complaint, sizeof complaint);
    return 0;
}

unsigned nvrtcGetCUBINSize(md_nvrtc_program program, size_t *size_bytes) {
    *size_bytes = sizeof *program->image + program->image->size_bytes;
    return double_call(__func__);
}

unsigned nvrtcGetCUBIN(md_nvrtc_program program, char *binary) {
    memcpy(binary, program->image, sizeof *program->image + program->image->size_bytes);
    return double_call(__func__);
}

unsigned nvrtcGetPTXSize(md_nvrtc_program program, size_t *size_bytes) {
    return nvrtcGetCUBINSize(program, size_bytes);
}

unsigned nvrtcGetPTX(md_nvrtc_program program, char *text) {
    return nvrtcGetCUBIN(program, text);
}
