/* Moves Transposes until they cancel. A whole zone of nodes changes its layout in one rewrite,
 * and only where that lowers a cost, so the pass cannot loop or add Transposes. */
#include "patterns/passes/layout/zone.h"
#include "patterns/passes/passes.h"

typedef struct mover {
    md_patch *patch;
    const md_zone *zone;
    md_word_map permuted; /* For each old value, the one in the new layout. */
} mover;

static md_status transpose(md_builder *builder, md_value *value, const md_permutation *permutation,
                           md_value **out_value) {
    *out_value = value;
    if (md_permutation_is_identity(permutation))
        return MD_OK;
    md_form form = {MD_STR("onnx.Transpose"), 1, 1, &value};
    MD_TRY(md_attrs_add_ints(builder->arena, &form.attrs, "perm", permutation->axes,
                             (size_t)permutation->rank));
    return md_builder_node(builder, form, out_value);
}

/* Broadcasting adds axes at the front. */
static md_status widen_and_transpose(md_builder *builder, md_value *value,
                                     const md_permutation *permutation, md_value **out_value) {
    md_permutation added = md_permutation_identity(permutation->rank - value->fact.type->rank);
    if (added.rank) {
        md_value *operands[] = {value, NULL};
        MD_TRY(md_builder_ints(builder, added.axes, (size_t)added.rank, &operands[1]));
        MD_TRY(md_builder_term(builder, "Unsqueeze(x, axes)", "x axes", operands, &value));
    }
    return transpose(builder, value, permutation, out_value);
}

static md_status bring_in(mover *mover, md_value *value, md_value **out_value) {
    md_builder *builder = &mover->patch->builder;
    const md_zone *zone = mover->zone;
    md_entry entry = md_zone_entry(zone, value);
    md_permutation before;
    *out_value = value;
    if (entry == MD_ENTRY_AS_IT_IS)
        return MD_OK;
    if (entry == MD_ENTRY_MERGED && md_zone_borders(zone, value->producer, &before)) {
        md_permutation both = md_permutation_then(&before, &zone->permutation);
        MD_PUSH(mover->patch->scratch, &mover->patch->matched, value->producer);
        return transpose(builder, value->producer->inputs[0], &both, out_value);
    }
    builder->folds = entry == MD_ENTRY_FOLDED;
    md_status status = widen_and_transpose(builder, value, &zone->permutation, out_value);
    builder->folds = false;
    return status;
}

static md_status permuted_operand(mover *mover, md_value *value, md_value **out_value) {
    *out_value = md_word_map_get(&mover->permuted, value->serial);
    if (*out_value)
        return MD_OK;
    MD_TRY(bring_in(mover, value, out_value));
    return md_word_map_put(&mover->permuted, mover->patch->scratch, value->serial, *out_value);
}

/* Serves the readers outside the zone. */
static md_status bring_out(mover *mover, md_value *value, md_value *permuted) {
    md_patch *patch = mover->patch;
    md_permutation back = md_permutation_inverse(&mover->zone->permutation);
    bool is_read_as_it_was = false;
    md_value *replacement;
    for (const md_use *use = value->uses; use; use = use->next) {
        md_permutation onward;
        if (!md_zone_borders(mover->zone, use->node, &onward)) {
            is_read_as_it_was |= !md_zone_reads(mover->zone, use);
            continue;
        }
        onward = md_permutation_then(&back, &onward);
        MD_TRY(transpose(&patch->builder, permuted, &onward, &replacement));
        MD_TRY(md_patch_replace(patch, use->node->outputs[0], replacement));
        MD_PUSH(patch->scratch, &patch->matched, use->node);
    }
    if (!is_read_as_it_was)
        return MD_OK;
    MD_TRY(transpose(&patch->builder, permuted, &back, &replacement));
    return md_patch_replace(patch, value, replacement);
}

static md_status move_member(mover *mover, const md_member *member) {
    md_patch *patch = mover->patch;
    const md_view *view = member->relayout.view;
    md_node *node = member->node;
    md_value **inputs;
    md_value **outputs;
    MD_NEW(patch->scratch, inputs, view->input_count);
    MD_NEW(patch->scratch, outputs, node->output_count);
    for (size_t i = 0; i < view->input_count; i++) {
        inputs[i] = view->inputs[i];
        if (md_relayout_permutes_input(&member->relayout, i))
            MD_TRY(permuted_operand(mover, view->inputs[i], &inputs[i]));
    }
    MD_TRY(md_relayout_build(&member->relayout, &mover->zone->permutation, &patch->builder, inputs,
                             outputs));
    MD_PUSH(patch->scratch, &patch->matched, node);
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *output = node->outputs[i];
        if (!member->relayout.permutes_outputs) {
            MD_TRY(md_patch_replace(patch, output, outputs[i]));
            continue;
        }
        MD_TRY(md_word_map_put(&mover->permuted, patch->scratch, output->serial, outputs[i]));
        MD_TRY(bring_out(mover, output, outputs[i]));
    }
    return MD_OK;
}

/* The root has to go: either a member feeds it, or only members read it. */
static bool removes_root(const md_zone *zone, const md_node *root) {
    if (md_zone_gives(zone, root->inputs[0]))
        return true;
    for (const md_use *use = root->outputs[0]->uses; use; use = use->next)
        if (!md_zone_reads(zone, use))
            return false;
    return md_zone_entry(zone, root->outputs[0]) == MD_ENTRY_MERGED;
}

/* The same from whichever Transpose the zone is met, so that a rejection holds for all of them. */
static const md_node *first_by_id(const md_zone *zone) {
    const md_node *first = zone->members.items[0]->node;
    for (size_t i = 1; i < zone->members.count; i++)
        if (md_str_compare(zone->members.items[i]->node->id, first->id) < 0)
            first = zone->members.items[i]->node;
    return first;
}

static md_status try_side(md_patch *patch, md_value *side, md_permutation permutation) {
    md_zone zone = {patch->scratch, patch->root->graph, permutation};
    MD_TRY(md_zone_choose(&zone, side));
    if (!zone.members.count || !removes_root(&zone, patch->root))
        return MD_OK;
    mover mover = {patch, &zone};
    for (size_t i = 0; i < zone.members.count; i++)
        MD_TRY(move_member(&mover, zone.members.items[i]));
    patch->keeps_ids = true;
    patch->namesake = first_by_id(&zone);
    patch->removes_readers = !md_zone_gives(&zone, patch->root->inputs[0]);
    return md_patch_explain(patch,
                            "%zu %s with the axes in another order, which moves Transposes "
                            "away or cancels them.",
                            zone.members.count,
                            zone.members.count == 1 ? "node works" : "nodes work");
}

md_status md_pass_move_transposes(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    md_permutation permutation;
    if (!md_permutation_of(root, &permutation) || md_permutation_is_identity(&permutation))
        return MD_OK;
    MD_TRY(try_side(patch, root->inputs[0], permutation));
    if (patch->is_proposed)
        return MD_OK;
    return try_side(patch, root->outputs[0], md_permutation_inverse(&permutation));
}
