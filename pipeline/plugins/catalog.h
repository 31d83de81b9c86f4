/* The plugins that are installed. Finding them reads only their manifests. */
#ifndef MD_PIPELINE_PLUGINS_CATALOG_H
#define MD_PIPELINE_PLUGINS_CATALOG_H

#include "base/str.h"
#include "include/metadef_plugin.h"

typedef struct md_listed_device {
    md_str name, kind;
} md_listed_device;

typedef struct md_plugin_listing {
    md_arena *arena;
    md_str name;
    md_str manifest, library; /* Paths. */
    md_strs operators;
    MD_VEC(md_listed_device) devices;

    /* Set by md_plugin_load, with every struct copied at this release's size. */
    bool is_loaded;
    md_str fault;
    md_str definitions, rules;
    MD_VEC(md_plugin_kernel) kernels;
    MD_VEC(md_plugin_device) device_apis;
} md_plugin_listing;

typedef struct md_plugin_catalog {
    MD_VEC(md_plugin_listing *) plugins;
    md_strs faults; /* One for each manifest that was passed over. */
} md_plugin_catalog;

/* Looks in `folders`, then in those of $MDCONVERT_PLUGIN_PATH, then under the install prefix.
 * It all lives in `arena`, and libraries are closed when that ends. */
MD_MUST_USE md_status md_plugins_find(md_arena *arena, const md_strs *folders,
                                      md_plugin_catalog *out_catalog);

/* Opens its library, once. A broken one is MD_ERR_INVALID, in words that name the plugin. */
MD_MUST_USE md_status md_plugin_load(md_plugin_listing *plugin);

#endif
