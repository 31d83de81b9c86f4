#include "patterns/passes/layout/zone.h"

enum {
    /* These bound the work at one root. What lies beyond is met from another. */
    MOST_MEMBERS = 256,
    MOST_READERS = 64,
    /* A shared constant above this many elements is not worth a second copy. */
    SMALL_CONSTANT = 4096,
    /* Standing beside a convolution costs 1 more, which so only breaks ties. */
    NODE_COST = 1 << 16,
};

/* NULL for a node outside it. Accepts NULL. */
static md_member *find_member(const md_zone *zone, const md_node *node) {
    md_member *member = node ? md_word_map_get(&zone->by_node, node->serial) : NULL;
    return member && !member->is_dropped ? member : NULL;
}

bool md_zone_reads(const md_zone *zone, const md_use *use) {
    const md_member *member = find_member(zone, use->node);
    return member && md_relayout_permutes_input(&member->relayout, md_use_index(use));
}

bool md_zone_gives(const md_zone *zone, const md_value *value) {
    const md_member *member = find_member(zone, value->producer);
    return member && member->relayout.permutes_outputs;
}

bool md_zone_borders(const md_zone *zone, const md_node *node, md_permutation *out_permutation) {
    return md_permutation_of(node, out_permutation) && node->graph == zone->graph &&
           out_permutation->rank == zone->permutation.rank;
}

md_entry md_zone_entry(const md_zone *zone, const md_value *value) {
    const md_tensor *tensor = value->fact.tensor;
    md_permutation permutation;
    int64_t count;
    if (md_type_count(value->fact.type, &count) && count == 1)
        return MD_ENTRY_AS_IT_IS;
    if (tensor && (value->use_count == 1 || tensor->count <= SMALL_CONSTANT))
        return MD_ENTRY_FOLDED;
    return md_zone_borders(zone, value->producer, &permutation) ? MD_ENTRY_MERGED
                                                                : MD_ENTRY_TRANSPOSED;
}

static bool has_few_readers(const md_node *node) {
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] && node->outputs[i]->use_count > MOST_READERS)
            return false;
    return true;
}

static md_status consider(md_zone *zone, md_node *node) {
    if (!node || node->graph != zone->graph || zone->members.count >= MOST_MEMBERS ||
        md_word_map_get(&zone->by_node, node->serial))
        return MD_OK;
    md_member *member;
    MD_NEW(zone->arena, member, 1);
    member->node = node;
    if (node->input_count <= MOST_READERS && has_few_readers(node) && md_node_has_readers(node))
        MD_TRY(md_relayout_of(node, &zone->permutation, &member->relayout));
    member->is_dropped = !member->relayout.row;
    if (!member->is_dropped)
        MD_PUSH(zone->arena, &zone->members, member);
    return md_word_map_put(&zone->by_node, zone->arena, node->serial, member);
}

static md_status consider_neighbours(md_zone *zone, const md_value *value) {
    if (value->fact.type->rank != zone->permutation.rank || value->fact.tensor ||
        value->use_count > MOST_READERS)
        return MD_OK;
    MD_TRY(consider(zone, value->producer));
    for (const md_use *use = value->uses; use; use = use->next)
        MD_TRY(consider(zone, use->node));
    return MD_OK;
}

static md_status gather(md_zone *zone, const md_value *seed) {
    MD_TRY(consider_neighbours(zone, seed));
    for (size_t i = 0; i < zone->members.count; i++) {
        const md_member *member = zone->members.items[i];
        const md_node *node = member->node;
        for (size_t j = 0; j < node->input_count; j++)
            if (md_relayout_permutes_input(&member->relayout, j))
                MD_TRY(consider_neighbours(zone, node->inputs[j]));
        for (size_t j = 0; j < node->output_count && member->relayout.permutes_outputs; j++)
            MD_TRY(consider_neighbours(zone, node->outputs[j]));
    }
    return MD_OK;
}

/* Whether it reads, in the old layout or through a Transpose, a value that is to be replaced. */
static bool reads_sideways(const md_zone *zone, const md_member *member) {
    for (size_t i = 0; i < member->node->input_count; i++) {
        const md_value *input = member->node->inputs[i];
        if (!input ||
            (md_relayout_permutes_input(&member->relayout, i) && md_zone_gives(zone, input)))
            continue;
        if (md_node_is(input->producer, "onnx.Transpose"))
            input = md_node_input(input->producer, 0);
        if (input && find_member(zone, input->producer))
            return true;
    }
    return false;
}

static md_member *unsorted_producer(const md_zone *zone, const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        md_member *member = node->inputs[i] ? find_member(zone, node->inputs[i]->producer) : NULL;
        if (member && !member->is_sorted)
            return member;
    }
    return NULL;
}

static md_status sort_members(md_zone *zone) {
    md_members stack = zone->members;
    zone->members = (md_members){0};
    while (stack.count) {
        md_member *top = stack.items[stack.count - 1];
        md_member *producer = unsorted_producer(zone, top->node);
        if (producer) {
            MD_PUSH(zone->arena, &stack, producer);
            continue;
        }
        stack.count--;
        if (!top->is_sorted)
            MD_PUSH(zone->arena, &zone->members, top);
        top->is_sorted = true;
    }
    return MD_OK;
}

static bool is_convolution(const md_node *node) {
    return md_node_is(node, "onnx.Conv") || md_node_is(node, "onnx.ConvTranspose");
}

static int64_t convolutions_reading(const md_value *value) {
    int64_t count = 0;
    for (const md_use *use = value->uses; use && value->use_count <= MOST_READERS; use = use->next)
        count += is_convolution(use->node);
    return count;
}

