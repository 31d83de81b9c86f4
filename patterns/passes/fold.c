/* Constant folding. A node whose result would grow the file stays, and is noted as computable, so
 * that a later node which shrinks the result again is folded together with it. */
#include "patterns/passes/passes.h"

#include "ir/eval/budget.h"
#include "ir/model.h"
#include "ir/residence.h"
#include "ir/walk.h"

enum {
    SPARE_BYTES = 4096,       /* What a result may take beyond the constants that it frees. */
    WORKING_BYTES = 64 << 20, /* Of an intermediate result, unless a stored input is larger. */
    HEAVY_BYTES = 2 << 20,    /* Of the inputs of an operator whose work outgrows them. */
    MOST_NODES = 32,          /* That are folded in one step. */
    MOST_SHARERS = 8,
    MOST_TRIPS = 4096,
};

typedef struct folder {
    md_word_map computable;
    md_budget budget; /* For all the folding of one model. */
} folder;

/* A root, and the nodes between it and the stored constants. */
typedef struct cone {
    md_budget *budget;
    md_nodes nodes;
    size_t stored_bytes, freed_bytes;
    bool is_heavy, rounds;
} cone;

static size_t raw_bytes(const md_type *type) {
    int64_t count;
    if (type->kind != MD_TYPE_TENSOR || !md_type_count(type, &count))
        return 0;
    return count > INT64_MAX / 256 ? SIZE_MAX / 4
                                   : ((size_t)count * md_dtype_bits(type->dtype)) / 8;
}

static bool is_of(const md_opdef *def, const char *categories) {
    for (md_str rest = md_str_of(categories); rest.size;)
        if (md_str_equal(md_str_cut(&rest, ' '), def->category))
            return true;
    return false;
}

/* Back ends read these as the model's quantisation, not as arithmetic. */
static bool marks_quantization(const md_node *node) {
    return md_node_is(node, "onnx.QuantizeLinear") || md_node_is(node, "onnx.DequantizeLinear") ||
           md_node_is(node, "onnx.DynamicQuantizeLinear");
}

static bool reads_only_constants(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->fact.tensor)
            return false;
    return !md_node_is_exit(node);
}

/* A weight that is cut into parts goes with its last reader, so each is credited with a share. */
static size_t bytes_freed(const md_value *constant) {
    if (constant->use_count > MOST_SHARERS || constant->is_input)
        return 0;
    for (const md_use *use = constant->uses; use && constant->use_count > 1; use = use->next)
        if (!reads_only_constants(use->node))
            return 0;
    const md_tensor *tensor = constant->fact.tensor;
    size_t bytes = tensor->encoding == MD_ENCODING_SPARSE ? 0 : raw_bytes(constant->fact.type);
    return bytes / (constant->use_count ? constant->use_count : 1);
}

static bool touches_floats(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && md_dtype_is_float(node->inputs[i]->fact.type->dtype))
            return true;
    return md_node_has_subgraphs(node);
}

static void weigh_node(cone *cone, const md_view *view) {
    const md_node *node = view->node;
    bool only_copies = is_of(view->def, "movement sequence") || md_node_is(node, "onnx.Cast") ||
                       md_node_is(node, "onnx.Gather") || md_node_is(node, "onnx.Where");
    cone->rounds |= !only_copies && touches_floats(node);
    cone->is_heavy |= is_of(view->def, "attention control convolution linear recurrent signal");
}

static bool holds(const md_nodes *nodes, const md_node *node) {
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return true;
    return false;
}

