/* The parts of a definition that all its versions share. */
#include "ir/opdef/compile.h"

#include "base/embedded.h"
#include "ir/op_code.h"
#include "ir/opset/change.h"

#include <limits.h>

#define OPERATOR_KEYS                                                                              \
    "name category description binds versions until successor commutative random types inputs "    \
    "outputs attributes semantic backend cost fusion"
#define PRECISIONS "fp64 fp32 tf32 fp16 bf16 fp8 int64 int32 int16 int8 uint8 int4"

static md_status load_type_groups(md_opdefs *opdefs) {
    if (opdefs->type_groups)
        return MD_OK;
    const md_embedded_item *item =
        md_embedded_find(&md_embedded_operators, "type_groups", MD_STR(""));
    const md_yaml *tree;
    MD_TRY(md_embedded_decode(opdefs->arena, item, &tree));
    opdefs->type_groups = md_yaml_get(tree, "type_groups");
    return MD_OK;
}

static const md_yaml *own_or_default(const md_yaml *own, const md_yaml *defaults, const char *key) {
    return md_yaml_get(own, key) ? md_yaml_get(own, key) : md_yaml_get(defaults, key);
}

static md_status read_text(const md_yaml *node, md_str *out_text) {
    return md_yaml_is_null(node) ? MD_OK : md_yaml_to_str(node, out_text);
}

static md_status read_operator_name(const md_yaml *node, md_str *out_name) {
    MD_TRY(md_yaml_to_str(node, out_name));
    if (out_name->size == 0 || strcspn(node->text, " \t\n") != out_name->size)
        return md_yaml_error(node, "expected an operator's name, such as acme.Blur");
    return MD_OK;
}

static md_status read_identity(const md_opdef_text *text, md_opdef *def) {
    const md_yaml *name;
    MD_TRY(md_yaml_require(text->tree, "name", &name));
    MD_TRY(read_operator_name(name, &def->name));
    if (md_yaml_get(text->tree, "binds"))
        MD_TRY(read_operator_name(md_yaml_get(text->tree, "binds"), &def->binds));
    MD_TRY(read_text(own_or_default(text->tree, text->defaults, "category"), &def->category));
    MD_TRY(md_read_count(text->tree, "until", INT_MAX, &def->until));
    return md_read_flag(text->tree, "commutative", 1, &def->is_commutative);
}

static md_status read_signatures(md_opdefs *opdefs, md_opdef *def) {
    const md_yaml *versions = md_yaml_get(def->source, "versions");
    size_t count = md_yaml_item_count(versions);
    int64_t previous = 0;
    for (size_t i = 0; i < count || i == 0; i++) {
        int64_t version = 1;
        if (count)
            MD_TRY(md_yaml_to_int(md_yaml_item(versions, i), &version));
        if (version <= previous || version >= INT_MAX)
            return md_yaml_error(versions, "versions must rise, from 1 on");
        previous = version;
        md_signature signature = {.version = (int)version};
        MD_TRY(md_signature_compile(opdefs, def->source, &signature));
        MD_PUSH(opdefs->arena, &def->signatures, signature);
    }
    return MD_OK;
}

static md_status read_randomness(md_opdef *def) {
    const md_port_defs *inputs = &md_opdef_newest(def)->inputs;
    md_str input = md_yaml_str(md_yaml_get(def->source, "random"));
    if (md_ports_find(inputs, input) == inputs->count)
        return md_read_flag(def->source, "random", 1, &def->is_random);
    def->is_random = true;
    def->random_input = input;
    return MD_OK;
}

static md_status read_successor(md_opdefs *opdefs, md_opdef *def) {
    const md_yaml *name = md_yaml_get(def->source, "successor");
    if (!name)
        return MD_OK;
    if (!def->is_builtin)
        return md_yaml_error(name, "only a built-in operator may have a successor");
    MD_TRY(md_opdefs_find(opdefs, md_yaml_str(name), &def->successor));
    return def->successor ? MD_OK : md_yaml_error(name, "the successor is not defined");
}

static md_status read_meaning(const md_opdef_text *text, md_opdef *def) {
    const md_yaml *semantic = md_yaml_get(text->tree, "semantic");
    if (semantic) {
        MD_TRY(md_yaml_expect(semantic, MD_YAML_MAP));
        MD_TRY(md_yaml_check_keys(semantic, "formula reference precision_profile"));
    }
    MD_TRY(read_text(md_yaml_get(semantic, "formula"), &def->formula));
    def->precision_profile =
        own_or_default(semantic, md_yaml_get(text->defaults, "semantic"), "precision_profile");
    if (!def->precision_profile)
        return MD_OK;
    MD_TRY(md_yaml_expect(def->precision_profile, MD_YAML_MAP));
    return md_yaml_check_keys(def->precision_profile, PRECISIONS);
}

/* Keys beyond these two and `kernel` are the device's limits, which its back end reads. */
static md_status check_device(const md_yaml *device) {
    MD_TRY(md_yaml_expect(device, MD_YAML_MAP));
    const md_yaml *layout = md_yaml_get(device, "memory_layout");
    if (layout)
        MD_TRY(md_expect_word(layout, "any row_major NCHW NHWC NC1HWC0 FRACTAL_Z", "layout"));
    const md_yaml *precision = md_yaml_get(device, "precision");
    if (!precision)
        return MD_OK;
    MD_TRY(md_yaml_expect(precision, MD_YAML_MAP));
    MD_TRY(md_yaml_check_keys(precision, "input weight accumulator output"));
    for (size_t i = 0; i < precision->count; i++)
        MD_TRY(md_expect_word(md_yaml_value(precision, i), PRECISIONS, "precision"));
    return MD_OK;
}

static md_status read_hardware(const md_opdef_text *text, md_opdef *def) {
    def->backend = own_or_default(text->tree, text->defaults, "backend");
    if (def->backend)
        MD_TRY(md_yaml_expect(def->backend, MD_YAML_MAP));
    for (size_t i = 0; def->backend && i < def->backend->count; i++)
        MD_TRY(check_device(md_yaml_value(def->backend, i)));
    def->fusion = own_or_default(text->tree, text->defaults, "fusion");
    if (md_yaml_is(def->fusion, MD_YAML_SCALAR))
        return md_expect_word(def->fusion, "none low medium high", "fusion");
    return MD_OK;
}

md_status md_opdef_compile(md_opdefs *opdefs, const md_opdef_text *text, md_opdef **out_def) {
    MD_TRY(md_yaml_expect(text->tree, MD_YAML_MAP));
    MD_TRY(md_yaml_check_keys(text->tree, OPERATOR_KEYS));
    MD_TRY(load_type_groups(opdefs));
    md_opdef *def;
    MD_NEW(opdefs->arena, def, 1);
    *def = (md_opdef){.file = text->file, .source = text->tree, .is_builtin = text->is_builtin};
    MD_TRY(read_identity(text, def));
    MD_TRY(read_signatures(opdefs, def));
    MD_TRY(read_randomness(def));
    MD_TRY(read_successor(opdefs, def));
    MD_TRY(read_meaning(text, def));
    MD_TRY(read_hardware(text, def));
    MD_TRY(md_opdef_compile_expressions(opdefs, def));
    if (def->is_builtin) {
        def->is_semantic = md_str_starts_with(def->file, "ir/ops/semantic/");
        def->code = md_op_code_find(def->name);
        def->change = md_opset_change_find(def->name);
    }
    *out_def = def;
    return MD_OK;
}
