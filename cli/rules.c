#include "pipeline/rules.h"

#include "base/regex.h"
#include "cli/print.h"
#include "ir/opdef/user.h"

typedef struct rules_options {
    md_strs folders, tested_folders, operator_folders;
    int64_t seed;
    double tolerance;
} rules_options;

static const md_option own_options[] = {
    {"rules", MD_OPTION_TEXTS, offsetof(rules_options, folders), "DIR",
     "add the rules in this folder or file"},
    {"test", MD_OPTION_TEXTS, offsetof(rules_options, tested_folders), "DIR",
     "add them, and run both sides of each on samples"},
    {"ops", MD_OPTION_TEXTS, offsetof(rules_options, operator_folders), "DIR",
     "add the operator definitions in this folder or file"},
    {"seed", MD_OPTION_INT, offsetof(rules_options, seed), "N", "the seed of the samples"},
    {"tolerance", MD_OPTION_NUMBER, offsetof(rules_options, tolerance), "T",
     "the relative error within which the sides agree"},
    {0},
};

static const char *const standing_names[] = {"untested", "agrees", "fails"};

/* One way or the other, as --json asks. */
typedef struct listing {
    cli_table table;
    json_t *array;
} listing;

static md_status add_json(cli_call *call, listing *listing, const md_rule *rule,
                          const md_rule_report *report) {
    const md_allocator *allocator = call->arena->allocator;
    json_t *entry = json_pack(
        "{so ss so so sI}", "rule", md_json_string(allocator, rule->name), "risk",
        md_risk_name(rule->risk), "why", md_json_string(allocator, md_str_trim(rule->why)), "file",
        md_json_string(allocator, rule->file), "line", (json_int_t)rule->line);
    MD_TRY(md_json_append(listing->array, entry));
    if (!report)
        return MD_OK;
    json_t *test =
        json_pack("{ss sI sf so}", "result", standing_names[report->standing], "matches",
                  (json_int_t)report->match_count, "max_abs_error", report->max_abs_error, "detail",
                  md_json_string(allocator, report->detail));
    return json_object_set_new(entry, "test", test) ? md_out_of_memory() : MD_OK;
}

static md_status add_row(cli_call *call, cli_table *table, const md_rule *rule,
                         const md_rule_report *report) {
    MD_TRY(cli_table_add(call, table, "%.*s", MD_STR_ARG(rule->name)));
    MD_TRY(cli_table_add(call, table, "%s",
                         report ? standing_names[report->standing] : md_risk_name(rule->risk)));
    if (!report)
        return cli_table_add(call, table, "%.*s", MD_STR_ARG(md_str_trim(rule->why)));
    if (report->standing == MD_RULE_AGREES)
        return cli_table_add(call, table, "at %zu match%s, with errors up to %g",
                             report->match_count, report->match_count == 1 ? "" : "es",
                             report->max_abs_error);
    return cli_table_add(call, table, "%.*s:%u: %.*s", MD_STR_ARG(rule->file), rule->line,
                         MD_STR_ARG(report->detail));
}

static md_status add_rule(cli_call *call, listing *listing, md_ruleset *set, md_rule *rule) {
    const rules_options *options = call->options;
    md_rule_report report;
    const md_rule_report *shown = options->tested_folders.count ? &report : NULL;
    if (shown) {
        MD_TRY(md_rule_test(
            set, rule, (md_trial){(uint64_t)options->seed, options->tolerance, true}, &report));
        call->answer_is_no |= report.standing == MD_RULE_FAILS;
    }
    return call->wants_json ? add_json(call, listing, rule, shown)
                            : add_row(call, &listing->table, rule, shown);
}

static md_status load_rules(cli_call *call, md_ruleset *out_set) {
    rules_options *options = call->options;
    for (size_t i = 0; i < options->tested_folders.count; i++)
        MD_PUSH(call->arena, &options->folders, options->tested_folders.items[i]);
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    MD_TRY(md_opdefs_load(model, &options->operator_folders));
    MD_TRY(md_rules_load(model, &options->folders, out_set));
    cli_note_warnings(call, model);
    return MD_OK;
}

static md_status run(cli_call *call) {
    bool tests = ((const rules_options *)call->options)->tested_folders.count;
    md_regex *filter;
    md_ruleset set;
    listing listing = {.table = {.column_count = 3}};
    MD_TRY(md_regex_compile(call->arena,
                            call->operands.count ? call->operands.items[0] : MD_STR(""), &filter));
    MD_TRY(load_rules(call, &set));
    MD_TRY(md_json_keep(call->arena, json_array(), &listing.array));
    size_t count = 0;
    for (size_t i = 0; i < set.rules.count; i++) {
        md_rule *rule = set.rules.items[i];
        bool is_chosen;
        MD_TRY(md_regex_search(filter, rule->name, &is_chosen));
        if (!is_chosen || (tests && rule->is_trusted))
            continue;
        count++;
        MD_TRY(add_rule(call, &listing, &set, rule));
    }
    if (!count)
        return md_error(MD_ERR_NOT_FOUND, "there is no %s", tests ? "rule to test" : "such rule");
    return call->wants_json ? cli_print_json(listing.array) : cli_table_print(call, &listing.table);
}

const cli_command cli_rules = {
    .name = "rules",
    .usage = "[RE]",
    .summary = "list the rules, or try your own on samples",
    .details = "RE chooses rules by name. With --test, the exit status is 3 if a rule fails.\n",
    .examples = "mdconvert rules gelu\n"
                "mdconvert rules --test my_rules\n",
    .most_operands = 1,
    .shared_options = CLI_JSON,
    .options = own_options,
    .options_size = sizeof(rules_options),
    .run = run,
};
