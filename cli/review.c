#include "cli/review.h"

#include "base/file.h"
#include "base/regex.h"
#include "cli/print.h"
#include "pipeline/migrate/migrate.h"
#include "pipeline/review/page.h"

#define FIELD(name) offsetof(cli_review_options, name)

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

void cli_review_report(cli_call *call, cli_reviewed file, const md_review_outcome *outcome) {
    const char *colon = file.name.size ? ": " : "";
    for (size_t i = 0; i < outcome->decided.count && !call->wants_json; i++) {
        const md_rewrite *rewrite = outcome->decided.items[i];
        cli_print(call, "%.*s%s%.*s is %s", MD_STR_ARG(file.name), colon, MD_STR_ARG(rewrite->id),
                  md_verdict_name(rewrite->verdict));
    }
    if (!call->wants_json) {
        report_side_effects(call, "also undone:", &outcome->undone);
        report_side_effects(call, "newly made:", &outcome->made);
    }
    for (size_t i = 0; i < outcome->notes.count; i++)
        cli_note(call, "warning: %.*s%s%.*s", MD_STR_ARG(file.name), colon,
                 MD_STR_ARG(outcome->notes.items[i]));
}

md_status cli_review_select(cli_call *call, md_arena *arena, const md_journal *journal,
                            md_journal *out_selected) {
    md_str pattern = ((const cli_review_options *)call->options)->rule;
    md_regex *regex;
    *out_selected = pattern.size ? (md_journal){0} : *journal;
    if (!pattern.size)
        return MD_OK;
    MD_TRY(md_regex_compile(arena, pattern, &regex));
    for (size_t i = 0; i < journal->count; i++) {
        bool is_found;
        MD_TRY(md_regex_search(regex, journal->items[i]->rule, &is_found));
        if (is_found)
            MD_PUSH(arena, out_selected, journal->items[i]);
    }
    return MD_OK;
}

static md_status add_decision(md_arena *arena, md_str id, md_rewrite like, md_journal *decisions) {
    md_rewrite *decision;
    MD_NEW(arena, decision, 1);
    *decision = like;
    decision->id = id;
    MD_PUSH(arena, decisions, decision);
    return MD_OK;
}

