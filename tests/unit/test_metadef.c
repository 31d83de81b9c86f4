/* What only the library can reach of the metadef file. tests/python has the rest. */
#include "base/file.h"
#include "base/output.h"
#include "exporters/metadef/metadef.h"
#include "importers/metadef/metadef.h"
#include "tests/support/support.h"

#include <stdio.h>

/* Every kind of attribute, in forms that a careless writer would turn into another kind. */
static const char typed_model[] =
    "graph:\n"
    "  inputs: [{name: x, dtype: float32, shape: [N, null, {name: '7'}]}]\n"
    "  constants:\n"
    "    - {name: w, dtype: int8, value: [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17]}\n"
    "  nodes:\n"
    "    - id: a\n"
    "      op: example.Anything\n"
    "      opset: 3\n"
    "      inputs: [x, null, w]\n"
    "      rewrite: risky-1\n"
    "      attrs:\n"
    "        no_ints: []\n"
    "        no_floats: {floats: []}\n"
    "        no_records: {records: []}\n"
    "        number_like: {strings: ['1e3', 'true', '08']}\n"
    "        bytes: !!binary /wAB\n"
    "        payload: nan(0xff800001)\n"
    "        kind: {type: {type: map, dtype: int64, element: {type: unknown}}}\n"
    "        nested: {a: [{b: 1}, {}], c: {d: {e: x}}}\n"
    "        graph_like: {record: {nodes: 3}}\n"
    "        kind_like: {record: {int: 3}}\n"
    "        tensor_like: {records: [{dtype: 1, value: 2}]}\n"
    "        repeated: {record: [{k: 1}, {k: 2.0}]}\n"
    "        complex: {dtype: complex64, value: [[1, 2], [3, 4]]}\n"
    "rewrites:\n"
    "  - {id: safe-1, rule: tidy.safe, risk: exact, status: rejected, replaced: [p]}\n"
    "  - id: risky-1\n"
    "    rule: lift.risky\n"
    "    risk: high\n"
    "    reason: 'off: by a little'\n"
    "    evidence: {max_abs_error: 4.1e-05, cosine: 0.99999999, note: few samples}\n"
    "    status: accepted\n"
    "    reviewer: Zo\xc3\xab\n"
    "    comment: \"two\\nlines\"\n"
    "    seal: '0012'\n"
    "    replaced: [q, a]\n"
    "    was: Mul(x, 2)\n";

typedef struct files {
    md_str typed, written, weights;
} files;

static files make_files(md_arena *arena) {
    const char *folder = temporary_folder(arena);
    files made;
    assert_ok(md_str_format(arena, &made.typed, "%s/typed.yaml", folder));
    assert_ok(md_str_format(arena, &made.written, "%s/model.yaml", folder));
    assert_ok(md_str_format(arena, &made.weights, "%s/model.weights.safetensors", folder));
    assert_ok(md_output_save(arena->allocator, made.typed.data, md_str_of(typed_model)));
    return made;
}

static md_model *import(md_arena *arena, md_str path) {
    md_model *model;
    assert_ok(md_model_create_in(arena, &model));
    assert_ok(md_import_path(model, path.data));
    return model;
}

static md_model *write_typed_model(md_arena *arena, const files *paths) {
    md_model *model = import(arena, paths->typed);
    assert_ok(md_attrs_add_string(&model->arena, &model->recipe, "disable", MD_STR("gelu")));
    assert_ok(md_attrs_copy(&model->arena, &model->graph->first->attrs, &model->meta));
    assert_ok(md_export_metadef(model, paths->written.data, (md_metadef_options){0}));
    return model;
}

static void assert_same_attrs(const md_attrs *got, const md_attrs *expected) {
    assert_int_equal(got->count, expected->count);
    for (size_t i = 0; i < got->count; i++) {
        const md_attr *attr = &got->items[i];
        assert_str(attr->name, expected->items[i].name.data);
        assert_string_equal(md_attr_kind_name(attr->kind, attr->is_list),
                            md_attr_kind_name(expected->items[i].kind, expected->items[i].is_list));
        if (attr->kind == MD_ATTR_RECORD && !attr->is_list)
            assert_same_attrs(attr->records, expected->items[i].records);
        else
            assert_true(md_attr_equal(attr, &expected->items[i]));
    }
}

