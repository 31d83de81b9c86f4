#include "pipeline/diff/diff.h"

#include "cli/print.h"

static const struct {
    const char *sign, *word;
} kinds[] = {
    [MD_ADDED] = {"+", "added"},
    [MD_REMOVED] = {"-", "removed"},
    [MD_CHANGED] = {"~", "changed"},
    [MD_RENAMED] = {"=", "renamed"},
};

static json_t *text_or_null(const md_allocator *allocator, md_str text) {
    return text.size ? md_json_string(allocator, text) : json_null();
}

static md_status append_changes(const md_allocator *allocator, const md_changes *changes,
                                json_t *array) {
    for (size_t i = 0; i < changes->count; i++) {
        const md_change *change = &changes->items[i];
        json_t *entry =
            json_pack("{ss ss}", "change", kinds[change->kind].word, "part", change->part);
        MD_TRY(md_json_append(array, entry));
        const struct {
            const char *key;
            md_str text;
        } fields[] = {
            {"a", change->names[0]},       {"b", change->names[1]},      {"field", change->field},
            {"before", change->values[0]}, {"after", change->values[1]}, {"note", change->note},
        };
        for (size_t j = 0; j < MD_COUNT_OF(fields); j++)
            MD_TRY(md_json_set(allocator, entry, md_str_of(fields[j].key),
                               text_or_null(allocator, fields[j].text)));
    }
    return MD_OK;
}

static md_status print_json(md_arena *arena, const md_diff *diff) {
    json_t *root = json_pack("{sb sI s[] s[]}", "same", diff->changes.count == 0, "matched_nodes",
                             (json_int_t)diff->matched_count, "changes", "renamed");
    MD_TRY(md_json_keep(arena, root, &root));
    MD_TRY(append_changes(arena->allocator, &diff->changes, json_object_get(root, "changes")));
    MD_TRY(append_changes(arena->allocator, &diff->renamings, json_object_get(root, "renamed")));
    return cli_print_json(root);
}

/* "a -> b", or the one text if the other is empty or the same. */
static void add_pair(md_text *line, const char *before, const md_str pair[2]) {
    bool has_both = pair[0].size && pair[1].size && !md_str_equal(pair[0], pair[1]);
    md_text_add(line, pair[0].size || pair[1].size ? before : "");
    md_text_add_str(line, pair[0]);
    md_text_add(line, has_both ? " -> " : "");
    if (has_both || !pair[0].size)
        md_text_add_str(line, pair[1]);
}

static md_status print_changes(cli_call *call, const md_changes *changes) {
    md_text *line;
    MD_TRY(md_text_create(call->arena, &line));
    for (size_t i = 0; i < changes->count; i++) {
        const md_change *change = &changes->items[i];
        md_text_clear(line);
        add_pair(line, " ", change->names);
        md_text_add(line, change->field.size ? ", " : "");
        md_text_add_str(line, change->field);
        add_pair(line, ": ", change->values);
        md_text_add(line, change->note.size ? "; " : "");
        md_text_add_str(line, change->note);
        MD_TRY(md_text_status(line));
        cli_print(call, "%s %-9s%.*s", kinds[change->kind].sign, change->part,
                  MD_STR_ARG(md_text_str(line)));
    }
    return MD_OK;
}

static md_status print_text(cli_call *call, const md_diff *diff) {
    MD_TRY(print_changes(call, &diff->changes));
    MD_TRY(print_changes(call, &diff->renamings));
    size_t count = diff->changes.count;
    if (count)
        cli_print(call, "%zu change%s; %zu node%s matched.", count, cli_plural(count),
                  diff->matched_count, cli_plural(diff->matched_count));
    else
        cli_print(call, "No change in %zu node%s.", diff->matched_count,
                  cli_plural(diff->matched_count));
    return MD_OK;
}

static md_status run(cli_call *call) {
    const char *paths[] = {call->operands.items[0].data, call->operands.items[1].data};
    md_diff diff;
    MD_TRY(md_diff_files(call->arena, paths, &call->conversion, &diff));
    for (size_t i = 0; i < diff.notes.count; i++)
        cli_note(call, "%s", diff.notes.items[i].data);
    call->answer_is_no = diff.changes.count > 0;
    return call->wants_json ? print_json(call->arena, &diff) : print_text(call, &diff);
}

const cli_command cli_diff = {
    .name = "diff",
    .usage = "A B",
    .summary = "list the inputs, outputs, nodes, attributes and weights that differ",
    .details = "Nodes are matched by structure, so renaming alone is no change.\n"
               "The exit status is 3 if there is a change.\n",
    .examples = "mdconvert diff old.onnx new.onnx\n"
                "mdconvert diff model.tflite model.yaml --json\n",
    .least_operands = 2,
    .most_operands = 2,
    .shared_options = CLI_JSON | CLI_LOADS | CLI_REWRITES,
    .run = run,
};
