/* TFLite stores a sparse tensor as a tree with one level for each axis, in any order, and one
 * more for each axis that is cut into blocks. A level is dense or in compressed rows. */
#include "importers/tflite/tensors.h"

enum { SPARSITY_ORDER, SPARSITY_BLOCKED_AXES, SPARSITY_LEVELS };
enum { LEVEL_FORMAT, LEVEL_DENSE_SIZE, LEVEL_SEGMENTS_TYPE, LEVEL_INDICES_TYPE = 4 };
enum { MAX_LEVELS = 2 * MD_MAX_RANK };

typedef struct level {
    bool is_dense;
    uint64_t size;
    uint64_t stride; /* In the dense tensor. */
    md_flat_vector segments, indices;
} level;

typedef struct tree {
    level levels[MAX_LEVELS];
    size_t level_count;
    const md_tensor *stored;
    md_tensor *dense;
    uint64_t steps_left; /* Segments may overlap, and then the walk would not end in time. */
} tree;

static md_status malformed(void) {
    return md_error(MD_ERR_INVALID, "its sparse form does not fit its shape and values");
}

/* A union of tables that each hold one vector: of int32, uint16 or uint8. */
static md_flat_vector read_indices(md_flat_table table, size_t type_slot) {
    uint64_t type = md_flat_uint(table, type_slot, 1);
    return md_flat_scalars(md_flat_child(table, type_slot + 1), 0,
                           type == 1   ? 4
                           : type == 2 ? 2
                                       : 1);
}

static md_status read_levels(md_flat_table sparsity, tree *out_tree) {
    const md_tensor *dense = out_tree->dense;
    md_flat_vector order = md_flat_scalars(sparsity, SPARSITY_ORDER, sizeof(int32_t));
    md_flat_vector blocked = md_flat_scalars(sparsity, SPARSITY_BLOCKED_AXES, sizeof(int32_t));
    md_flat_vector tables = md_flat_children(sparsity, SPARSITY_LEVELS);
    size_t rank = (size_t)dense->rank, count = rank + blocked.count;
    if (blocked.count > rank || order.count != count || tables.count != count)
        return malformed();
    level *by_axis[MAX_LEVELS] = {0};
    for (size_t i = 0; i < count; i++) {
        md_flat_table table = md_flat_child_at(tables, i);
        uint64_t axis = md_flat_uint_at(order, i);
        if (axis >= count || by_axis[axis])
            return malformed();
        by_axis[axis] = &out_tree->levels[i];
        *by_axis[axis] = (level){
            .is_dense = md_flat_uint(table, LEVEL_FORMAT, 1) == 0,
            .size = md_flat_uint(table, LEVEL_DENSE_SIZE, 4),
            .segments = read_indices(table, LEVEL_SEGMENTS_TYPE),
            .indices = read_indices(table, LEVEL_INDICES_TYPE),
        };
    }
    uint64_t stride = 1;
    for (size_t axis = rank; axis-- > 0; stride *= (uint64_t)dense->dims[axis]) {
        by_axis[axis]->size = (uint64_t)dense->dims[axis];
        by_axis[axis]->stride = stride;
    }
    for (size_t i = 0; i < blocked.count; i++) {
        uint64_t axis = md_flat_uint_at(blocked, i);
        level *block = by_axis[rank + i];
        if (axis >= rank || block->size == 0 || by_axis[axis]->size % block->size != 0)
            return malformed();
        block->stride = by_axis[axis]->stride;
        by_axis[axis]->size /= block->size;
        by_axis[axis]->stride *= block->size;
    }
    out_tree->level_count = count;
    return MD_OK;
}

/* `position` counts the nodes of this depth, and `offset` is where the node starts when dense. */
static bool scatter(tree *walk, size_t depth, uint64_t position, uint64_t offset) {
    if (walk->steps_left-- == 0)
        return false;
    if (depth == walk->level_count) {
        if (position >= walk->stored->count)
            return false;
        md_tensor_copy_elements(walk->dense, offset, walk->stored, position, 1);
        return true;
    }
    const level *here = &walk->levels[depth];
    uint64_t first = position * here->size, end = first + here->size;
    if (!here->is_dense) {
        if (position + 1 >= here->segments.count)
            return false;
        first = md_flat_uint_at(here->segments, position);
        end = md_flat_uint_at(here->segments, position + 1);
        if (end > here->indices.count)
            return false;
    }
    for (uint64_t child = first; child < end; child++) {
        uint64_t index = here->is_dense ? child - first : md_flat_uint_at(here->indices, child);
        if (index >= here->size || !scatter(walk, depth + 1, child, offset + index * here->stride))
            return false;
    }
    return true;
}

md_status md_tflite_densify(md_tflite_file *file, md_flat_table sparsity, md_str stored,
                            md_tensor *dense) {
    if (dense->dtype == MD_STRING)
        return malformed();
    if (dense->count == 0)
        return MD_OK;
    int64_t stored_count = (int64_t)(stored.size * 8 / md_dtype_bits(dense->dtype));
    md_tensor *values;
    MD_TRY(md_tensor_wrap(file->scratch, dense->dtype, 1, &stored_count, MD_ENCODING_RAW, stored,
                          &values));
    tree walk = {.stored = values, .dense = dense};
    MD_TRY(read_levels(sparsity, &walk));
    walk.steps_left = (walk.level_count + 1) * dense->count;
    return scatter(&walk, 0, 0, 0) ? MD_OK : malformed();
}
