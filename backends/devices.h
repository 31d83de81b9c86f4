/* The devices that a program may use. Each is opened when it is first asked for. */
#ifndef MD_BACKENDS_DEVICES_H
#define MD_BACKENDS_DEVICES_H

#include "backends/device.h"

typedef struct md_devices md_devices;

/* The built-in back ends. Their devices close when `arena` ends. */
MD_MUST_USE md_status md_devices_create(md_arena *arena, const md_device_options *options,
                                        md_devices **out_devices);
md_arena *md_devices_arena(md_devices *devices); /* It ends when the last device has closed. */
/* Adds a plugin's back end, which must outlive `devices`. A name that is taken is an error. */
MD_MUST_USE md_status md_devices_add_backend(md_devices *devices, const md_backend *backend);
/* Adds a plugin's table of kernels to a device, before any session is made. */
MD_MUST_USE md_status md_devices_add_kernels(md_devices *devices, md_str device,
                                             const md_kernel *table);

/* "gpu" and "npu" give the first of their kind that is present. One that is absent is
 * MD_ERR_NOT_FOUND, with the reason, and a misspelt name is MD_ERR_INVALID. */
MD_MUST_USE md_status md_devices_open(md_devices *devices, md_str name, md_device **out_device);

/* The same two refusals, as far as they follow from the name alone. */
MD_MUST_USE md_status md_devices_check_name(const md_devices *devices, md_str name);

typedef struct md_device_entry {
    md_str name;
    const char *kind;
    const md_device *device; /* NULL if it is absent. */
    md_str reason;           /* Why it is. */
} md_device_entry;

typedef MD_VEC(md_device_entry) md_device_entries;

/* Tries to open every one. */
MD_MUST_USE md_status md_devices_list(md_devices *devices, md_device_entries *out_entries);

/* A device's kernels that name an operator, or with an empty name its pointwise ones, best first.
 */
typedef MD_VEC(const md_kernel *) md_kernels;
MD_MUST_USE md_status md_devices_kernels(md_devices *devices, const md_device *device, md_str op,
                                         const md_kernels **out_kernels);
/* MD_ERR_INVALID, with a suggestion, unless the device has a kernel of that name. */
MD_MUST_USE md_status md_devices_check_kernel(const md_devices *devices, const md_device *device,
                                              md_str name);

#endif
