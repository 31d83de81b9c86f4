/* A Concat needs no empty parts, no Concats within it, and no Split that it only undoes. */
#include "ir/infer.h"
#include "ir/model.h"
#include "patterns/passes/passes.h"

/* Merging stops here, since each step of a long chain would copy all the parts before it. */
enum { MOST_PARTS = 256 };

typedef struct joiner {
    md_patch *patch;
    int rank, axis;
    md_values parts;
} joiner;

static bool works_along(const joiner *joiner, const md_node *node, const char *op) {
    if (!md_node_is(node, op) || node->graph != joiner->patch->root->graph)
        return false;
    const md_attr *axis = md_attrs_find(&node->attrs, "axis");
    return (axis || md_node_is(node, "onnx.Split")) &&
           md_axis_of(md_attr_int(axis, 0), joiner->rank) == joiner->axis;
}

/* Whether the root's inputs from `first` on are all the outputs of one Split, in order. */
static bool undoes_split(const joiner *joiner, size_t first) {
    const md_node *root = joiner->patch->root;
    const md_node *split = root->inputs[first]->producer;
    if (!works_along(joiner, split, "onnx.Split"))
        return false;
    for (size_t i = 0; i < split->output_count; i++)
        if (!split->outputs[i] || md_node_input(root, first + i) != split->outputs[i])
            return false;
    return true;
}

static bool is_empty(const joiner *joiner, const md_value *part) {
    const md_type *type = part->fact.type;
    return type->rank == joiner->rank && md_dim_is(type->dims[joiner->axis], 0);
}

static md_status collect_parts(joiner *joiner) {
    md_patch *patch = joiner->patch;
    const md_node *root = patch->root;
    for (size_t i = 0; i < root->input_count; i++) {
        md_value *part = root->inputs[i];
        md_node *producer = part->producer;
        if (undoes_split(joiner, i)) {
            MD_PUSH(patch->scratch, &joiner->parts, producer->inputs[0]);
            MD_PUSH(patch->scratch, &patch->matched, producer);
            i += producer->output_count - 1;
        } else if (works_along(joiner, producer, "onnx.Concat") && part->use_count == 1 &&
                   root->input_count + producer->input_count <= MOST_PARTS) {
            for (size_t j = 0; j < producer->input_count; j++)
                MD_PUSH(patch->scratch, &joiner->parts, producer->inputs[j]);
            MD_PUSH(patch->scratch, &patch->matched, producer);
        } else if (!is_empty(joiner, part)) {
            MD_PUSH(patch->scratch, &joiner->parts, part);
        }
    }
    return MD_OK;
}

static bool has_every_input(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (!node->inputs[i])
            return false;
    return node->input_count > 0;
}

md_status md_pass_flatten_concat(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    md_value *whole = md_node_output(root, 0);
    const md_attr *axis = md_attrs_find(&root->attrs, "axis");
    if (!whole || !axis || !has_every_input(root))
        return MD_OK;
    if (root->input_count == 1)
        return md_patch_replace(patch, whole, root->inputs[0]);
    joiner joiner = {patch, whole->fact.type->rank};
    if (joiner.rank < 1)
        return MD_OK;
    MD_TRY(md_axis_resolve(md_attr_int(axis, 0), joiner.rank, &joiner.axis));
    MD_TRY(collect_parts(&joiner));
    if (!joiner.parts.count || (!patch->matched.count && joiner.parts.count == root->input_count))
        return MD_OK;
    md_value *joined = joiner.parts.items[0];
    if (joiner.parts.count > 1) {
        md_form form = {root->op, joiner.parts.count, 1, joiner.parts.items};
        MD_TRY(md_attrs_add_int(patch->builder.arena, &form.attrs, "axis", joiner.axis));
        MD_TRY(md_builder_node(&patch->builder, form, &joined));
    }
    return md_patch_replace(patch, whole, joined);
}