static int64_t cost_of_output(const md_zone *zone, const md_value *value) {
    md_permutation back = md_permutation_inverse(&zone->permutation);
    int64_t cost = 0;
    bool is_read_as_it_was = false;
    for (const md_use *use = value->uses; use; use = use->next) {
        md_permutation onward;
        if (md_zone_borders(zone, use->node, &onward)) {
            onward = md_permutation_then(&back, &onward);
            if (md_permutation_is_identity(&onward))
                cost -= NODE_COST + convolutions_reading(use->node->outputs[0]);
        } else if (!md_zone_reads(zone, use)) {
            is_read_as_it_was = true;
            cost += is_convolution(use->node);
        }
    }
    return cost + (is_read_as_it_was ? NODE_COST : 0);
}

static int64_t cost_of_operand(const md_zone *zone, const md_value *value) {
    md_entry entry = md_zone_entry(zone, value);
    if (entry == MD_ENTRY_AS_IT_IS || entry == MD_ENTRY_FOLDED)
        return 0;
    if (value->use_count > MOST_READERS)
        return 2 * (int64_t)NODE_COST;
    size_t inner_count = 0;
    for (const md_use *use = value->uses; use; use = use->next)
        inner_count += md_zone_reads(zone, use);
    if (!inner_count)
        return 0;
    md_permutation before;
    if (!md_zone_borders(zone, value->producer, &before)) {
        bool is_unsqueezed = value->fact.type->rank < zone->permutation.rank;
        return (is_unsqueezed ? 2 * NODE_COST : NODE_COST) + is_convolution(value->producer);
    }
    md_permutation both = md_permutation_then(&before, &zone->permutation);
    int64_t each = NODE_COST + is_convolution(value->producer->inputs[0]->producer);
    return (md_permutation_is_identity(&both) ? 0 : each) -
           (inner_count == value->use_count ? each : 0);
}

/* Adds how the Transposes at a node's data would change, but for values that are `counted`. */
static md_status add_costs(const md_zone *zone, const md_member *member, md_word_map *counted,
                           int64_t *total) {
    const md_node *node = member->node;
    size_t output_count = member->relayout.permutes_outputs ? node->output_count : 0;
    for (size_t i = 0; i < node->input_count + output_count; i++) {
        bool is_input = i < node->input_count;
        md_value *value = is_input ? node->inputs[i] : node->outputs[i - node->input_count];
        if ((is_input && !md_relayout_permutes_input(&member->relayout, i)) ||
            md_word_map_get(counted, value->serial))
            continue;
        MD_TRY(md_word_map_put(counted, zone->arena, value->serial, value));
        *total +=
            md_zone_gives(zone, value) ? cost_of_output(zone, value) : cost_of_operand(zone, value);
    }
    return MD_OK;
}

static md_status total_cost(const md_zone *zone, int64_t *out_cost) {
    md_word_map counted = {0};
    *out_cost = 0;
    for (size_t i = 0; i < zone->members.count; i++)
        if (!zone->members.items[i]->is_dropped)
            MD_TRY(add_costs(zone, zone->members.items[i], &counted, out_cost));
    return MD_OK;
}

static bool is_quantized_pair(const md_zone *zone, const md_node *first, const md_node *second) {
    return md_node_is(first, "onnx.QuantizeLinear") && find_member(zone, first) &&
           md_node_is(second, "onnx.DequantizeLinear") && find_member(zone, second);
}

/* Runtimes look for the pair, so no Transpose may come between. */
static bool is_half_of_pair(const md_zone *zone, const md_node *node) {
    for (const md_use *use = node->outputs[0]->uses; use; use = use->next)
        if (is_quantized_pair(zone, node, use->node))
            return true;
    return is_quantized_pair(zone, node->inputs[0]->producer, node);
}

static md_status drop_if_no_worse(const md_zone *zone, md_member *member) {
    if (member->is_dropped || is_half_of_pair(zone, member->node))
        return MD_OK;
    int64_t with = 0;
    int64_t without = 0;
    MD_TRY(add_costs(zone, member, &(md_word_map){0}, &with));
    member->is_dropped = true;
    MD_TRY(add_costs(zone, member, &(md_word_map){0}, &without));
    member->is_dropped = without <= with;
    return MD_OK;
}

/* Branches that lead nowhere useful are cut back to their forks, from the ends inward. */
static md_status prune(md_zone *zone) {
    for (size_t i = zone->members.count; i-- > 0;)
        MD_TRY(drop_if_no_worse(zone, zone->members.items[i]));
    for (size_t i = 0; i < zone->members.count; i++)
        MD_TRY(drop_if_no_worse(zone, zone->members.items[i]));
    return MD_OK;
}

static void forget_dropped(md_zone *zone) {
    size_t kept = 0;
    for (size_t i = 0; i < zone->members.count; i++)
        if (!zone->members.items[i]->is_dropped)
            zone->members.items[kept++] = zone->members.items[i];
    zone->members.count = kept;
}

md_status md_zone_choose(md_zone *zone, md_value *value) {
    MD_TRY(gather(zone, value));
    for (size_t i = 0; i < zone->members.count; i++)
        zone->members.items[i]->is_dropped = reads_sideways(zone, zone->members.items[i]);
    forget_dropped(zone);
    MD_TRY(sort_members(zone));
    int64_t cost;
    MD_TRY(total_cost(zone, &cost));
    if (cost >= 0) {
        MD_TRY(prune(zone));
        MD_TRY(total_cost(zone, &cost));
    }
    forget_dropped(zone);
    if (cost >= 0)
        zone->members.count = 0;
    return MD_OK;
}
