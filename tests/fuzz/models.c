/* Targets that take a model through import, shapes, rules, the evaluator and the writers. */
#include "tests/fuzz/fuzz.h"

#include "exporters/metadef/metadef.h"
#include "importers/importer.h"
#include "ir/check.h"
#include "ir/infer.h"
#include "ir/names.h"
#include "ir/opdef/user.h"
#include "ir/verify.h"
#include "ir/walk.h"
#include "patterns/example.h"
#include "patterns/expand.h"
#include "patterns/retarget.h"
#include "patterns/rewrite.h"

/* Rewriting is most of the cost, and a larger graph finds nothing more in an importer. */
enum { MOST_REWRITTEN_NODES = 12, GUESSES = 8 };

static md_status load(md_model *model, const md_source *files) {
    model->source = *files;
    model->source.arena = &model->arena;
    MD_TRY(md_import_source(model));
    return md_infer_model(model);
}

static md_status write_yaml(md_arena *arena, md_model *model) {
    md_str text;
    const md_yaml *documents;
    if (model->is_rewritten)
        MD_TRY(md_model_unshadow_names(model));
    MD_TRY(md_metadef_render(model, arena, (md_metadef_options){0}, &text));
    fuzz_require(md_yaml_parse(arena, text, &documents), "our own YAML does not parse");
    return MD_OK;
}

static md_status rewrite_and_run(md_arena *arena, md_model *model,
                                 const md_rewrite_settings *settings) {
    fuzz_trial trial;
    MD_TRY(fuzz_try(arena, model, MD_SPREAD_USUAL, &trial));
    MD_TRY(md_rewrite_model(model, settings));
    /* A user's rule may well be wrong. */
    trial.is_binding &=
        !settings->rule_files.count || md_str_is(settings->rule_files.items[0].text, "[]");
    fuzz_require(md_model_verify(model), "rewriting broke the graph");
    MD_TRY(fuzz_try_again(arena, model, &trial));
    MD_TRY(write_yaml(arena, model));
    return md_model_expand(model);
}

static md_status convert(md_arena *arena, const md_source *files) {
    md_model *model;
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(load(model, files));
    if (md_graph_total_nodes(model->graph) > MOST_REWRITTEN_NODES)
        return write_yaml(arena, model);
    return rewrite_and_run(arena, model, &(md_rewrite_settings){0});
}

md_status fuzz_model(md_arena *arena, md_str input) {
    md_source files;
    MD_TRY(fuzz_split(arena, input, &files));
    return convert(arena, &files);
}

static void add_number(md_text *text, uint64_t number, size_t size_bytes) {
    md_text_add_str(text, (md_str){(const char *)&number, size_bytes});
}

static void add_zeros(md_text *text, size_t count) {
    while (count--)
        md_text_add_char(text, 0);
}

/* A zip file with no more in it than our reader needs. */
static md_status pack(md_arena *arena, const md_source *files, md_str *out_zip) {
    md_text *zip;
    md_text *directory;
    MD_TRY(md_text_create(arena, &zip));
    MD_TRY(md_text_create(arena, &directory));
    for (size_t i = 0; i < files->files.count; i++) {
        const md_source_file *file = &files->files.items[i];
        md_text_add(directory, "PK\1\2");
        add_zeros(directory, 16);
        add_number(directory, file->bytes.size, 4);
        add_number(directory, file->bytes.size, 4);
        add_number(directory, file->name.size, 2);
        add_zeros(directory, 12);
        add_number(directory, zip->size, 4);
        md_text_add_str(directory, file->name);
        md_text_add(zip, "PK\3\4");
        add_zeros(zip, 26);
        md_text_add_str(zip, file->bytes);
    }
    size_t directory_offset = zip->size;
    md_text_add_str(zip, md_text_str(directory));
    md_text_add(zip, "PK\5\6");
    add_zeros(zip, 6);
    add_number(zip, files->files.count, 2);
    add_number(zip, directory->size, 4);
    add_number(zip, directory_offset, 4);
    add_zeros(zip, 2);
    *out_zip = md_text_str(zip);
    return md_text_status(zip);
}

