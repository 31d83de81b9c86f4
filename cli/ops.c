#include "cli/print.h"
#include "ir/opdef/user.h"
#include "pipeline/describe.h"
#include "pipeline/plugins/plugins.h"

typedef struct ops_options {
    md_strs folders, plugin_folders;
    bool wants_markdown;
} ops_options;

typedef MD_VEC(const md_opdef *) definitions;

static bool ends_with_name(md_str full, md_str name) {
    md_str tail =
        md_str_slice(full, full.size > name.size ? full.size - name.size - 1 : 0, SIZE_MAX);
    return md_str_starts_with(tail, ".") && md_str_equal(md_str_slice(tail, 1, SIZE_MAX), name);
}

/* With no name, all. A name may lack its domain, or be the one that a definition binds. */
static md_status select_definitions(md_arena *arena, md_opdefs *opdefs, md_str name,
                                    definitions *selected) {
    const md_opdef *def;
    MD_TRY(md_opdefs_find(opdefs, name, &def));
    if (def) {
        MD_PUSH(arena, selected, def);
        return MD_OK;
    }
    md_strs names;
    MD_TRY(md_opdefs_names(opdefs, arena, &names));
    for (size_t i = 0; i < names.count; i++) {
        if (name.size && !ends_with_name(names.items[i], name))
            continue;
        MD_TRY(md_opdefs_find(opdefs, names.items[i], &def));
        MD_PUSH(arena, selected, def);
    }
    return selected->count ? MD_OK : md_opdefs_unknown(opdefs, MD_ERR_NOT_FOUND, name);
}

static md_status print_list(cli_call *call, const definitions *selected) {
    cli_table table = {.column_count = 3};
    for (size_t i = 0; i < selected->count; i++) {
        const md_opdef *def = selected->items[i];
        MD_TRY(cli_table_add(call, &table, "%s", def->name.data));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(def->category)));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(md_str_trim(def->formula))));
    }
    return cli_table_print(call, &table);
}

static md_status print_rows(cli_call *call, const md_description_row *rows, size_t count,
                            bool has_types) {
    cli_table table = {.column_count = has_types ? 4 : 3, .indent = "  "};
    for (size_t i = 0; i < count; i++) {
        MD_TRY(cli_table_add(call, &table, "%s", rows[i].part));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(rows[i].name)));
        if (has_types)
            MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(rows[i].type)));
        MD_TRY(cli_table_add(call, &table, "%.*s", MD_STR_ARG(rows[i].notes)));
    }
    if (count)
        cli_print_blank();
    return cli_table_print(call, &table);
}

static md_status print_definition(cli_call *call, const md_opdef *def) {
    md_description description;
    MD_TRY(md_opdef_describe(call->arena, def, &description));
    cli_print(call, "%s%s%.*s", def->name.data, def->formula.size ? ": " : "",
              MD_STR_ARG(md_str_trim(def->formula)));
    cli_print(call, "Versions %s. Defined in %.*s, line %u.", description.versions.data,
              MD_STR_ARG(def->file), def->source->line);
    MD_TRY(print_rows(call, description.signature.items, description.signature.count, true));
    return print_rows(call, description.details.items, description.details.count, false);
}

static md_status print_json(md_arena *arena, const definitions *selected) {
    json_t *array;
    MD_TRY(md_json_keep(arena, json_array(), &array));
    for (size_t i = 0; i < selected->count; i++)
        MD_TRY(md_opdef_append_json(arena, selected->items[i], array));
    return cli_print_json(array);
}

static md_status print_markdown(cli_call *call, const definitions *selected) {
    md_text *text;
    MD_TRY(md_text_create(call->arena, &text));
    MD_TRY(md_opdefs_write_markdown(call->arena, selected->items, selected->count, text));
    for (md_str rest = md_text_str(text); rest.size;) {
        md_str line = md_str_cut(&rest, '\n');
        cli_print(call, "%.*s", MD_STR_ARG(line));
    }
    return MD_OK;
}

static md_status run(cli_call *call) {
    const ops_options *options = call->options;
    if (options->wants_markdown && call->wants_json)
        return md_error(MD_ERR_USAGE, "give --json or --markdown, not both");
    md_model *model;
    MD_TRY(md_model_create_in(call->arena, &model));
    MD_TRY(md_opdefs_load(model, &options->folders));
    md_str name = call->operands.count ? call->operands.items[0] : MD_STR("");
    if (name.size || options->plugin_folders.count)
        MD_TRY(md_plugins_define(model, &options->plugin_folders, name));
    cli_note_warnings(call, model);
    definitions selected = {0};
    MD_TRY(select_definitions(call->arena, model->opdefs, name, &selected));
    if (call->wants_json)
        return print_json(call->arena, &selected);
    if (options->wants_markdown)
        return print_markdown(call, &selected);
    if (!name.size)
        return print_list(call, &selected);
    for (size_t i = 0; i < selected.count; i++) {
        if (i > 0)
            cli_print_blank();
        MD_TRY(print_definition(call, selected.items[i]));
    }
    return MD_OK;
}

static const md_option own_options[] = {
    {"ops", MD_OPTION_TEXTS, offsetof(ops_options, folders), "DIR",
     "add the operator definitions in this folder or file"},
    {"plugins", MD_OPTION_TEXTS, offsetof(ops_options, plugin_folders), "DIR",
     "look for plugins in this folder too, and list their operators"},
    {"markdown", MD_OPTION_FLAG, offsetof(ops_options, wants_markdown), NULL,
     "write the operator reference"},
    {0},
};

const cli_command cli_ops = {
    .name = "ops",
    .usage = "[NAME]",
    .summary = "list the operators, or show one's definition",
    .examples = "mdconvert ops\n"
                "mdconvert ops Conv\n"
                "mdconvert ops acme.Blur --ops my_ops --json\n",
    .most_operands = 1,
    .shared_options = CLI_JSON,
    .options = own_options,
    .options_size = sizeof(ops_options),
    .run = run,
};
