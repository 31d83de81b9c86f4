#include "cli/review.h"

#include "base/regex.h"
#include "cli/print.h"
#include "pipeline/review/page.h"

#include <math.h>

typedef struct review_options {
    bool lists, lists_all, checks;
    md_strs accept, reject, reopen;
    md_str rule, decisions, html, comment, reviewer;
} review_options;

#define FIELD(name) offsetof(review_options, name)

static const md_option options[] = {
    {"list", MD_OPTION_FLAG, FIELD(lists), NULL, "list the rewrites that are risky or decided"},
    {"all", MD_OPTION_FLAG, FIELD(lists_all), NULL, "list every rewrite, as --json does"},
    {"check", MD_OPTION_FLAG, FIELD(checks), NULL,
     "exit with 3 if any is pending, or was edited after its acceptance"},
    {"accept", MD_OPTION_NAMES, FIELD(accept), "IDS", "accept these", .may_lack_value = true},
    {"reject", MD_OPTION_NAMES, FIELD(reject), "IDS", "undo these, and those built on them",
     .may_lack_value = true},
    {"reopen", MD_OPTION_NAMES, FIELD(reopen), "IDS", "take back the decisions on these",
     .may_lack_value = true},
    {"rule", MD_OPTION_TEXT, FIELD(rule), "RE", "in place of ids: the rewrites whose rule matches"},
    {"decisions", MD_OPTION_TEXT, FIELD(decisions), "FILE",
     "apply those of another YAML, or those saved from the page"},
    {"html", MD_OPTION_TEXT, FIELD(html), "FILE", "write a page for reviewing in a browser"},
    {"comment", MD_OPTION_TEXT, FIELD(comment), "TEXT", "record this with the decisions"},
    {"reviewer", MD_OPTION_TEXT, FIELD(reviewer), "NAME",
     "who decides; by default $MDCONVERT_REVIEWER or your login"},
    {0},
};

static void report_side_effects(cli_call *call, const char *what, const md_journal *rewrites) {
    for (size_t i = 0; i < rewrites->count; i++)
        cli_print(call, "  %s %.*s (%.*s)", what, MD_STR_ARG(rewrites->items[i]->id),
                  MD_STR_ARG(rewrites->items[i]->rule));
}

void cli_review_report(cli_call *call, const md_review_outcome *outcome) {
    for (size_t i = 0; i < outcome->decided.count && !call->wants_json; i++) {
        const md_rewrite *rewrite = outcome->decided.items[i];
        cli_print(call, "%.*s is %s", MD_STR_ARG(rewrite->id), md_verdict_name(rewrite->verdict));
    }
    if (!call->wants_json) {
        report_side_effects(call, "also undone:", &outcome->undone);
        report_side_effects(call, "newly made:", &outcome->made);
    }
    for (size_t i = 0; i < outcome->notes.count; i++)
        cli_note(call, "warning: %.*s", MD_STR_ARG(outcome->notes.items[i]));
}

static md_status select_by_rule(cli_call *call, const md_journal *journal,
                                md_journal *out_selected) {
    md_str pattern = ((const review_options *)call->options)->rule;
    md_regex *regex;
    *out_selected = pattern.size ? (md_journal){0} : *journal;
    if (!pattern.size)
        return MD_OK;
    MD_TRY(md_regex_compile(call->arena, pattern, &regex));
    for (size_t i = 0; i < journal->count; i++) {
        bool is_found;
        MD_TRY(md_regex_search(regex, journal->items[i]->rule, &is_found));
        if (is_found)
            MD_PUSH(call->arena, out_selected, journal->items[i]);
    }
    return MD_OK;
}

static md_status add_decision(cli_call *call, md_str id, md_verdict verdict,
                              md_journal *decisions) {
    md_rewrite *decision;
    MD_NEW(call->arena, decision, 1);
    *decision = (md_rewrite){
        .id = id, .verdict = verdict, .comment = ((const review_options *)call->options)->comment};
    MD_PUSH(call->arena, decisions, decision);
    return MD_OK;
}

