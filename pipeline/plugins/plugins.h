/* What plugins add to a model and to the devices. `folders` are searched before the usual places.
 * A plugin that is broken, or in conflict, gives a warning and is passed over. */
#ifndef MD_PIPELINE_PLUGINS_PLUGINS_H
#define MD_PIPELINE_PLUGINS_PLUGINS_H

#include "backends/devices.h"
#include "ir/model.h"

/* Loads each plugin that lists one of the model's operators, and adds its definitions and rules to
 * the recipe, so that the converted model stands without it. */
MD_MUST_USE md_status md_plugins_extend_model(md_model *model, const md_strs *folders);
/* The same for a model with no graph, and one operator; or with an empty name, every one. */
MD_MUST_USE md_status md_plugins_define(md_model *model, const md_strs *folders, md_str op);

/* Loads nothing yet: a plugin is opened with its device, or for a node that it may have a kernel
 * for. The warnings last as long as `devices`. */
MD_MUST_USE md_status md_plugins_extend_devices(md_devices *devices, const md_strs *folders,
                                                md_strs *warnings);

#endif
