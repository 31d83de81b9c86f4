#include "patterns/propose.h"

#include "base/reason.h"
#include "ir/expr/operators.h"
#include "ir/expr/term.h"
#include "ir/model.h"
#include "patterns/match.h"

/* How far a match got: 1 for its pattern, and from here on for each guard. */
enum { AT_FIRST_GUARD = 2 };

typedef struct attempt {
    md_matcher matcher; /* First, so that `accept` finds the rest. */
    md_ruleset *set;
    md_rule *rule;
    md_patch *patch;
    md_near_miss *miss;
    size_t miss_progress; /* Of the ways to match, the one that got furthest is reported. */
} attempt;

/* Takes a refusal, and notes it as the near miss if it is the best so far. */
static md_status decline(attempt *attempt, size_t progress, const md_nodes *nodes,
                         md_status refusal) {
    md_near_miss *miss = attempt->miss;
    md_code code = md_status_code(refusal);
    md_arena *scratch = attempt->patch->scratch;
    *attempt->patch = md_patch_for(attempt->patch->root, scratch);
    if (code == MD_ERR_USAGE || code == MD_ERR_MISMATCH)
        return refusal;
    if (!miss || code == MD_ERR_MEMORY || progress <= attempt->miss_progress)
        return md_status_forgive(refusal);
    attempt->miss_progress = progress;
    size_t guard = progress - AT_FIRST_GUARD;
    const md_rule *rule = attempt->rule;
    *miss = (md_near_miss){.rule = rule->name,
                           .is_bare = progress >= AT_FIRST_GUARD && guard < rule->guards.count &&
                                      !rule->guards.items[guard].complaint.size};
    MD_TRY(md_status_keep_reason(refusal, scratch, &miss->condition));
    for (size_t i = 0; i < nodes->count; i++)
        MD_PUSH(scratch, &miss->nodes, nodes->items[i]->id);
    return MD_OK;
}

static md_status bind_given(md_env *env, md_str name, md_datum datum) {
    return md_env_find(env, name) ? MD_OK : md_env_bind(env, name, datum);
}

static md_status bind_the_rest(attempt *attempt) {
    md_env *env = &attempt->matcher.env;
    const md_rule *rule = attempt->rule;
    const md_node *root = attempt->patch->root;
    md_datum *results;
    MD_NEW(env->arena, results, root->output_count + 1);
    for (size_t i = 0; i < root->output_count; i++)
        results[i] = md_datum_value(root->outputs[i]);
    /* A name in a branch that the match did not take is none. */
    for (size_t i = 0; i < rule->names.count; i++)
        MD_TRY(bind_given(env, rule->names.items[i], MD_NONE));
    MD_TRY(bind_given(env, MD_STR("result"), results[0]));
    MD_TRY(bind_given(env, MD_STR("results"), md_datum_list(results, root->output_count)));
    MD_TRY(bind_given(env, MD_STR("output_count"), md_datum_int((int64_t)root->output_count)));
    if (rule->phase == MD_PHASE_OPSET)
        MD_TRY(bind_given(env, MD_STR("version"), md_datum_int(root->view->version)));
    return md_body_bind(rule->body, env);
}

static md_status fill_template(md_env *env, md_str template, md_str *out_text) {
    md_text *text;
    MD_TRY(md_text_create(env->arena, &text));
    MD_TRY(md_env_interpolate(env, md_str_trim(template), text));
    *out_text = md_text_str(text);
    return MD_OK;
}

/* Of conditions that are joined by `and`, the first that does not hold. */
static md_status find_culprit(md_env *env, const md_expr **condition, md_datum *truth) {
    for (size_t i = 0; (*condition)->kind == MD_EXPR_AND && i < (*condition)->count; i++) {
        md_datum holds;
        MD_TRY(md_env_evaluate(env, (*condition)->items[i], &holds));
        if (md_datum_is_true(holds))
            continue;
        *condition = (*condition)->items[i];
        *truth = md_datum_truth(holds);
        return find_culprit(env, condition, truth);
    }
    return MD_OK;
}

static md_status complain(md_env *env, const md_guard *guard, md_datum truth) {
    md_str complaint;
    MD_TRY(fill_template(env, guard->complaint, &complaint));
    if (complaint.size)
        return md_error(MD_ERR_UNSUPPORTED, "%s", complaint.data);
    const md_expr *culprit = guard->condition;
    MD_TRY(find_culprit(env, &culprit, &truth));
    return md_error(MD_ERR_UNSUPPORTED, "'%.*s' %s", MD_STR_ARG(culprit->source),
                    truth.kind == MD_DATUM_UNKNOWN ? "cannot be proved" : "does not hold");
}

