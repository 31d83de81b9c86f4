/* Which element of an array a pointwise program reads, for each element of its result. */
#ifndef MD_BACKENDS_PLAN_AXIS_MAP_H
#define MD_BACKENDS_PLAN_AXIS_MAP_H

#include "backends/pointwise.h"

/* An axis of size 1 is always fixed, so that equal maps are equal entry by entry. */
typedef struct md_index_map {
    int rank;
    md_axis_map axes[MD_MOST_POINTWISE_RANK];
} md_index_map;

md_index_map md_index_map_identity(const md_tensor *tensor);
bool md_index_maps_equal(const md_index_map *a, const md_index_map *b);

/* Given the map of an output, each gives that of an input, or declines. */
MD_MUST_USE md_status md_index_map_broadcast(const md_index_map *map, const md_tensor *output,
                                             const md_tensor *input, md_index_map *out_map);
MD_MUST_USE md_status md_index_map_through(const md_index_map *map, const md_task *task,
                                           md_index_map *out_map);

#endif
