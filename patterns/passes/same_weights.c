/* Duplicate weights. A weight is read in full only once another has its shape and both its ends. */
#include "patterns/passes/passes.h"

#include "base/file.h"
#include "base/hash.h"
#include "ir/model.h"

enum { WEIGHT_BYTES = 1024, SAMPLE_BYTES = 64 };

typedef struct weights {
    md_word_map by_sample, by_contents;
    md_word_map hashes; /* By value: the hash of its contents, where that was needed. */
} weights;

bool md_tensor_is_weight(const md_tensor *tensor) {
    return tensor->size_bytes > WEIGHT_BYTES || tensor->encoding == MD_ENCODING_SPARSE ||
           tensor->encoding == MD_ENCODING_ABSENT;
}

static bool is_shareable(const md_value *value) {
    return value && value->initializer && !value->is_input && value->uses &&
           value->initializer->size_bytes > WEIGHT_BYTES && value->initializer->dtype != MD_STRING;
}

static uint64_t hash_sample(const md_tensor *tensor) {
    md_str bytes = md_tensor_bytes(tensor);
    uint64_t hash = tensor->dtype;
    for (int axis = 0; axis < tensor->rank; axis++)
        hash = md_hash_word(hash, (uint64_t)tensor->dims[axis]);
    hash = md_hash_more(hash, md_str_slice(bytes, 0, SAMPLE_BYTES));
    return md_hash_more(hash, md_str_slice(bytes, bytes.size - SAMPLE_BYTES, bytes.size));
}

static md_stream stream_of(const md_value *value) {
    return (md_stream){&value->graph->model->arena, md_tensor_bytes(value->initializer)};
}

static uint64_t hash_contents(const md_value *value) {
    uint64_t hash = hash_sample(value->initializer);
    for (md_stream stream = stream_of(value); md_stream_next(&stream);)
        hash = md_hash_more(hash, stream.part);
    return hash;
}

static bool same_contents(const md_value *first, const md_value *second) {
    const md_tensor *a = first->initializer;
    const md_tensor *b = second->initializer;
    return a->dtype == b->dtype && a->encoding == b->encoding && md_tensor_same_shape(a, b) &&
           md_streams_equal(stream_of(first), stream_of(second));
}

/* The first weight still in use that has the hash of this one's contents. */
static md_status first_with_contents(weights *weights, md_arena *arena, md_value *value,
                                     md_value **out_first) {
    uint64_t *hash = md_word_map_get(&weights->hashes, value->serial);
    if (!hash) {
        MD_NEW(arena, hash, 1);
        *hash = hash_contents(value);
        MD_TRY(md_word_map_put(&weights->hashes, arena, value->serial, hash));
    }
    *out_first = md_word_map_get(&weights->by_contents, *hash);
    if (is_shareable(*out_first))
        return MD_OK;
    *out_first = value;
    return md_word_map_put(&weights->by_contents, arena, *hash, value);
}

/* Sets *out_twin to NULL if there is none that the weight's graph can read. */
static md_status find_twin(md_pass_memory *memory, md_value *value, md_value **out_twin) {
    weights *weights = memory->state;
    uint64_t sample = hash_sample(value->initializer);
    md_value *first = md_word_map_get(&weights->by_sample, sample);
    *out_twin = NULL;
    /* Touching one byte may have mapped megabytes around it. */
    md_file_release_pages(&value->graph->model->arena, md_tensor_bytes(value->initializer));
    if (!first || first == value)
        return md_word_map_put(&weights->by_sample, memory->arena, sample, value);
    if (is_shareable(first))
        MD_TRY(first_with_contents(weights, memory->arena, first, &first));
    MD_TRY(first_with_contents(weights, memory->arena, value, &first));
    if (first != value && md_graph_encloses(first->graph, value->graph) &&
        same_contents(first, value))
        *out_twin = first;
    return MD_OK;
}

/* Replaces the root by a copy with other inputs. */
static md_status read_instead(md_patch *patch, md_value *const *inputs) {
    md_arena *arena = patch->builder.arena;
    const md_node *root = patch->root;
    md_node *node;
    MD_TRY(md_node_create(arena, root->graph, root->op, root->opset, root->input_count,
                          root->output_count, &node));
    node->attrs = root->attrs;
    node->meta = root->meta;
    for (size_t i = 0; i < root->input_count; i++)
        md_node_set_input(node, i, inputs[i]);
    for (size_t i = 0; i < root->output_count; i++) {
        md_value *output;
        if (!root->outputs[i])
            continue;
        MD_TRY(md_value_create(arena, root->graph, MD_STR(""), &output));
        output->fact = root->outputs[i]->fact;
        md_node_set_output(node, i, output);
        MD_TRY(md_patch_replace(patch, root->outputs[i], output));
    }
    MD_PUSH(arena, &patch->builder.nodes, node);
    return MD_OK;
}

md_status md_pass_share_weights(md_patch *patch, md_pass_memory *memory) {
    const md_node *root = patch->root;
    if (!memory->state)
        MD_NEED(memory->state = md_arena_array(memory->arena, 1, sizeof(weights)));
    md_value **inputs;
    MD_NEW(patch->scratch, inputs, root->input_count);
    for (size_t i = 0; i < root->input_count && !md_node_has_subgraphs(root); i++) {
        md_value *twin = NULL;
        if (is_shareable(root->inputs[i]))
            MD_TRY(find_twin(memory, root->inputs[i], &twin));
        inputs[i] = twin ? twin : root->inputs[i];
        if (twin)
            MD_TRY(md_patch_explain(patch, "'%.*s' holds the same values as '%.*s'.",
                                    MD_STR_ARG(root->inputs[i]->name), MD_STR_ARG(twin->name)));
    }
    return patch->reason.size ? read_instead(patch, inputs) : MD_OK;
}
