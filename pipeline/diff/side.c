#include "pipeline/diff/side.h"

#include "base/hash.h"
#include "ir/walk.h"

enum { PLACE_ROUNDS = 3 };

static uint64_t hash_tensor_type(const md_tensor *tensor) {
    md_str dims = {(const char *)tensor->dims, (size_t)tensor->rank * sizeof *tensor->dims};
    return md_hash_more(tensor->dtype, dims);
}

md_status md_diff_hash_tensor(md_diff_side *side, const md_tensor *tensor, uint64_t *out_hash) {
    uint64_t *hash = md_word_map_get(&side->tensor_hashes, md_word_of(tensor));
    if (!hash) {
        MD_NEW(side->arena, hash, 1);
        MD_TRY(md_word_map_put(&side->tensor_hashes, side->arena, md_word_of(tensor), hash));
        if (tensor->encoding == MD_ENCODING_VARINT && !side->lacks_weights)
            MD_TRY(md_tensor_load(side->scratch, tensor, &tensor));
        *hash = md_hash_word(hash_tensor_type(tensor), md_tensor_hash(tensor));
        md_arena_reset(side->scratch);
    }
    *out_hash = *hash;
    return MD_OK;
}

/* A sum, so that their order does not count. With a view, neither does a default spelled out. */
static md_status hash_attrs(md_diff_side *side, const md_attrs *attrs, const md_view *view,
                            uint64_t *out_hash) {
    *out_hash = 0;
    for (size_t i = 0; i < attrs->count; i++) {
        const md_attr *attr = &attrs->items[i];
        if (view && md_attr_equal(attr, md_view_default(view, attr->name)))
            continue;
        uint64_t hash;
        MD_TRY(md_diff_hash_attr(side, attr, &hash));
        *out_hash += md_hash_more(hash, attr->name);
    }
    return MD_OK;
}

static md_status hash_item(md_diff_side *side, const md_attr *attr, size_t index,
                           uint64_t *out_hash) {
    md_str described;
    *out_hash = 0;
    switch (attr->kind) {
    case MD_ATTR_INT:
        *out_hash = (uint64_t)attr->ints[index];
        break;
    case MD_ATTR_FLOAT:
        *out_hash = md_hash((md_str){(const char *)&attr->floats[index], sizeof(float)});
        break;
    case MD_ATTR_STRING:
        *out_hash = md_hash(attr->strings[index]);
        break;
    case MD_ATTR_TENSOR:
        return md_diff_hash_tensor(side, attr->tensors[index], out_hash);
    case MD_ATTR_GRAPH:
        break;
    case MD_ATTR_TYPE:
        MD_TRY(md_type_describe(side->arena, attr->types[index], &described));
        *out_hash = md_hash(described);
        break;
    case MD_ATTR_RECORD:
        return hash_attrs(side, &attr->records[index], NULL, out_hash);
    }
    return MD_OK;
}

md_status md_diff_hash_attr(md_diff_side *side, const md_attr *attr, uint64_t *out_hash) {
    *out_hash = 0;
    if (!attr)
        return MD_OK;
    *out_hash = md_hash_more(md_hash_word(attr->kind, attr->is_list), attr->reference);
    for (size_t i = 0; i < attr->count; i++) {
        uint64_t item;
        MD_TRY(hash_item(side, attr, i, &item));
        *out_hash = md_hash_word(*out_hash, item);
    }
    return MD_OK;
}

static void mix(uint64_t *keys, md_diff_key key, size_t position, uint64_t word) {
    keys[key] = md_hash_word(md_hash_word(keys[key], position), word);
}

static md_status mix_reads(md_diff_side *side, md_value *const *values, size_t count,
                           uint64_t *keys) {
    for (size_t i = 0; i < count; i++) {
        const md_value *value = values[i];
        const md_diff_node *producer = md_diff_producer(side, value);
        if (md_diff_is_constant(value)) {
            uint64_t hash;
            MD_TRY(md_diff_hash_tensor(side, value->initializer, &hash));
            mix(keys, MD_KEY_HISTORY, i, hash);
            mix(keys, MD_KEY_CONTENT, i, hash);
            mix(keys, MD_KEY_FORM, i, hash_tensor_type(value->initializer));
        } else if (value) {
            for (md_diff_key key = MD_KEY_HISTORY; key <= MD_KEY_STRUCTURE; key++)
                mix(keys, key, i,
                    producer ? md_hash_word(producer->keys[key], value->index)
                             : side->inputs[value->serial].key);
        }
    }
    return MD_OK;
}

