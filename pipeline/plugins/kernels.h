/* A plugin's kernels, in the form that the planner uses. */
#ifndef MD_PIPELINE_PLUGINS_KERNELS_H
#define MD_PIPELINE_PLUGINS_KERNELS_H

#include "backends/device.h"
#include "pipeline/plugins/catalog.h"

/* The state of a device that a plugin gives. */
typedef struct md_plugged_device {
    const md_plugin_device *api;
    void *handle;
} md_plugged_device;

/* The table of a loaded plugin's kernels for one device, in the plugin's arena. */
MD_MUST_USE md_status md_plugin_kernel_table(const md_plugin_listing *plugin, const char *device,
                                             const md_kernel **out_table);
/* A table for the CPU that loads the plugin when one of its operators is first offered. */
MD_MUST_USE md_status md_plugin_lazy_table(md_plugin_listing *plugin, const md_kernel **out_table);

md_plugin_tensor md_plugin_tensor_of(const md_array *array);
/* The text that a plugin has left, even if it left none or did not end it. */
const char *md_plugin_message_text(md_plugin_message *message);

#endif