/* Accepting by rule is for what is pending: it never brings back what someone rejected. */
static md_status add_by_rule(md_arena *arena, const md_journal *selected, md_rewrite like,
                             md_journal *decisions) {
    for (size_t i = 0; i < selected->count; i++)
        if (like.verdict != MD_VERDICT_ACCEPTED ||
            selected->items[i]->verdict == MD_VERDICT_PENDING)
            MD_TRY(add_decision(arena, selected->items[i]->id, like, decisions));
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
md_status cli_review_gather(cli_call *call, md_arena *arena, const md_journal *journal,
                            md_journal *out_decisions) {
    const cli_review_options *given = call->options;
    const struct {
        const md_strs *ids;
        md_verdict verdict;
    } kinds[] = {{&given->accept, MD_VERDICT_ACCEPTED},
                 {&given->reject, MD_VERDICT_REJECTED},
                 {&given->reopen, MD_VERDICT_PENDING}};
    md_journal selected;
    *out_decisions = (md_journal){0};
    MD_TRY(cli_review_select(call, arena, journal, &selected));
    for (size_t k = 0; k < MD_COUNT_OF(kinds); k++) {
        const md_rewrite like = {.verdict = kinds[k].verdict, .comment = given->comment};
        for (size_t i = 0; i < kinds[k].ids->count; i++) {
            md_str id = kinds[k].ids->items[i];
            MD_TRY(id.size ? add_decision(arena, id, like, out_decisions)
                           : add_by_rule(arena, &selected, like, out_decisions));
        }
        for (size_t i = 1; kinds[k].ids->count && i < call->operands.count; i++)
            MD_TRY(add_decision(arena, call->operands.items[i], like, out_decisions));
    }
    return refuse_contradiction(arena, out_decisions);
}

static bool lacks_an_id(const md_strs *ids) {
    for (size_t i = 0; i < ids->count; i++)
        if (!ids->items[i].size)
            return true;
    return false;
}

static bool decides_by_rule(const cli_review_options *given) {
    return lacks_an_id(&given->accept) || lacks_an_id(&given->reject) ||
           lacks_an_id(&given->reopen);
}

static int count_kinds(const cli_review_options *given) {
    return (given->accept.count > 0) + (given->reject.count > 0) + (given->reopen.count > 0);
}

static md_status check_usage(const cli_call *call, bool is_migration) {
    const cli_review_options *given = call->options;
    bool lists = given->lists || given->lists_all || call->wants_json;
    if (decides_by_rule(given) && !given->rule.size)
        return md_error(MD_ERR_USAGE, "say which rewrites: give their ids, or --rule RE");
    if (call->operands.count > 1 && count_kinds(given) != 1)
        return md_error(MD_ERR_USAGE, "unexpected argument '%s'", call->operands.items[1].data);
    if (given->rule.size && !decides_by_rule(given) && !lists)
        return md_error(MD_ERR_USAGE, "--rule goes with --list, or in place of the ids");
    if (given->comment.size && !count_kinds(given))
        return md_error(MD_ERR_USAGE, "--comment goes with --accept, --reject or --reopen");
    if (given->decisions.size && count_kinds(given))
        return md_error(MD_ERR_USAGE, "give either --decisions or decisions of your own");
    if (is_migration && (given->decisions.size || given->html.size))
        return md_error(MD_ERR_USAGE, "--decisions and --html are for one YAML; a migration's "
                                      "index.html leads to the page of each");
    return MD_OK;
}

static md_status require_a_match(cli_call *call, const cli_reviewed_files *files) {
    md_arena scratch;
    md_journal selected = {0};
    md_status status = MD_OK;
    md_arena_init(&scratch, call->arena->allocator);
    for (size_t i = 0; !status && !selected.count && i < files->count; i++) {
        md_review review;
        md_arena_reset(&scratch);
        status = md_review_open(&scratch, files->items[i].path, &review);
        if (!status)
            status = cli_review_select(call, &scratch, &review.journal, &selected);
    }
    md_arena_deinit(&scratch);
    if (status || selected.count)
        return status;
    return md_error(MD_ERR_NOT_FOUND, "no rewrite has a rule that matches '%s'",
                    ((const cli_review_options *)call->options)->rule.data);
}

static md_status decide(cli_call *call, cli_reviewed file, md_str reviewer) {
    const cli_review_options *given = call->options;
    md_review_request request = {.reviewer = reviewer,
                                 .allows_unknown_ids = given->decisions.size > 0};
    md_review review = {0};
    md_review_outcome outcome;
    if (decides_by_rule(given))
        MD_TRY(md_review_open(call->arena, file.path, &review));
    if (given->decisions.size)
        MD_TRY(md_decisions_read(call->arena, given->decisions.data, &request.decisions));
    else
        MD_TRY(cli_review_gather(call, call->arena, &review.journal, &request.decisions));
    MD_TRY(md_review_decide(call->arena, file.path, &request, &outcome));
    call->has_written = true;
    cli_review_report(call, file, &outcome);
    cli_note(call, "%zu pending", outcome.pending_count);
    return MD_OK;
}

static md_status run(cli_call *call) {
    const cli_review_options *given = call->options;
    md_str target = call->operands.items[0];
    md_str reviewer = given->reviewer;
    cli_reviewed alone = {target.data};
    cli_reviewed_files files = {&alone, 1, 1};
    bool is_migration = md_file_kind_of(target.data) == MD_FILE_FOLDER;
    bool decides = count_kinds(given) || given->decisions.size;
    bool shows = given->lists || given->lists_all || given->checks || call->wants_json;
    MD_TRY(check_usage(call, is_migration));
    if (!reviewer.size)
        MD_TRY(md_review_default_reviewer(call->arena, &reviewer));
    if (is_migration)
        MD_TRY(cli_review_list_migration(call, target, &files));
    if (decides_by_rule(given))
        MD_TRY(require_a_match(call, &files));
    if (decides)
        MD_TRY(is_migration ? cli_review_decide_all(call, &files, reviewer)
                            : decide(call, alone, reviewer));
    if (given->html.size) {
        MD_TRY(md_review_write_page(call->arena, target.data, given->html.data));
        cli_note(call, "Wrote %s. Open it in a browser.", given->html.data);
    }
    if (shows)
        MD_TRY(cli_review_show(call, &files));
    else if (!decides && !given->html.size)
        MD_TRY(cli_review_ask(call, &files, reviewer));
    return is_migration && !decides && !shows ? md_migration_refresh(call->arena, target) : MD_OK;
}

const cli_command cli_review = {
    .name = "review",
    .usage = "YAML|DIR [OPTION...]",
    .summary = "accept or reject rewrites, one question at a time or from a script",
    .details =
        "With no option, it asks about each pending rewrite. Only a rejection, or taking\n"
        "one back, needs the weights file. A DIR is a migration: a rewrite that recurs in its\n"
        "models is one question, and an id or a --rule applies to them all.\n",
    .examples = "mdconvert review model.yaml\n"
                "mdconvert review model.yaml --reject gelu-7f3a09c2d41e --comment 'too coarse'\n"
                "mdconvert review model.yaml --accept --rule '^lift\\.gelu'\n"
                "mdconvert review model.yaml --html model.html\n"
                "mdconvert review migrated --check\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .shared_options = CLI_JSON,
    .options = options,
    .options_size = sizeof(cli_review_options),
    .run = run,
};