static md_status mix_subgraph(md_diff_side *side, const md_graph *graph, uint64_t *keys) {
    uint64_t depth = 0;
    for (const md_node *owner = graph->owner; owner; owner = owner->graph->owner)
        depth++;
    for (size_t i = 0; i < graph->inputs.count; i++)
        side->inputs[graph->inputs.items[i]->serial].key = md_hash_word(depth, i);
    MD_TRY(md_diff_fingerprint(side, graph));
    return mix_reads(side, graph->exit->inputs, graph->exit->input_count, keys);
}

static md_status fingerprint_node(md_diff_side *side, md_node *node) {
    md_diff_node *entry = &side->nodes[node->serial];
    uint64_t *keys = entry->keys;
    uint64_t attrs;
    MD_TRY(md_node_view(&node->graph->model->arena, node, &entry->view));
    MD_TRY(hash_attrs(side, &entry->view->attrs, entry->view, &attrs));
    uint64_t op = md_hash(node->op);
    keys[MD_KEY_OPERATOR] = keys[MD_KEY_STRUCTURE] = op;
    keys[MD_KEY_HISTORY] = keys[MD_KEY_CONTENT] = keys[MD_KEY_FORM] = md_hash_word(op, attrs);
    keys[MD_KEY_NAME] = md_hash_more(op, node->id);
    MD_TRY(mix_reads(side, entry->view->inputs, entry->view->input_count, keys));

    for (size_t i = 0; i < node->attrs.count; i++) {
        const md_attr *attr = &node->attrs.items[i];
        uint64_t within[MD_KEY_COUNT] = {0};
        for (size_t j = 0; j < md_attr_count(attr, MD_ATTR_GRAPH); j++)
            MD_TRY(mix_subgraph(side, attr->graphs[j], within));
        for (md_diff_key key = MD_KEY_HISTORY; key <= MD_KEY_STRUCTURE; key++)
            keys[key] += within[key] ? md_hash_more(within[key], attr->name) : 0;
    }
    keys[MD_KEY_PLACE] = keys[MD_KEY_HISTORY];
    return MD_OK;
}

/* The order of the readers does not count. */
static void mix_readers_places(md_diff_side *side, const md_node *node) {
    for (size_t i = 0; i < node->output_count; i++) {
        uint64_t readers = 0;
        for (md_use *use = node->outputs[i] ? node->outputs[i]->uses : NULL; use; use = use->next)
            readers +=
                md_hash_word(side->nodes[use->node->serial].keys[MD_KEY_PLACE], md_use_index(use));
        mix(side->nodes[node->serial].keys, MD_KEY_PLACE, i, readers);
    }
}

static void mix_producers_places(md_diff_side *side, const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const md_diff_node *producer = md_diff_producer(side, node->inputs[i]);
        if (producer)
            mix(side->nodes[node->serial].keys, MD_KEY_PLACE, i, producer->keys[MD_KEY_PLACE]);
    }
}

md_status md_diff_fingerprint(md_diff_side *side, const md_graph *graph) {
    md_nodes order;
    MD_TRY(md_graph_order(graph, side->arena, &order));
    for (size_t i = 0; i < order.count; i++)
        MD_TRY(fingerprint_node(side, order.items[i]));
    /* Copies of one node differ only in their readers, and copies of those in what they read. */
    for (int round = 0; round < PLACE_ROUNDS; round++) {
        for (size_t i = order.count; i-- > 0;)
            mix_readers_places(side, order.items[i]);
        for (size_t i = 0; i < order.count; i++)
            mix_producers_places(side, order.items[i]);
    }
    return MD_OK;
}
