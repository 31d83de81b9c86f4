/* Slices of one value that cover an axis from end to end become one Split. */
#include "ir/infer.h"
#include "ir/model.h"
#include "patterns/passes/passes.h"

enum { MOST_READERS = 256 };

typedef struct piece {
    md_node *node;
    int axis;
    int64_t start, size;
} piece;

typedef MD_VEC(piece) pieces;

static bool read_item(const md_view *view, size_t index, int64_t absent, int64_t *out_item) {
    const md_value *input = md_view_input(view, index);
    *out_item = absent;
    if (!input)
        return true;
    const md_tensor *tensor = input->fact.tensor;
    if (!tensor || tensor->count != 1)
        return false;
    if (tensor->encoding == MD_ENCODING_RAW)
        *out_item = md_tensor_int(tensor, 0);
    else if (input->fact.elements && md_dim_is_constant(input->fact.elements[0]))
        *out_item = input->fact.elements[0].value;
    else
        return false;
    return true;
}

/* The piece has a size only if the node is a Slice of one fixed axis, in steps of 1. */
static md_status read_piece(md_node *node, piece *out_piece) {
    *out_piece = (piece){node};
    if (!md_node_is(node, "onnx.Slice") || !md_node_input(node, 0) || !md_node_output(node, 0))
        return MD_OK;
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    const md_type *whole = node->inputs[0]->fact.type;
    const md_type *part = node->outputs[0]->fact.type;
    int64_t start;
    int64_t axis;
    int64_t step;
    if (!view->is_current || !read_item(view, 1, 0, &start) || !read_item(view, 3, 0, &axis) ||
        !read_item(view, 4, 1, &step) || step != 1 || whole->rank < 1 || part->rank != whole->rank)
        return MD_OK;
    MD_TRY(md_axis_resolve(axis, whole->rank, &out_piece->axis));
    md_dim length = whole->dims[out_piece->axis];
    md_dim size = part->dims[out_piece->axis];
    if (!md_dim_is_constant(length) || !md_dim_is_constant(size))
        return MD_OK;
    if (start < 0)
        start = start < -length.value ? 0 : start + length.value;
    out_piece->start = start;
    out_piece->size = size.value;
    return MD_OK;
}

static md_status find_pieces(md_patch *patch, int axis, pieces *out_pieces) {
    for (const md_use *use = patch->root->inputs[0]->uses; use; use = use->next) {
        piece found;
        if (md_use_index(use) != 0 || use->node->graph != patch->root->graph)
            continue;
        MD_TRY(read_piece(use->node, &found));
        if (found.size > 0 && found.axis == axis)
            MD_PUSH(patch->scratch, out_pieces, found);
    }
    return MD_OK;
}

/* The shortest, since a longer one that starts there would overlap those after it. */
static const piece *piece_at(const pieces *pieces, int64_t start) {
    const piece *best = NULL;
    for (size_t i = 0; i < pieces->count; i++)
        if (pieces->items[i].start == start && (!best || pieces->items[i].size < best->size))
            best = &pieces->items[i];
    return best;
}

static md_status split(md_patch *patch, int axis, const int64_t *sizes) {
    size_t count = patch->matched.count;
    md_value *inputs[] = {patch->root->inputs[0], NULL};
    md_value **parts;
    MD_NEW(patch->scratch, parts, count);
    MD_TRY(md_builder_ints(&patch->builder, sizes, count, &inputs[1]));
    md_form form = {MD_STR("onnx.Split"), MD_COUNT_OF(inputs), count, inputs};
    MD_TRY(md_attrs_add_int(patch->builder.arena, &form.attrs, "axis", axis));
    MD_TRY(md_builder_node(&patch->builder, form, parts));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_patch_replace(patch, patch->matched.items[i]->outputs[0], parts[i]));
    return MD_OK;
}

md_status md_pass_split_slices(md_patch *patch, md_pass_memory *memory) {
    piece first;
    MD_TRY(read_piece(patch->root, &first));
    if (first.size <= 0 || first.start != 0 || patch->root->inputs[0]->use_count > MOST_READERS)
        return MD_OK;
    pieces pieces = {0};
    MD_TRY(find_pieces(patch, first.axis, &pieces));
    int64_t sizes[MOST_READERS];
    int64_t covered = 0;
    for (const piece *next = &first; next; next = piece_at(&pieces, covered)) {
        sizes[patch->matched.count] = next->size;
        MD_PUSH(patch->scratch, &patch->matched, next->node);
        covered += next->size;
    }
    md_dim length = patch->root->inputs[0]->fact.type->dims[first.axis];
    if (patch->matched.count < 2 || !md_dim_is(length, covered))
        return MD_OK;
    return split(patch, first.axis, sizes);
}