/* Leaves the cone empty if the root depends on anything but constants, or on too many nodes. */
static md_status find_cone(md_patch *patch, const md_word_map *computable, cone *cone) {
    md_nodes nodes = {0};
    bool is_shared = false;
    MD_PUSH(patch->scratch, &nodes, patch->root);
    for (size_t i = 0; i < nodes.count; i++) {
        md_node *node = nodes.items[i];
        md_values reads = {0};
        MD_TRY(md_node_collect_reads(node, patch->scratch, &reads));
        for (size_t j = 0; j < reads.count; j++) {
            const md_value *value = reads.items[j];
            if (value->fact.tensor) {
                if (value->fact.tensor->encoding != MD_ENCODING_SPARSE)
                    cone->stored_bytes += raw_bytes(value->fact.type);
                cone->freed_bytes += is_shared ? 0 : bytes_freed(value);
                continue;
            }
            if (!md_word_map_get(computable, value->serial) || nodes.count == MOST_NODES)
                return MD_OK;
            is_shared |= value->use_count > 1;
            if (!holds(&nodes, value->producer))
                MD_PUSH(patch->scratch, &nodes, value->producer);
        }
        const md_view *view;
        bool is_repeatable;
        MD_TRY(md_node_is_repeatable(node, &is_repeatable));
        if (!is_repeatable || marks_quantization(node))
            return MD_OK;
        MD_TRY(md_node_view(patch->builder.arena, node, &view));
        weigh_node(cone, view);
    }
    cone->nodes = nodes;
    return MD_OK;
}

static md_status replace_by_tensor(md_patch *patch, md_value *value, const md_tensor *tensor) {
    md_value *constant;
    MD_TRY(md_builder_constant(&patch->builder, tensor, &constant));
    return md_patch_replace(patch, value, constant);
}

/* Gives a weight its new shape without reading it. */
static md_status reshape_in_place(md_patch *patch) {
    const md_node *root = patch->root;
    if (!md_node_is(root, "onnx.Reshape") && !md_node_is(root, "onnx.Flatten") &&
        !md_node_is(root, "onnx.Squeeze") && !md_node_is(root, "onnx.Unsqueeze"))
        return MD_OK;
    const md_value *input = md_node_input(root, 0);
    md_value *result = md_node_output(root, 0);
    int64_t count;
    if (!input || !input->fact.tensor || input->fact.tensor->encoding == MD_ENCODING_SPARSE ||
        !result || !md_type_count(result->fact.type, &count))
        return MD_OK;
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < result->fact.type->rank; axis++)
        dims[axis] = result->fact.type->dims[axis].value;
    md_tensor *tensor;
    MD_TRY(md_tensor_reshape(patch->builder.arena, input->fact.tensor, result->fact.type->rank,
                             dims, &tensor));
    return replace_by_tensor(patch, result, tensor);
}

static size_t stored_size(const md_tensor *tensor) {
    size_t bytes = tensor->size_bytes;
    for (size_t i = 0; tensor->dtype == MD_STRING && i < tensor->count; i++)
        bytes += ((const md_str *)tensor->data)[i].size;
    return bytes;
}

/* Results whose size is known to fit go straight to the model's arena, to save a copy. */
static md_status compute(md_patch *patch, const cone *cone, md_binding *results, size_t count,
                         bool is_sized) {
    md_arena *lasting = patch->builder.arena;
    const md_eval_limits limits = {WORKING_BYTES + cone->stored_bytes, MOST_TRIPS,
                                   cone->budget->memory_bytes, &cone->budget->steps};
    MD_TRY(md_eval_values(is_sized ? lasting : patch->scratch, NULL, 0, results, count, &limits));
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (results[i].object.kind != MD_TYPE_TENSOR)
            return MD_OK;
        bytes += stored_size(results[i].object.tensor);
    }
    if (!is_sized && bytes > cone->freed_bytes + SPARE_BYTES)
        return MD_OK;
    for (size_t i = 0; i < count; i++) {
        if (!is_sized)
            MD_TRY(md_object_clone(lasting, results[i].object, &results[i].object));
        MD_TRY(replace_by_tensor(patch, results[i].value, results[i].object.tensor));
    }
    return MD_OK;
}

static size_t largest_input_bytes(const md_nodes *nodes) {
    size_t largest = 0;
    for (size_t i = 0; i < nodes->count; i++)
        for (size_t j = 0; j < nodes->items[i]->input_count; j++) {
            const md_value *input = nodes->items[i]->inputs[j];
            if (input && raw_bytes(input->fact.type) > largest)
                largest = raw_bytes(input->fact.type);
        }
    return largest;
}

