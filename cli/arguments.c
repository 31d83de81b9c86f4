#include "cli/arguments.h"

#include "base/suggest.h"
#include "cli/print.h"

#include <stdio.h>

/* A table of options, and the struct that it fills. */
typedef struct option_group {
    const char *title;
    const md_option *table;
    void *values;
} option_group;

typedef struct option_groups {
    option_group items[7];
    size_t count;
} option_groups;

static const md_option json_options[] = {
    {"json", MD_OPTION_FLAG, offsetof(cli_call, wants_json), NULL, "give the result as JSON"},
    {0},
};

const cli_shared_options cli_shared_tables[] = {
    {CLI_JSON, NULL, json_options, 0},
    {CLI_PLACES, "Placing", md_placing_options, offsetof(cli_call, placing)},
    {CLI_LOADS, "Reading the model", md_load_options, offsetof(cli_call, conversion)},
    {CLI_REWRITES, "Rewriting", md_rewrite_options, offsetof(cli_call, conversion)},
    {CLI_VERIFIES, "Verifying", md_verify_options, offsetof(cli_call, conversion)},
    {CLI_WRITES, "Writing", md_write_options, offsetof(cli_call, conversion)},
    {0},
};

static option_groups groups_of(const cli_command *command, cli_call *call) {
    option_groups groups = {{{"Options", command->options, call->options}}, 1};
    for (const cli_shared_options *shared = cli_shared_tables; shared->table; shared++)
        if (command->shared_options & shared->bit)
            groups.items[groups.count++] =
                (option_group){shared->title, shared->table, (char *)call + shared->offset};
    return groups;
}

/* `word` is "--name" or "-n". The command's own options come first, and so hide shared ones. */
static md_status find_option(const option_groups *groups, md_arena *arena, md_str word,
                             const md_option **out_option, void **out_values) {
    md_suggestion suggestion = {.typed = word};
    for (size_t i = 0; i < groups->count; i++) {
        for (const md_option *option = groups->items[i].table; option && option->name; option++) {
            md_str long_form;
            MD_TRY(md_str_format(arena, &long_form, "--%s", option->name));
            if (md_str_equal(word, long_form) ||
                (word.size == 2 && word.data[1] == option->letter)) {
                *out_option = option;
                *out_values = groups->items[i].values;
                return MD_OK;
            }
            md_suggestion_offer(&suggestion, long_form);
        }
    }
    return md_suggestion_error(&suggestion, MD_ERR_USAGE, "option");
}

/* Takes "--name", "--name VALUE", "--name=VALUE", "-n VALUE" or "-nVALUE" from *arguments. */
static md_status parse_option(const option_groups *groups, md_arena *arena, char ***arguments) {
    const char *argument = *(*arguments)++;
    bool is_long = argument[1] == '-';
    bool is_joined = !is_long && (argument[2] < 'a' || argument[2] > 'z');
    md_str word = {argument, is_joined ? 2 : strcspn(argument, "=")};
    const char *value = argument[word.size] ? argument + word.size : NULL;
    if (value && *value == '=')
        value++;

    const md_option *option = NULL;
    void *values = NULL;
    MD_TRY(find_option(groups, arena, word, &option, &values));
    if (option->kind == MD_OPTION_FLAG && value)
        return md_error(MD_ERR_USAGE, "%.*s takes no value", MD_STR_ARG(word));
    if (option->kind != MD_OPTION_FLAG && !value) {
        bool lacks_value = !**arguments || md_str_starts_with(md_str_of(**arguments), "--");
        if (lacks_value && option->may_lack_value) {
            MD_PUSH(arena, (md_strs *)((char *)values + option->offset), MD_STR(""));
            return MD_OK;
        }
        if (lacks_value)
            return md_error(MD_ERR_USAGE, "%.*s needs a value: %s", MD_STR_ARG(word),
                            option->value_name);
        value = *(*arguments)++;
    }
    return md_option_set(option, arena, md_str_of(value), values);
}

static md_status check_complete(const cli_command *command, const cli_call *call) {
    if (call->operands.count > command->most_operands)
        return md_error(MD_ERR_USAGE, "unexpected argument '%s'",
                        call->operands.items[command->most_operands].data);
    bool is_complete = call->operands.count >= command->least_operands;
    for (const md_option *option = command->options; option && option->name; option++)
        is_complete &= !option->is_required || md_option_is_set(option, call->options);
    if (!is_complete)
        return md_error(MD_ERR_USAGE, "an argument is missing; the form is `mdconvert %s %s`",
                        command->name, command->usage);
    return MD_OK;
}

md_status cli_parse(const cli_command *command, char **arguments, cli_call *call) {
    MD_NEED(call->options = md_arena_array(call->arena, 1, command->options_size));
    if (command->defaults)
        memcpy(call->options, command->defaults, command->options_size);
    option_groups groups = groups_of(command, call);
    for (bool takes_options = true; *arguments;) {
        if (takes_options && strcmp(*arguments, "--") == 0) {
            takes_options = false;
            arguments++;
        } else if (takes_options && (*arguments)[0] == '-' && (*arguments)[1]) {
            MD_TRY(parse_option(&groups, call->arena, &arguments));
        } else {
            MD_PUSH(call->arena, &call->operands, md_str_of(*arguments));
            arguments++;
        }
    }
    return check_complete(command, call);
}

bool cli_asks_for_help(char **arguments) {
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0)
            return true;
    return false;
}

static md_status print_option(cli_call *call, const md_option *option) {
    const char letter[] = {'-', option->letter, ',', ' ', '\0'};
    md_str form;
    MD_TRY(md_str_format(call->arena, &form, "%s--%s %s", option->letter ? letter : "",
                         option->name, option->value_name ? option->value_name : ""));
    cli_print(call, "  %-23s %s", form.data, option->help);
    return MD_OK;
}

md_status cli_print_help(const cli_command *command, cli_call *call) {
    cli_print(call, "Usage: mdconvert %s %s", command->name, command->usage);
    cli_print(call, "  %s", command->summary);
    if (command->details)
        printf("\n%s", command->details);
    option_groups groups = groups_of(command, call);
    const char *title = NULL;
    for (size_t i = 0; i < groups.count; i++) {
        title = groups.items[i].title ? groups.items[i].title : title;
        for (const md_option *option = groups.items[i].table; option && option->name; option++) {
            if (title)
                printf("\n%s:\n", title);
            title = NULL;
            MD_TRY(print_option(call, option));
        }
    }
    printf("\nExamples:\n");
    for (md_str rest = md_str_of(command->examples); rest.size;) {
        md_str example = md_str_cut(&rest, '\n');
        cli_print(call, "  %.*s", MD_STR_ARG(example));
    }
    return MD_OK;
}
