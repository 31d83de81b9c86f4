/* All that a plugin for mdconvert needs. It links against nothing of ours.
 *
 * A plugin is a shared library that exports md_plugin_entry, with a manifest NAME.plugin.yaml
 * beside it. A later release may append fields to any struct here, and still loads a plugin that
 * was built with this header. Fields past a struct's `struct_size` count as zero. */
#ifndef METADEF_PLUGIN_H
#define METADEF_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MD_PLUGIN_ABI_VERSION 1u

/* Element types have the numbers of ONNX's TensorProto.DataType. These are the usual ones. */
enum {
    MD_PLUGIN_FLOAT32 = 1,
    MD_PLUGIN_UINT8 = 2,
    MD_PLUGIN_INT8 = 3,
    MD_PLUGIN_INT16 = 5,
    MD_PLUGIN_INT32 = 6,
    MD_PLUGIN_INT64 = 7,
    MD_PLUGIN_BOOL = 9,
    MD_PLUGIN_FLOAT16 = 10,
    MD_PLUGIN_FLOAT64 = 11,
};

enum { MD_PLUGIN_MESSAGE_BYTES = 256 };

/* Why something was declined or has failed, as a C string. */
typedef struct md_plugin_message {
    char text[MD_PLUGIN_MESSAGE_BYTES];
} md_plugin_message;

/* Row-major. No output is empty. */
typedef struct md_plugin_tensor {
    int32_t dtype;
    int32_t rank;
    const int64_t *dims;
    size_t count;
    const void *constant; /* NULL, or its values on the host, at any alignment. */
    /* Only in `run`. On the CPU the elements start at `memory`, and the offset is 0. On a plugin's
     * device, `memory` is what its `allocate` gave. */
    void *memory;
    size_t offset_bytes;
} md_plugin_tensor;

/* One node, at one set of shapes, in the newest form of its operator. Its inputs and attributes
 * have been checked against the definition. */
typedef struct md_plugin_call {
    uint32_t struct_size;
    size_t input_count, output_count;
    const md_plugin_tensor *const *inputs;  /* NULL where one is left out. */
    const md_plugin_tensor *const *outputs; /* They start with any contents. */
    /* Each gives an attribute or its default, or else nothing: a count of 0, or NULL. */
    size_t (*ints)(const struct md_plugin_call *call, const char *name, const int64_t **out_values);
    size_t (*floats)(const struct md_plugin_call *call, const char *name, const float **out_values);
    const char *(*string)(const struct md_plugin_call *call, const char *name, size_t *out_size);
    void *device; /* What the device's `open` gave. NULL on the CPU. */
    void *state;  /* `prepare` may set it, for `run` and `release`. */
    double error; /* `accept` sets it where the kernel cannot meet the definition's precision. */
    md_plugin_message message;
} md_plugin_call;

/* A function that returns false leaves the reason in call->message. All but `run` may be NULL. */
typedef struct md_plugin_kernel {
    uint32_t struct_size;
    const char *name;
    const char *op;     /* "onnx.Relu". On the CPU it must be among the manifest's `operators`. */
    const char *device; /* "cpu", or one of this plugin's. */
    bool (*accept)(md_plugin_call *call); /* The first of the plugin's that accepts is used. */
    bool (*prepare)(md_plugin_call *call);
    bool (*run)(md_plugin_call *call);
    void (*release)(void *device, void *state);
} md_plugin_kernel;

/* A device with memory of its own. Each call has ended when it returns. One thread at a time uses
 * what one `open` gave. */
typedef struct md_plugin_device {
    uint32_t struct_size;
    const char *name; /* As in the manifest. */
    const char *description;
    bool is_simulator; /* Its speed is then never reported. */
    /* Rough rates, which decide where a placement lists several devices. Each may be 0. */
    double flops_per_second, bytes_per_second, transfer_bytes_per_second;

    bool (*open)(void **out_device, md_plugin_message *message); /* False if it is not present. */
    void (*close)(void *device);
    void *(*allocate)(void *device, size_t size_bytes); /* NULL if there is no room. */
    void (*release)(void *device, void *memory);
    /* NULL, or gives the type whose size an element has on the device. */
    int32_t (*stored_as)(int32_t dtype);
    /* `host` holds the tensor's own type, at any alignment. */
    bool (*upload)(void *device, const void *host, const md_plugin_tensor *target,
                   md_plugin_message *message);
    bool (*download)(void *device, const md_plugin_tensor *source, void *host,
                     md_plugin_message *message);
} md_plugin_device;

typedef struct md_plugin {
    uint32_t abi_version; /* MD_PLUGIN_ABI_VERSION. It is checked before any other field is read. */
    uint32_t struct_size;
    /* Each may be NULL. The first two are YAML, as for --ops and --rules. The lists end with NULL.
     */
    const char *definitions;
    const char *rules;
    const md_plugin_kernel *const *kernels;
    const md_plugin_device *const *devices;
} md_plugin;

/* The one symbol that a plugin exports. What it gives must last until the library is closed. */
__attribute__((visibility("default"))) const md_plugin *md_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
