/* Weighs a patch, and writes its entry in the journal. */
#include "patterns/driver.h"

#include "base/hash.h"
#include "ir/model.h"
#include "patterns/evidence.h"
#include "patterns/print.h"

#include <inttypes.h>

enum {
    MOST_AT_ONE_ROOT = 1000,
    /* Evidence makes users' rules slow, so their loops must be caught long before the budget ends.
     */
    MOST_GENERATIONS = 200,
    LONGEST_ID_SHOWN = 120,
};

static md_status looping(const md_driver *driver, const md_rule *rule, const md_node *root) {
    const md_journal *journal = &driver->model->journal;
    /* A rule that grows the graph also grows its ids. */
    md_str id = md_str_slice(root->id, 0, LONGEST_ID_SHOWN);
    md_str other = rule->name;
    for (size_t back = 1; back <= 8 && back <= journal->count && md_str_equal(other, rule->name);
         back++)
        other = journal->items[journal->count - back]->rule;
    if (md_str_equal(other, rule->name))
        return md_error(MD_ERR_LIMIT, "the rule %.*s loops at node '%.*s'", MD_STR_ARG(rule->name),
                        MD_STR_ARG(id));
    return md_error(MD_ERR_LIMIT, "the rules %.*s and %.*s loop at node '%.*s'",
                    MD_STR_ARG(rule->name), MD_STR_ARG(other), MD_STR_ARG(id));
}

static uint64_t hash_family_at(const md_rule *rule, const md_node *root) {
    size_t family_end = (size_t)(rule->family.data - rule->name.data) + rule->family.size;
    return md_hash_more(md_hash(md_str_slice(rule->name, 0, family_end)), root->id);
}

/* A replacement inherits its root's id, so one family may meet an id again. Each meeting gets the
 * next hash, and a rejected one ends the series. */
static md_status make_id(md_driver *driver, const md_rule *rule, const md_node *root,
                         md_str *out_id) {
    uint64_t hash = hash_family_at(rule, root);
    for (int meeting = 0; meeting < MOST_AT_ONE_ROOT; meeting++) {
        MD_TRY(md_str_format(&driver->scratch, out_id, "%.*s-%012" PRIx64, MD_STR_ARG(rule->family),
                             hash >> 16));
        if (!md_map_get(&driver->listed, *out_id) || md_map_get(&driver->rejections, *out_id))
            return MD_OK;
        hash = md_hash_word(hash, 1);
    }
    return looping(driver, rule, root);
}

static md_status list(md_driver *driver, md_rewrite entry, md_rewrite **out_entry) {
    md_arena *arena = &driver->model->arena;
    MD_NEED(*out_entry = md_arena_copy(arena, &entry, 1, sizeof entry));
    MD_PUSH(arena, &driver->model->journal, *out_entry);
    return md_map_put(&driver->listed, driver->arena, entry.id, *out_entry);
}

static md_status touches_kept_node(const md_driver *driver, const md_patch *patch, bool *out_is) {
    MD_TRY(md_node_is_kept(patch->root, &driver->keep, out_is));
    for (size_t i = 0; i < patch->matched.count && !*out_is; i++)
        MD_TRY(md_node_is_kept(patch->matched.items[i], &driver->keep, out_is));
    return MD_OK;
}

/* In 16 bits, a change of rounding is no longer small, and a regrouped product may overflow. */
static md_status doubt_narrow_floats(md_patch *patch) {
    for (size_t i = 0; i < patch->matched.count; i++) {
        const md_node *node = patch->matched.items[i];
        const md_value *value = md_node_output(node, 0);
        md_dtype dtype = value ? value->fact.type->dtype : MD_DTYPE_UNKNOWN;
        if (node == patch->root || !md_dtype_is_float(dtype) || md_dtype_bits(dtype) > 16)
            continue;
        md_str reason;
        MD_TRY(md_str_format(patch->scratch, &reason, "its intermediate results are %s",
                             md_dtype_name(dtype)));
        MD_PUSH(patch->scratch, &patch->doubts.reasons, reason);
        patch->doubts.risk = MD_RISK_HIGH;
        break;
    }
    return MD_OK;
}

static md_status settle_risk(const md_rule *rule, md_patch *patch) {
    if (rule->risk > patch->doubts.risk)
        patch->doubts.risk = rule->risk;
    if (patch->doubts.risk == MD_RISK_EXACT || rule->phase == MD_PHASE_LOWER)
        return MD_OK;
    return doubt_narrow_floats(patch);
}

/* A match may be proposed in every sweep, so each rule is reported once. */
static md_status report_refusal(md_driver *driver, const md_rule *rule, const md_node *root,
                                md_str disagreement) {
    if (md_map_get(&driver->refuted, rule->name))
        return MD_OK;
    MD_TRY(md_map_put(&driver->refuted, driver->arena, rule->name, rule));
    return md_model_warn(driver->model,
                         "%.*s:%u: rule %.*s is not applied where its sides disagree, first at "
                         "node '%.*s': %.*s",
                         MD_STR_ARG(rule->file), rule->line, MD_STR_ARG(rule->name),
                         MD_STR_ARG(root->id), MD_STR_ARG(disagreement));
}

