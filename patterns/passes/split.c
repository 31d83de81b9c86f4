/* Slices and Gathers of one value that cover an axis from end to end become one Split. */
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

static bool read_item(const md_value *input, int64_t index, int64_t *out_item) {
    const md_tensor *tensor = input->fact.tensor;
    if (tensor && tensor->encoding == MD_ENCODING_RAW)
        *out_item = md_tensor_int(tensor, (size_t)index);
    else if (input->fact.elements && md_dim_is_constant(input->fact.elements[index]))
        *out_item = input->fact.elements[index].value;
    else
        return false;
    return true;
}

/* *out_item is kept where the input is left out. */
static bool read_only_item(const md_value *input, int64_t *out_item) {
    int64_t count;
    return !input ||
           (md_type_count(input->fact.type, &count) && count == 1 && read_item(input, 0, out_item));
}

static bool read_slice(const md_view *view, int64_t *out_axis, int64_t *out_start) {
    int64_t step = 1;
    return read_only_item(md_view_input(view, 1), out_start) &&
           read_only_item(md_view_input(view, 3), out_axis) &&
           read_only_item(md_view_input(view, 4), &step) && step == 1;
}

static bool read_gather(const md_view *view, int64_t *out_axis, int64_t *out_start) {
    const md_value *indices = md_view_input(view, 1);
    int64_t count;
    *out_axis = md_attr_int(md_view_attr(view, "axis"), 0);
    if (!indices || indices->fact.type->rank != 1 || !md_type_count(indices->fact.type, &count) ||
        !count || !read_item(indices, 0, out_start) || *out_start < 0)
        return false;
    for (int64_t i = 1, item; i < count; i++)
        if (!read_item(indices, i, &item) || item < i || item - i != *out_start)
            return false;
    return true;
}

/* The piece has a size only if the node takes one run of a fixed axis. */
static md_status read_piece(md_node *node, piece *out_piece) {
    *out_piece = (piece){node};
    bool is_slice = md_node_is(node, "onnx.Slice");
    if ((!is_slice && !md_node_is(node, "onnx.Gather")) || !md_node_input(node, 0) ||
        !md_node_output(node, 0))
        return MD_OK;
    const md_view *view;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &view));
    const md_type *whole = node->inputs[0]->fact.type;
    const md_type *part = node->outputs[0]->fact.type;
    int64_t start = 0;
    int64_t axis = 0;
    if (!view->is_current || whole->rank < 1 || part->rank != whole->rank ||
        !(is_slice ? read_slice : read_gather)(view, &axis, &start))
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
