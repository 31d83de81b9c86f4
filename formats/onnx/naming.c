#include "formats/onnx/naming.h"

#include "ir/domain.h"

#define DEFAULT_PREFIX "onnx"
#define CLASH_PREFIX "custom."

static bool is_own(md_str domain) {
    return md_domain_is_semantic(domain) || md_domain_is_imported(domain);
}

static bool is_default(md_str domain) {
    return !domain.size || md_str_is(domain, "ai.onnx");
}

static bool clashes(md_str domain) {
    md_str head = md_str_cut(&domain, '.');
    return is_own(head) || md_str_is(head, DEFAULT_PREFIX);
}

static bool take_prefix(md_str *text, md_str prefix) {
    if (!md_str_equal(md_str_slice(*text, 0, prefix.size), prefix))
        return false;
    *text = md_str_slice(*text, prefix.size, text->size);
    return true;
}

/* False if the operator is not in that domain, as when someone has edited it. */
static bool take_domain(md_str *op, md_str domain) {
    return (!clashes(domain) || take_prefix(op, MD_STR(CLASH_PREFIX))) &&
           take_prefix(op, is_default(domain) ? MD_STR(DEFAULT_PREFIX) : domain) &&
           take_prefix(op, MD_STR("."));
}

md_onnx_name md_onnx_split_name(md_str op, const md_attrs *meta) {
    const md_attr *noted = md_attrs_find(meta, "domain");
    md_onnx_name name = {md_attr_string(noted), op};
    if (noted && take_domain(&name.type, name.domain))
        return name;
    size_t dot = md_str_find_last(op, '.');
    if (dot == MD_STR_NOT_FOUND)
        return (md_onnx_name){MD_STR(""), op};
    name = (md_onnx_name){md_str_slice(op, 0, dot), md_str_slice(op, dot + 1, op.size)};
    if (md_str_is(name.domain, DEFAULT_PREFIX))
        name.domain = MD_STR("");
    return name;
}

md_status md_onnx_join_name(md_arena *arena, md_onnx_name name, md_attrs *meta, md_str *out_op) {
    md_str prefix = is_default(name.domain) ? MD_STR(DEFAULT_PREFIX) : name.domain;
    if (clashes(name.domain))
        MD_TRY(md_str_join(arena, MD_STR(CLASH_PREFIX), "", prefix, &prefix));
    MD_TRY(md_str_join(arena, prefix, ".", name.type, out_op));
    if (md_str_equal(md_onnx_split_name(*out_op, NULL).domain, name.domain))
        return MD_OK;
    MD_TRY(md_str_copy(arena, name.domain, &name.domain));
    return md_attrs_add_string(arena, meta, "domain", name.domain);
}

bool md_onnx_is_foreign(md_str op) {
    return is_own(md_str_cut(&op, '.'));
}

int md_onnx_ir_version_of_opset(int opset) {
    /* The first opset of each IR version, from version 4 on. */
    static const int first_opsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25};
    int version = 3;
    for (size_t i = 0; i < MD_COUNT_OF(first_opsets); i++)
        version += opset >= first_opsets[i];
    return version;
}