static md_status build_result(attempt *attempt) {
    md_env *env = &attempt->matcher.env;
    md_patch *patch = attempt->patch;
    const md_node *root = patch->root;
    md_datum result;
    MD_TRY(md_body_evaluate(attempt->rule->body, env, &result));
    if (result.kind == MD_DATUM_TENSOR) {
        MD_TRY(md_term_input(env, result, MD_DTYPE_UNKNOWN, &result.value));
        result.kind = MD_DATUM_VALUE;
    }
    md_value **values;
    MD_NEW(env->arena, values, root->output_count);
    MD_TRY(md_term_results(result, root->output_count, values));
    md_patch_erase(patch);
    for (size_t i = 0; i < root->output_count; i++)
        if (root->outputs[i] && values[i])
            MD_TRY(md_patch_replace(patch, root->outputs[i], values[i]));
    patch->matched = attempt->matcher.nodes;
    patch->doubts = attempt->matcher.doubts;
    MD_TRY(md_patch_check(patch, attempt->rule->phase != MD_PHASE_LOWER));
    const md_yaml *reason = md_yaml_get(attempt->rule->source, "reason");
    return reason ? fill_template(env, md_yaml_str(reason), &patch->reason) : MD_OK;
}

static md_status accept_match(md_matcher *matcher) {
    attempt *attempt = (struct attempt *)matcher;
    const md_rule *rule = attempt->rule;
    MD_TRY(md_rule_complete(attempt->set, attempt->rule));
    MD_TRY(bind_the_rest(attempt));
    for (size_t i = 0; i < rule->guards.count; i++) {
        md_datum holds;
        md_status status = md_env_evaluate(&matcher->env, rule->guards.items[i].condition, &holds);
        if (!status && md_datum_is_true(holds))
            continue;
        /* Two faults are no near miss. Without a report to make, no message is needed. */
        if (!status && attempt->miss && !matcher->complaint.size)
            status = complain(&matcher->env, &rule->guards.items[i], md_datum_truth(holds));
        if (status)
            return decline(attempt, matcher->complaint.size ? 0 : AT_FIRST_GUARD + i,
                           &matcher->nodes, status);
        attempt->patch->builder.nodes.count = 0;
        return MD_OK;
    }
    if (matcher->complaint.size)
        return decline(attempt, 1, &matcher->nodes,
                       md_error(MD_ERR_UNSUPPORTED, "%s", matcher->complaint.data));
    md_status status = build_result(attempt);
    matcher->is_done = !status;
    return status ? decline(attempt, SIZE_MAX, &matcher->nodes, status) : MD_OK;
}

static md_status run_pass(attempt *attempt, md_pass_memory *memory) {
    md_patch *patch = attempt->patch;
    md_node *root = patch->root;
    md_status status = attempt->rule->propose(patch, memory);
    if (!status && patch->is_proposed)
        status = md_patch_check(patch, attempt->rule->phase != MD_PHASE_LOWER);
    return status ? decline(attempt, 1, &(md_nodes){&root, 1, 1}, status) : MD_OK;
}

md_status md_rule_propose(md_ruleset *set, md_rule *rule, md_pass_memory *memory, md_patch *patch,
                          md_near_miss *miss) {
    attempt attempt = {
        .matcher = {.rule = rule,
                    .root = patch->root,
                    .env = {.arena = patch->scratch,
                            .model = set->model,
                            .builder = &patch->builder},
                    .is_lenient = miss != NULL,
                    .accept = accept_match},
        .set = set,
        .rule = rule,
        .patch = patch,
        .miss = miss,
    };
    md_status status = rule->propose ? run_pass(&attempt, memory) : md_match(&attempt.matcher);
    if (!status || md_status_code(status) == MD_ERR_MEMORY)
        return status;
    if (md_status_code(status) == MD_ERR_MISMATCH)
        return md_status_wrap(status, "node '%.*s'", MD_STR_ARG(patch->root->id));
    /* A mistake in a rule is a fault of its file, not of the command line. */
    md_status fault = md_error(MD_ERR_INVALID, "%.*s:%u: rule %.*s: %s", MD_STR_ARG(rule->file),
                               rule->line, MD_STR_ARG(rule->name), md_status_message(status));
    md_status_free(status);
    return fault;
}