/* Accepting by rule is for what is pending: it never brings back what someone rejected. */
static md_status add_by_rule(cli_call *call, md_verdict verdict, md_journal *decisions) {
    md_str pattern = ((const review_options *)call->options)->rule;
    md_review review;
    md_journal selected;
    if (!pattern.size)
        return md_error(MD_ERR_USAGE, "say which rewrites: give their ids, or --rule RE");
    MD_TRY(md_review_open(call->arena, call->operands.items[0].data, &review));
    MD_TRY(select_by_rule(call, &review.journal, &selected));
    if (!selected.count)
        return md_error(MD_ERR_NOT_FOUND, "no rewrite has a rule that matches '%s'", pattern.data);
    for (size_t i = 0; i < selected.count; i++)
        if (verdict != MD_VERDICT_ACCEPTED || selected.items[i]->verdict == MD_VERDICT_PENDING)
            MD_TRY(add_decision(call, selected.items[i]->id, verdict, decisions));
    return MD_OK;
}

static md_status refuse_contradiction(md_arena *arena, const md_journal *decisions) {
    md_map seen = {0};
    for (size_t i = 0; i < decisions->count; i++) {
        const md_rewrite *decision = decisions->items[i];
        const md_rewrite *other = md_map_get(&seen, decision->id);
        if (other && other->verdict != decision->verdict)
            return md_error(MD_ERR_USAGE, "%.*s is given two different decisions",
                            MD_STR_ARG(decision->id));
        MD_TRY(md_map_put(&seen, arena, decision->id, decision));
    }
    return MD_OK;
}

/* Operands after the file are more ids, for the one kind of decision that is given. */
static md_status gather_arguments(cli_call *call, md_journal *decisions, size_t *out_kind_count) {
    const review_options *given = call->options;
    const struct {
        const md_strs *ids;
        md_verdict verdict;
    } kinds[] = {{&given->accept, MD_VERDICT_ACCEPTED},
                 {&given->reject, MD_VERDICT_REJECTED},
                 {&given->reopen, MD_VERDICT_PENDING}};
    bool uses_rule = false;
    *out_kind_count = 0;
    for (size_t k = 0; k < MD_COUNT_OF(kinds); k++) {
        *out_kind_count += kinds[k].ids->count > 0;
        for (size_t i = 0; i < kinds[k].ids->count; i++) {
            md_str id = kinds[k].ids->items[i];
            uses_rule |= !id.size;
            MD_TRY(id.size ? add_decision(call, id, kinds[k].verdict, decisions)
                           : add_by_rule(call, kinds[k].verdict, decisions));
        }
        for (size_t i = 1; kinds[k].ids->count && i < call->operands.count; i++)
            MD_TRY(add_decision(call, call->operands.items[i], kinds[k].verdict, decisions));
    }
    if (call->operands.count > 1 && *out_kind_count != 1)
        return md_error(MD_ERR_USAGE, "unexpected argument '%s'", call->operands.items[1].data);
    if (given->rule.size && !uses_rule && !given->lists && !given->lists_all && !call->wants_json)
        return md_error(MD_ERR_USAGE, "--rule goes with --list, or in place of the ids");
    if (given->comment.size && !*out_kind_count)
        return md_error(MD_ERR_USAGE, "--comment goes with --accept, --reject or --reopen");
    return refuse_contradiction(call->arena, decisions);
}

static md_status decide(cli_call *call, const md_review_request *request) {
    md_review_outcome outcome;
    MD_TRY(md_review_decide(call->arena, call->operands.items[0].data, request, &outcome));
    call->has_written = true;
    cli_review_report(call, &outcome);
    cli_note(call, "%zu pending", outcome.pending_count);
    return MD_OK;
}