/* A user's rule stands or falls by its evidence. For ours it is only recorded, since a sample may
 * break what the rule has proved or assumed of its inputs. */
static md_status gather_evidence(md_driver *driver, const md_rule *rule, md_patch *patch,
                                 md_evidence *out_evidence, md_str *out_bar) {
    const md_rewrite_settings *settings = driver->settings;
    bool is_routine = rule->is_trusted && patch->doubts.risk != MD_RISK_HIGH;
    /* Another format's operators cannot be run, and dead code has no result. */
    bool has_two_sides = rule->phase != MD_PHASE_LOWER && patch->swaps.count;
    if (is_routine && !(settings->measures_all && has_two_sides))
        return MD_OK;
    md_trial_result result;
    MD_TRY(md_patch_try(patch,
                        (md_trial){settings->seed, settings->tolerance, !rule->is_trusted,
                                   &driver->evidence_budget},
                        &result));
    if (!rule->is_trusted && result.disagreement.size) {
        *out_bar = result.evidence.note;
        return report_refusal(driver, rule, patch->root, result.disagreement);
    }
    if (!rule->is_trusted && !result.evidence.is_measured) {
        MD_PUSH(patch->scratch, &patch->doubts.reasons,
                MD_STR("it is a user's rule, and there is no evidence for it"));
        patch->doubts.risk = MD_RISK_HIGH;
    }
    *out_evidence = result.evidence;
    return md_str_copy(&driver->model->arena, result.evidence.note, &out_evidence->note);
}

static md_status write_reason(md_arena *arena, const md_rule *rule, const md_patch *patch,
                              md_str *out_reason) {
    *out_reason = md_str_trim(rule->why);
    if (!patch->reason.size && !patch->doubts.reasons.count)
        return MD_OK;
    md_str sentence = patch->reason.size ? patch->reason : *out_reason;
    md_text text;
    md_text_init(&text, arena->allocator);
    md_text_add_str(&text, sentence);
    for (size_t i = 0; i < patch->doubts.reasons.count; i++) {
        md_text_add(&text, i ? "; and " : " But ");
        md_text_add_str(&text, patch->doubts.reasons.items[i]);
    }
    md_text_add(&text, patch->doubts.reasons.count ? "." : "");
    return md_text_finish(&text, arena, out_reason);
}

static md_status apply_and_list(md_driver *driver, const md_rule *rule, md_patch *patch,
                                md_rewrite entry) {
    md_arena *arena = &driver->model->arena;
    entry.rule = rule->name;
    entry.risk = patch->doubts.risk;
    entry.verdict = entry.risk == MD_RISK_HIGH ? MD_VERDICT_PENDING : MD_VERDICT_APPLIED;
    MD_TRY(md_str_copy(arena, entry.id, &entry.id));
    MD_TRY(write_reason(arena, rule, patch, &entry.reason));
    if (entry.risk == MD_RISK_HIGH)
        MD_TRY(md_print_term(arena, patch->root, &patch->matched, &entry.was));
    patch->keep = &driver->keep;
    MD_TRY(md_patch_apply(patch));
    entry.replaced.capacity = entry.replaced.count = patch->removed.count;
    MD_NEW(arena, entry.replaced.items, patch->removed.count);
    for (size_t i = 0; i < patch->removed.count; i++)
        entry.replaced.items[i] = patch->removed.items[i]->id;
    md_rewrite *listed;
    MD_TRY(list(driver, entry, &listed));
    for (size_t i = 0; i < patch->added.count; i++)
        if (!patch->added.items[i]->rewrite)
            patch->added.items[i]->rewrite = listed;
    return MD_OK;
}

static md_status bar_by_risk(const md_driver *driver, const md_rule *rule, const md_patch *patch,
                             md_str *out_bar) {
    if (rule->phase == MD_PHASE_LOWER || patch->doubts.risk <= driver->max_risk)
        return MD_OK;
    const md_strs *reasons = &patch->doubts.reasons;
    md_str reason = reasons->count ? reasons->items[0] : MD_STR("");
    return md_str_format(patch->scratch, out_bar, "its risk is %s, which --max-risk bars%s%.*s",
                         md_risk_name(patch->doubts.risk), reason.size ? ": " : "",
                         MD_STR_ARG(reason));
}

static bool is_read_only_within(const md_node *node, const md_word_map *matched) {
    for (size_t i = 0; i < node->output_count; i++)
        for (const md_use *use = node->outputs[i] ? node->outputs[i]->uses : NULL; use;
             use = use->next)
            if (!md_word_map_get(matched, use->node->serial))
                return false;
    return true;
}

/* Otherwise a rejected lift comes back: in parts, as a dense layer does from its product, or within
 * a longer match. An inner node with other readers would have stayed anyway, and may be lifted. */