static void every_kind_of_attribute_survives_in_the_text_and_in_notes(void **state) {
    files paths = make_files(*state);
    const md_model *before = write_typed_model(*state, &paths);
    const md_model *after = import(*state, paths.written);
    const md_node *node = after->graph->first;
    assert_same_attrs(&node->attrs, &before->graph->first->attrs);
    assert_same_attrs(&after->meta, &before->meta);
    assert_same_attrs(&after->recipe, &before->recipe);
    assert_memory_equal(md_attr_string(md_attrs_find(&node->attrs, "bytes")).data, "\xff\0\1", 3);
    assert_memory_equal(md_attrs_find(&node->attrs, "payload")->floats, "\1\0\x80\xff", 4);
    assert_int_equal(node->opset, 3);
    const md_type *type = after->graph->input_ports.items[0].declared;
    assert_true(md_dim_is_unknown(type->dims[1]));
    assert_str(md_dim_name(type->dims[2]), "7");
}

static void the_journal_is_read_without_the_weights(void **state) {
    files paths = make_files(*state);
    write_typed_model(*state, &paths);
    assert_int_equal(remove(paths.weights.data), 0);
    md_metadef_file file;
    md_journal journal;
    assert_ok(md_metadef_open(*state, paths.written.data, &file));
    assert_ok(md_metadef_read_journal(&file, *state, &journal));
    assert_int_equal(journal.count, 2);
    const md_rewrite *risky = journal.items[0];
    assert_int_equal(risky->verdict, MD_VERDICT_ACCEPTED);
    assert_str(risky->reason, "off: by a little");
    assert_true(risky->evidence.max_abs_error == 4.1e-05 && risky->evidence.cosine == 0.99999999);
    assert_str(risky->evidence.note, "few samples");
    assert_str(risky->reviewer, "Zo\xc3\xab");
    assert_str(risky->comment, "two\nlines");
    assert_str(risky->seal, "0012");
    assert_str(risky->replaced.items[1], "a");
    assert_str(risky->was, "Mul(x, 2)");
    assert_str(journal.items[1]->rule, "tidy.safe");
}

static void without_weights_a_constant_is_known_by_its_hash(void **state) {
    files paths = make_files(*state);
    const md_model *before = write_typed_model(*state, &paths);
    assert_int_equal(remove(paths.weights.data), 0);
    md_metadef_file file;
    md_model *model;
    assert_ok(md_metadef_open(*state, paths.written.data, &file));
    assert_ok(md_model_create_in(*state, &model));
    assert_ok(md_metadef_read_model(&file, MD_WITHOUT_WEIGHTS, model));
    const md_tensor *tensor = model->graph->first_constant->initializer;
    assert_int_equal(tensor->count, 17);
    assert_int_equal(md_tensor_hash(tensor),
                     md_tensor_hash(before->graph->first_constant->initializer));
    assert_ptr_equal(model->graph->first->rewrite, model->journal.items[0]);
    assert_fails(md_tensor_load(*state, tensor, &tensor), "without its weights");
    assert_fails(md_export_metadef(model, paths.written.data, (md_metadef_options){0}),
                 "without its weights");
}

static void the_stored_source_imports_again(void **state) {
    files paths = make_files(*state);
    write_typed_model(*state, &paths);
    assert_int_equal(remove(paths.typed.data), 0);
    md_metadef_file file;
    md_model *model;
    assert_ok(md_metadef_open(*state, paths.written.data, &file));
    assert_ok(md_model_create_in(*state, &model));
    assert_ok(md_metadef_read_source(&file, model));
    assert_str(md_attr_string(md_attrs_find(&model->recipe, "disable")), "gelu");
    assert_ok(md_import_source(model));
    assert_str(model->graph->first->op, "example.Anything");
}

static void names_that_would_be_read_back_wrongly_are_refused(void **state) {
    files paths = make_files(*state);
    md_model *model = import(*state, paths.typed);
    model->graph->first_constant->name = MD_STR("x");
    assert_fails(md_export_metadef(model, paths.written.data, (md_metadef_options){0}),
                 "two values are named 'x'");
    assert_int_equal(md_file_kind_of(paths.weights.data), MD_FILE_ABSENT);
}

static md_status rewrite_in_place(const md_allocator *allocator, void *path) {
    md_model *model;
    MD_TRY(md_model_create(allocator, &model));
    md_status status = md_import_path(model, path);
    if (!status)
        status = md_export_metadef(model, path, (md_metadef_options){.lists_edges = true});
    md_model_destroy(model);
    return status;
}

static void a_lack_of_memory_leaves_the_pair_readable(void **state) {
    files paths = make_files(*state);
    write_typed_model(*state, &paths);
    fail_each_allocation(rewrite_in_place, (void *)paths.written.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(every_kind_of_attribute_survives_in_the_text_and_in_notes),
        arena_test(the_journal_is_read_without_the_weights),
        arena_test(without_weights_a_constant_is_known_by_its_hash),
        arena_test(the_stored_source_imports_again),
        arena_test(names_that_would_be_read_back_wrongly_are_refused),
        arena_test(a_lack_of_memory_leaves_the_pair_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