static md_status append_json(const md_allocator *allocator, json_t *array,
                             const md_rewrite *rewrite) {
    const struct {
        const char *key;
        md_str text;
    } fields[] = {
        {"id", rewrite->id},
        {"rule", rewrite->rule},
        {"risk", md_str_of(md_risk_name(rewrite->risk))},
        {"status", md_str_of(md_verdict_name(rewrite->verdict))},
        {"reason", rewrite->reason},
        {"was", rewrite->was},
        {"reviewer", rewrite->reviewer},
        {"comment", rewrite->comment},
    };
    json_t *object = json_object();
    MD_TRY(md_json_append(array, object));
    for (size_t i = 0; i < MD_COUNT_OF(fields); i++)
        if (fields[i].text.size)
            MD_TRY(md_json_set(allocator, object, md_str_of(fields[i].key),
                               md_json_string(allocator, fields[i].text)));
    json_t *replaced = json_array();
    MD_TRY(md_json_set(allocator, object, MD_STR("replaced"), replaced));
    for (size_t i = 0; i < rewrite->replaced.count; i++)
        MD_TRY(md_json_append(replaced, md_json_string(allocator, rewrite->replaced.items[i])));
    const md_evidence *evidence = &rewrite->evidence;
    if (!evidence->is_measured)
        return MD_OK;
    double error = evidence->max_abs_error;
    return md_json_set(
        allocator, object, MD_STR("evidence"),
        json_pack("{soso}", "max_abs_error", isfinite(error) ? json_real(error) : json_null(),
                  "cosine",
                  isfinite(evidence->cosine) ? json_real(evidence->cosine) : json_null()));
}

static md_status list_as_json(cli_call *call, const md_journal *rewrites) {
    json_t *array;
    MD_TRY(md_json_keep(call->arena, json_array(), &array));
    for (size_t i = 0; i < rewrites->count; i++)
        MD_TRY(append_json(call->arena->allocator, array, rewrites->items[i]));
    return cli_print_json(array);
}

static md_status add_row(cli_call *call, cli_table *table, const md_rewrite *rewrite) {
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->id)));
    MD_TRY(cli_table_add(call, table, "%s", md_verdict_name(rewrite->verdict)));
    MD_TRY(cli_table_add(call, table, "%s", md_risk_name(rewrite->risk)));
    if (rewrite->evidence.is_measured)
        MD_TRY(cli_table_add(call, table, "%.2g", rewrite->evidence.max_abs_error));
    else
        MD_TRY(cli_table_add(call, table, "-"));
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->rule)));
    return cli_table_add(call, table, "%.*s", MD_STR_ARG(rewrite->reason));
}

static md_status list_as_table(cli_call *call, const md_journal *rewrites) {
    static const char *const headings[] = {"ID", "STATUS", "RISK", "ERROR", "RULE", "REASON"};
    const review_options *given = call->options;
    cli_table table = {.column_count = MD_COUNT_OF(headings)};
    md_review_groups groups;
    size_t hidden_count = 0;
    for (size_t i = 0; i < MD_COUNT_OF(headings); i++)
        MD_TRY(cli_table_add(call, &table, "%s", headings[i]));
    MD_TRY(md_review_group(call->arena, rewrites, &groups));
    for (md_verdict step = 1; step <= MD_VERDICT_COUNT; step++) {
        md_verdict verdict = step % MD_VERDICT_COUNT; /* The applied ones come last. */
        bool is_shown = verdict != MD_VERDICT_APPLIED || given->lists_all || given->rule.size;
        hidden_count += is_shown ? 0 : md_journal_count(rewrites, verdict);
        for (size_t i = 0; is_shown && i < groups.count; i++)
            for (size_t j = 0; j < groups.items[i].count; j++)
                if (groups.items[i].items[j]->verdict == verdict)
                    MD_TRY(add_row(call, &table, groups.items[i].items[j]));
    }
    if (hidden_count < rewrites->count)
        MD_TRY(cli_table_print(call, &table));
    if (hidden_count)
        cli_note(call, "%zu rewrite%s of no or low risk not shown; --all lists them", hidden_count,
                 cli_plural(hidden_count));
    else if (!rewrites->count)
        cli_note(call, "No rewrites.");
    return MD_OK;
}

