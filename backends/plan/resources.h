/* What a graph's `resource` and its nodes' `affinity` ask of the planner. */
#ifndef MD_BACKENDS_PLAN_RESOURCES_H
#define MD_BACKENDS_PLAN_RESOURCES_H

#include "backends/layout.h"
#include "ir/model.h"

typedef struct md_placement {
    md_strs devices; /* It may be empty. */
    md_str kernel;   /* Empty, or the one to try first. */
    md_str group;    /* Nodes that name different ones are not fused. */
    uint32_t line;
    uint32_t kernel_line;
} md_placement;

typedef enum md_lifetime {
    MD_LIFETIME_ANY,
    MD_LIFETIME_READ_ONCE, /* It has one reader. */
    MD_LIFETIME_REUSABLE,  /* It is stored, and stays whole until its last reader has ended. */
    MD_LIFETIME_IN_PLACE,  /* It is stored, and its last reader writes over it. */
} md_lifetime;

typedef struct md_edge_wish {
    bool has_layout;
    md_memory_layout layout;
    md_lifetime lifetime;
} md_edge_wish;

/* Empty when zeroed. */
typedef struct md_resources {
    md_str default_device;
    uint32_t default_line;
    md_word_map placements; /* By node. */
    md_word_map edges;      /* By value. */
} md_resources;

MD_MUST_USE md_status md_resources_read(md_arena *arena, const md_graph *graph,
                                        md_resources *out_resources);

/* Takes a status that is about the file's `resource`, which may be MD_OK, and adds the line. */
MD_MUST_USE md_status md_resources_at(uint32_t line, md_status status);

/* Neither gives NULL. The second accepts it. */
const md_placement *md_resources_placement(const md_resources *resources, const md_node *node);
const md_edge_wish *md_resources_edge(const md_resources *resources, const md_value *value);

#endif