static md_status bar_nodes(md_driver *driver, const md_rule *rule, const md_patch *patch) {
    md_word_map matched = {0};
    for (size_t i = 0; i < patch->matched.count; i++)
        MD_TRY(md_word_map_put(&matched, patch->scratch, patch->matched.items[i]->serial, patch));
    for (size_t i = 0; i < patch->matched.count; i++) {
        const md_node *node = patch->matched.items[i];
        if (node == patch->root || is_read_only_within(node, &matched))
            MD_TRY(
                md_word_map_put(&driver->barred, driver->arena, hash_family_at(rule, node), rule));
    }
    return MD_OK;
}

static bool touches_barred_node(const md_driver *driver, const md_rule *rule,
                                const md_patch *patch) {
    if (!driver->barred.table.count)
        return false;
    for (size_t i = 0; i < patch->matched.count; i++)
        if (md_word_map_get(&driver->barred, hash_family_at(rule, patch->matched.items[i])))
            return true;
    return md_word_map_get(&driver->barred, hash_family_at(rule, patch->root));
}

/* A saved decision gives only an id, so the rest of its entry comes from the match. */
static md_status list_rejection(md_driver *driver, const md_rule *rule, const md_patch *patch,
                                md_rewrite entry) {
    md_arena *arena = &driver->model->arena;
    md_rewrite *listed;
    if (md_map_get(&driver->listed, entry.id))
        return MD_OK;
    if (!entry.rule.size) {
        entry.rule = rule->name;
        entry.risk = patch->doubts.risk;
        entry.replaced = (md_strs){0};
        if (!md_node_is_exit(patch->root))
            MD_PUSH(arena, &entry.replaced, patch->root->id);
        MD_TRY(write_reason(arena, rule, patch, &entry.reason));
    }
    return list(driver, entry, &listed);
}

md_status md_driver_weigh(md_driver *driver, const md_rule *rule, md_patch *patch,
                          md_rewrite *out_entry, md_str *out_bar) {
    *out_entry = (md_rewrite){0};
    bool is_kept;
    MD_TRY(touches_kept_node(driver, patch, &is_kept));
    *out_bar = is_kept ? MD_STR("--keep holds one of its nodes") : MD_STR("");
    if (is_kept)
        return MD_OK;
    MD_TRY(make_id(driver, rule, patch->namesake ? patch->namesake : patch->root, &out_entry->id));
    md_rewrite *rejection = md_map_get(&driver->rejections, out_entry->id);
    MD_TRY(settle_risk(rule, patch));
    if (rejection) {
        *out_bar = MD_STR("it was rejected");
        if (rule->phase >= MD_PHASE_LIFT)
            MD_TRY(bar_nodes(driver, rule, patch));
        return list_rejection(driver, rule, patch, *rejection);
    }
    if (touches_barred_node(driver, rule, patch)) {
        *out_bar = MD_STR("it shares nodes with a rewrite that was rejected");
        return MD_OK;
    }
    MD_TRY(bar_by_risk(driver, rule, patch, out_bar));
    if (!out_bar->size)
        MD_TRY(gather_evidence(driver, rule, patch, &out_entry->evidence, out_bar));
    /* A lack of evidence raises the risk. */
    return out_bar->size ? MD_OK : bar_by_risk(driver, rule, patch, out_bar);
}

static md_status count_generation(md_driver *driver, const md_rule *rule, const md_patch *patch) {
    const size_t *before = md_word_map_get(&driver->generations, patch->root->serial);
    if (!before && rule->is_trusted)
        return MD_OK;
    size_t *generation;
    MD_NEW(driver->arena, generation, 1);
    *generation = (before ? *before : 0) + !rule->is_trusted;
    if (*generation > MOST_GENERATIONS)
        return looping(driver, rule, patch->root);
    for (size_t i = 0; i < patch->builder.nodes.count; i++)
        MD_TRY(md_word_map_put(&driver->generations, driver->arena,
                               patch->builder.nodes.items[i]->serial, generation));
    return MD_OK;
}

md_status md_driver_commit(md_driver *driver, const md_rule *rule, md_patch *patch,
                           bool *out_is_applied) {
    const md_rewrite_settings *settings = driver->settings;
    *out_is_applied = false;
    if (rule->phase != MD_PHASE_LOWER && settings->is_limited &&
        driver->rewrite_count >= settings->most_rewrites)
        return MD_OK;
    md_rewrite entry;
    md_str bar;
    MD_TRY(md_driver_weigh(driver, rule, patch, &entry, &bar));
    if (bar.size)
        return MD_OK;
    if (driver->rewrite_count >= driver->rewrite_budget)
        return looping(driver, rule, patch->root);
    MD_TRY(count_generation(driver, rule, patch));
    driver->rewrite_count++;
    *out_is_applied = true;
    return apply_and_list(driver, rule, patch, entry);
}
