/* Compares matched nodes: operators, wires, weights and attributes. */
#include "pipeline/diff/differ.h"

#include "base/hash.h"
#include "ir/print.h"

#include <math.h>

static md_status describe_distance(md_arena *arena, const md_tensor *a, const md_tensor *b,
                                   md_str *out_note) {
    *out_note = MD_STR("the values differ");
    if (a->encoding != MD_ENCODING_RAW || b->encoding != MD_ENCODING_RAW ||
        !(md_dtype_is_float(a->dtype) || md_dtype_is_integer(a->dtype)))
        return MD_OK;
    size_t count = 0;
    double largest = 0;
    for (size_t i = 0; i < a->count; i++) {
        if (md_tensor_bits(a, i) == md_tensor_bits(b, i))
            continue;
        count++;
        double distance = fabs(md_tensor_float(a, i) - md_tensor_float(b, i));
        largest = isnan(distance) ? INFINITY : fmax(largest, distance);
    }
    return md_str_format(arena, out_note, "%zu of %zu values differ%s, by up to %.3g", count,
                         a->count, count == 1 ? "s" : "", largest);
}

static md_status describe_tensor(md_arena *arena, const md_tensor *tensor, bool shows_values,
                                 md_str *out_text) {
    md_text text;
    md_text_init(&text, arena->allocator);
    if (!tensor)
        md_text_add(&text, "none");
    else if (shows_values)
        md_tensor_print(&text, tensor);
    else
        md_tensor_print_type(&text, tensor);
    return md_text_finish(&text, arena, out_text);
}

md_status md_differ_compare_tensors(md_differ *differ, const md_tensor *const tensors[2],
                                    md_change change) {
    uint64_t hashes[2] = {0};
    for (size_t side = 0; side < 2; side++)
        if (tensors[side])
            MD_TRY(md_diff_hash_tensor(&differ->sides[side], tensors[side], &hashes[side]));
    if (hashes[0] == hashes[1])
        return MD_OK;
    bool have_same_type = tensors[0] && tensors[1] && tensors[0]->dtype == tensors[1]->dtype &&
                          md_tensor_same_shape(tensors[0], tensors[1]);
    for (size_t side = 0; side < 2; side++)
        MD_TRY(describe_tensor(differ->arena, tensors[side], have_same_type, &change.values[side]));
    if (have_same_type && md_str_equal(change.values[0], change.values[1]))
        MD_TRY(describe_distance(differ->arena, tensors[0], tensors[1], &change.note));
    return md_differ_report(differ, change);
}

static md_status compare_constants(md_differ *differ, md_value_pair pair, md_change change) {
    const md_value *a = pair.values[0];
    const md_value *b = pair.values[1];
    const md_tensor *tensors[] = {a->initializer, b->initializer};
    /* One without a name is an attribute that a later opset makes an input. */
    if (!a->name.size || !b->name.size)
        return md_differ_compare_tensors(differ, tensors, change);
    uint64_t key = md_hash_word(md_word_of(a), md_word_of(b));
    if (md_word_map_get(&differ->reported_weights, key))
        return MD_OK;
    MD_TRY(md_word_map_put(&differ->reported_weights, differ->arena, key, a));
    return md_differ_compare_tensors(differ, tensors,
                                     (md_change){MD_CHANGED, "weight", {a->name, b->name}});
}

static md_status describe_origin(md_arena *arena, const md_value *value, md_str *out_text) {
    if (!value || md_diff_is_constant(value))
        return describe_tensor(arena, value ? value->initializer : NULL, true, out_text);
    if (!value->producer)
        return md_str_format(arena, out_text, "input %.*s", MD_STR_ARG(value->name));
    if (value->producer->output_count == 1)
        return md_str_format(arena, out_text, "node %.*s", MD_STR_ARG(value->producer->id));
    return md_str_format(arena, out_text, "output %zu of node %.*s", value->index,
                         MD_STR_ARG(value->producer->id));
}

md_status md_differ_compare_reads(md_differ *differ, md_value_pair pair, md_change change) {
    if (md_diff_is_constant(pair.values[0]) && md_diff_is_constant(pair.values[1]))
        return compare_constants(differ, pair, change);
    if (md_diff_correspond(differ->sides, pair))
        return MD_OK;
    for (size_t side = 0; side < 2; side++)
        MD_TRY(describe_origin(differ->arena, pair.values[side], &change.values[side]));
    if (md_str_equal(change.values[0], change.values[1]))
        change.note = MD_STR("the name is the same, and its place in the graph is not");
    return md_differ_report(differ, change);
}