/* One file is the archive itself. Several are its members, which may then change their size. */
md_status fuzz_pytorch(md_arena *arena, md_str input) {
    md_source members;
    MD_TRY(fuzz_split(arena, input, &members));
    if (members.files.count == 1)
        return convert(arena, &members);
    md_source files = {.arena = arena, .entry = MD_STR("model.pt2")};
    md_str zip;
    MD_TRY(pack(arena, &members, &zip));
    MD_TRY(md_source_add(&files, files.entry, zip));
    return convert(arena, &files);
}

static md_status check_and_convert(md_arena *arena, md_model *model, const md_source *files) {
    md_check_report report;
    MD_TRY(load(model, files));
    MD_TRY(md_model_check(model, arena, &report));
    MD_TRY(rewrite_and_run(arena, model, &(md_rewrite_settings){0}));
    /* A change of opset loads every rule again, so only one input in eight gets one. */
    int opset = 7 + (int)(files->files.items[0].bytes.size % 160);
    return opset <= MD_NEWEST_OPSET ? md_model_retarget(model, opset) : MD_OK;
}

/* Shapes and kernels alone, which is many times faster than with the rules. */
md_status fuzz_operators(md_arena *arena, md_str input) {
    md_source files;
    md_model *model;
    MD_TRY(fuzz_split(arena, input, &files));
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(load(model, &files));
    MD_TRY(fuzz_try(arena, model, MD_SPREAD_WIDE, &(fuzz_trial){0}));
    return fuzz_try(arena, model, MD_SPREAD_POSITIVE, &(fuzz_trial){0});
}

md_status fuzz_graph(md_arena *arena, md_str input) {
    md_source files;
    md_model *model;
    MD_TRY(fuzz_split(arena, input, &files));
    MD_TRY(md_model_create_in(arena, &model));
    return check_and_convert(arena, model, &files);
}

/* A graph, and then a file of definitions. */
md_status fuzz_definitions(md_arena *arena, md_str input) {
    md_source files;
    md_model *model;
    md_attr *stored;
    MD_TRY(fuzz_split(arena, input, &files));
    MD_TRY(md_model_create_in(arena, &model));
    const md_source_file *last = &files.files.items[files.files.count - 1];
    MD_TRY(md_attrs_add(&model->arena, &model->recipe, MD_STR("operator_definitions"),
                        MD_ATTR_RECORD, true, 1, &stored));
    MD_TRY(md_attrs_add_string(&model->arena, stored->records, "file", last->name));
    MD_TRY(md_attrs_add_string(&model->arena, stored->records, "text", last->bytes));
    MD_TRY(md_opdefs_sync_recipe(model));
    return check_and_convert(arena, model, &files);
}

/* A rewrite test's graph, or else one that is guessed from the first rule's pattern. */
static md_status build_example(md_arena *arena, md_model *model, const md_source *files) {
    const md_source_file *last = &files->files.items[files->files.count - 1];
    if (files->files.count > 1) {
        const md_yaml *documents;
        MD_TRY(md_yaml_parse(arena, files->files.items[0].bytes, &documents));
        if (!documents->count)
            return md_error(MD_ERR_INVALID, "there is no example");
        MD_TRY(md_yaml_expect(documents->items, MD_YAML_MAP));
        return md_example_build(model, arena, documents->items);
    }
    md_ruleset set = {.model = model};
    md_random random = {1};
    MD_TRY(md_ruleset_add_file(&set, last->name, last->bytes));
    for (int i = 0; i < GUESSES && set.rules.count; i++) {
        md_status misfit = md_example_guess(model, arena, set.rules.items[0], &random);
        if (!misfit)
            return MD_OK;
        MD_TRY(md_status_forgive(misfit));
    }
    return md_error(MD_ERR_INVALID, "no guess fits");
}

/* Perhaps an example, and then a file of rules. */
md_status fuzz_rules(md_arena *arena, md_str input) {
    md_source files;
    md_model *model;
    md_rewrite_settings settings = {0};
    MD_TRY(fuzz_split(arena, input, &files));
    MD_TRY(md_model_create_in(arena, &model));
    const md_source_file *last = &files.files.items[files.files.count - 1];
    MD_PUSH(arena, &settings.rule_files, (md_rule_file){last->name, last->bytes});
    MD_TRY(build_example(arena, model, &files));
    return rewrite_and_run(arena, model, &settings);
}