static void check(cli_call *call, const md_review *review) {
    void (*say)(cli_call *, const char *, ...) = call->wants_json ? cli_note : cli_print;
    for (size_t i = 0; i < review->journal.count; i++)
        if (review->journal.items[i]->verdict == MD_VERDICT_PENDING)
            say(call, "%.*s is pending", MD_STR_ARG(review->journal.items[i]->id));
    for (size_t i = 0; i < review->edited.count; i++)
        say(call, "%.*s was edited after it was accepted; accept it again, or undo the edit",
            MD_STR_ARG(review->edited.items[i]->id));
    for (size_t i = 0; i < review->unapplied.count; i++)
        say(call, "%.*s is marked as rejected, but is still in the graph; undo it with --reject",
            MD_STR_ARG(review->unapplied.items[i]->id));
    call->answer_is_no = !md_review_is_settled(review);
    if (!call->answer_is_no)
        say(call, "Nothing is left to review.");
}

static md_status show(cli_call *call) {
    const review_options *given = call->options;
    md_review review;
    md_journal selected;
    MD_TRY(md_review_open(call->arena, call->operands.items[0].data, &review));
    MD_TRY(select_by_rule(call, &review.journal, &selected));
    if (call->wants_json)
        MD_TRY(list_as_json(call, &selected));
    else if (given->lists || given->lists_all)
        MD_TRY(list_as_table(call, &selected));
    if (given->checks)
        check(call, &review);
    return MD_OK;
}

static md_status run(cli_call *call) {
    const review_options *given = call->options;
    md_review_request typed = {.reviewer = given->reviewer};
    size_t kind_count;
    if (!typed.reviewer.size)
        MD_TRY(md_review_default_reviewer(call->arena, &typed.reviewer));
    MD_TRY(gather_arguments(call, &typed.decisions, &kind_count));
    if (given->decisions.size) {
        md_review_request saved = {.reviewer = typed.reviewer, .allows_unknown_ids = true};
        if (kind_count)
            return md_error(MD_ERR_USAGE, "give either --decisions or decisions of your own");
        MD_TRY(md_decisions_read(call->arena, given->decisions.data, &saved.decisions));
        MD_TRY(decide(call, &saved));
    }
    if (kind_count)
        MD_TRY(decide(call, &typed));
    if (given->html.size) {
        MD_TRY(md_review_write_page(call->arena, call->operands.items[0].data, given->html.data));
        cli_note(call, "Wrote %s. Open it in a browser.", given->html.data);
    }
    if (given->lists || given->lists_all || given->checks || call->wants_json)
        return show(call);
    if (kind_count || given->decisions.size || given->html.size)
        return MD_OK;
    return cli_review_ask(call, call->operands.items[0].data, typed.reviewer);
}

const cli_command cli_review = {
    .name = "review",
    .usage = "YAML [OPTION...]",
    .summary = "accept or reject rewrites, one question at a time or from a script",
    .details = "With no option, it asks about each pending rewrite. Only a rejection, or taking\n"
               "one back, needs the weights file.\n",
    .examples = "mdconvert review model.yaml\n"
                "mdconvert review model.yaml --reject gelu-7f3a09c2d41e --comment 'too coarse'\n"
                "mdconvert review model.yaml --accept --rule '^lift\\.gelu'\n"
                "mdconvert review model.yaml --html model.html\n"
                "mdconvert review model.yaml --check\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .shared_options = CLI_JSON,
    .options = options,
    .options_size = sizeof(review_options),
    .run = run,
};