static md_status compare_attr(md_differ *differ, const md_attr *const pair[2], md_change change) {
    uint64_t hashes[2];
    for (size_t side = 0; side < 2; side++)
        MD_TRY(md_diff_hash_attr(&differ->sides[side], pair[side], &hashes[side]));
    if (hashes[0] == hashes[1]) {
        for (size_t i = 0; i < md_attr_count(pair[0], MD_ATTR_GRAPH); i++)
            MD_TRY(md_differ_compare_graphs(
                differ, (const md_graph *[]){pair[0]->graphs[i], pair[1]->graphs[i]}));
        return MD_OK;
    }
    if (md_attr_tensor(pair[0]) && md_attr_tensor(pair[1]) && !pair[0]->is_list &&
        !pair[1]->is_list)
        return md_differ_compare_tensors(
            differ, (const md_tensor *[]){pair[0]->tensors[0], pair[1]->tensors[0]}, change);
    for (size_t side = 0; side < 2; side++) {
        md_text text;
        md_text_init(&text, differ->arena->allocator);
        if (pair[side])
            md_attr_print(&text, pair[side]);
        else
            md_text_add(&text, "none");
        MD_TRY(md_text_finish(&text, differ->arena, &change.values[side]));
    }
    if (md_str_equal(change.values[0], change.values[1]))
        change.note = MD_STR("it differs in its kind, or in what is not shown");
    return md_differ_report(differ, change);
}

md_status md_differ_compare_attrs(md_differ *differ, const md_attrs *const attrs[2],
                                  const md_view *const views[2], md_change change) {
    for (size_t side = 0; side < 2; side++) {
        size_t other = 1 - side;
        for (size_t i = 0; i < attrs[side]->count; i++) {
            const md_attr *pair[2];
            pair[side] = &attrs[side]->items[i];
            change.field = pair[side]->name;
            pair[other] = md_attrs_find_str(attrs[other], change.field);
            if (side == 1 && pair[other])
                continue;
            if (!pair[other] && views)
                pair[other] = md_view_default(views[other], change.field);
            MD_TRY(compare_attr(differ, pair, change));
        }
    }
    return MD_OK;
}

static md_status report_numbers(md_differ *differ, const char *field, int64_t a, int64_t b,
                                md_change change) {
    if (a == b)
        return MD_OK;
    change.field = md_str_of(field);
    MD_TRY(md_str_format(differ->arena, &change.values[0], "%lld", (long long)a));
    MD_TRY(md_str_format(differ->arena, &change.values[1], "%lld", (long long)b));
    return md_differ_report(differ, change);
}

static int64_t count_outputs(const md_node *node) {
    size_t count = node->output_count;
    while (count && !node->outputs[count - 1])
        count--;
    return (int64_t)count;
}

static md_status compare_operators(md_differ *differ, const md_view *a, const md_view *b,
                                   md_change change) {
    if (!md_str_equal(a->node->op, b->node->op)) {
        change.field = MD_STR("operator");
        change.values[0] = a->node->op;
        change.values[1] = b->node->op;
        return md_differ_report(differ, change);
    }
    /* Two opsets are no change where the operator means the same in both. */
    if (a->def && b->def && (a->version == b->version || (a->is_current && b->is_current)))
        return MD_OK;
    return report_numbers(differ, "opset", a->node->opset, b->node->opset, change);
}

static md_status compare_node(md_differ *differ, const md_view *a, const md_view *b) {
    md_change change = {MD_CHANGED, "node", {a->node->id, b->node->id}};
    MD_TRY(compare_operators(differ, a, b, change));
    MD_TRY(
        report_numbers(differ, "outputs", count_outputs(a->node), count_outputs(b->node), change));
    for (size_t i = 0; i < a->input_count || i < b->input_count; i++) {
        md_value_pair pair = {{md_view_input(a, i), md_view_input(b, i)}};
        if (md_diff_correspond(differ->sides, pair))
            continue;
        MD_TRY(md_str_format(differ->arena, &change.field, "input %zu", i));
        MD_TRY(md_differ_compare_reads(differ, pair, change));
    }
    change.part = "attribute";
    return md_differ_compare_attrs(differ, (const md_attrs *[]){&a->attrs, &b->attrs},
                                   (const md_view *[]){a, b}, change);
}

md_status md_differ_compare_nodes(md_differ *differ, const md_graph *const graphs[2]) {
    for (size_t side = 0; side < 2; side++) {
        for (const md_node *node = graphs[side]->first; node; node = node->next) {
            const md_diff_node *entry = &differ->sides[side].nodes[node->serial];
            if (!entry->partner) {
                md_change change = {side ? MD_ADDED : MD_REMOVED, "node"};
                change.names[side] = node->id;
                change.values[side] = node->op;
                MD_TRY(md_differ_report(differ, change));
            } else if (side == 1) {
                differ->diff->matched_count++;
                MD_TRY(compare_node(differ, entry->partner->view, entry->view));
            }
        }
    }
    return MD_OK;
}