static md_status fold_cone(md_patch *patch, const cone *cone) {
    const md_node *root = patch->root;
    MD_VEC(md_binding) results = {0};
    size_t room = cone->freed_bytes + SPARE_BYTES;
    bool is_sized = true;
    for (size_t i = 0; i < root->output_count; i++) {
        md_value *value = root->outputs[i];
        if (!value || !value->uses)
            continue;
        const md_type *type = value->fact.type;
        size_t bytes = raw_bytes(type);
        if (bytes > room || (type->kind != MD_TYPE_TENSOR && type->kind != MD_TYPE_UNKNOWN))
            return MD_OK;
        room -= bytes;
        is_sized &= bytes > 0 && type->dtype != MD_STRING;
        MD_PUSH(patch->scratch, &results, (md_binding){value});
    }
    if (cone->is_heavy && largest_input_bytes(&cone->nodes) + cone->stored_bytes > HEAVY_BYTES)
        return MD_OK;
    patch->matched = cone->nodes;
    patch->doubts.risk = cone->rounds ? MD_RISK_LOW : MD_RISK_EXACT;
    MD_TRY(reshape_in_place(patch));
    if (patch->is_proposed || !md_model_may_copy_weight(root->graph->model, cone->stored_bytes))
        return MD_OK;
    return compute(patch, cone, results.items, results.count, is_sized);
}

md_status md_pass_fold_constants(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    folder *self = memory->state;
    if (!self) {
        MD_NEW(memory->arena, self, 1);
        self->budget = md_budget_of_model(root->graph->model);
        memory->state = self;
    }
    /* Each of these two has a rewrite of its own, which copies nothing. */
    if (!md_node_has_readers(root) || md_node_is(root, "onnx.Constant") ||
        (md_node_is(root, "onnx.Identity") && !md_value_is_output(root->outputs[0])))
        return MD_OK;
    cone cone = {&self->budget};
    MD_TRY(find_cone(patch, &self->computable, &cone));
    if (!cone.nodes.count)
        return MD_OK;
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i])
            MD_TRY(
                md_word_map_put(&self->computable, memory->arena, root->outputs[i]->serial, root));
    return fold_cone(patch, &cone);
}

/* Whether inference has worked out every element. That is so of any empty tensor. */
static bool is_settled(const md_fact *fact) {
    int64_t count;
    if (fact->type->kind != MD_TYPE_TENSOR || !fact->type->dtype ||
        !md_type_count(fact->type, &count))
        return false;
    if (count && (!fact->elements || md_dtype_is_float(fact->type->dtype)))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!md_dim_is_constant(fact->elements[i]))
            return false;
    return true;
}

static md_status tensor_of_fact(md_arena *arena, const md_fact *fact, md_tensor **out_tensor) {
    int64_t dims[MD_MAX_RANK];
    for (int axis = 0; axis < fact->type->rank; axis++)
        dims[axis] = fact->type->dims[axis].value;
    MD_TRY(md_tensor_create(arena, fact->type->dtype, fact->type->rank, dims, out_tensor));
    for (size_t i = 0; i < (*out_tensor)->count; i++)
        md_tensor_set_int(*out_tensor, i, fact->elements[i].value);
    return MD_OK;
}

md_status md_pass_fold_sizes(md_patch *patch, md_pass_memory *memory) {
    md_node *root = patch->root;
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i] && root->outputs[i]->uses && !is_settled(&root->outputs[i]->fact))
            return MD_OK;
    bool is_pure;
    MD_TRY(md_node_is_pure(root, &is_pure));
    if (!is_pure || md_node_is(root, "onnx.Constant") || marks_quantization(root))
        return MD_OK;
    for (size_t i = 0; i < root->output_count; i++) {
        if (!root->outputs[i] || !root->outputs[i]->uses)
            continue;
        md_tensor *tensor;
        MD_TRY(tensor_of_fact(patch->builder.arena, &root->outputs[i]->fact, &tensor));
        MD_TRY(replace_by_tensor(patch, root->outputs[i], tensor));
    }
    return MD_OK;
}
