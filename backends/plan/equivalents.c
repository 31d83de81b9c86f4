#include "backends/plan/equivalents.h"

#include "base/embedded.h"
#include "ir/expr/body.h"
#include "ir/ops/linear/einsum.h"

static const md_embedded_item *find(const md_task *task) {
    return md_embedded_find(&md_embedded_operators, "equivalent", task->op);
}

bool md_task_has_equivalent(const md_task *task) {
    return md_task_is(task, "onnx.Einsum") || find(task);
}

md_status md_equivalent_build(md_builder *builder, const md_task *task, md_value **out_result) {
    if (md_task_is(task, "onnx.Einsum"))
        return md_einsum_build_products(builder, task->view, out_result);
    const md_yaml *tree;
    md_opdef def = *task->view->def;
    md_view view = *task->view;
    view.def = &def;
    MD_TRY(md_embedded_decode(builder->arena, find(task), &tree));
    MD_TRY(md_body_compile(builder->arena, tree, "result", &def.body));
    return md_body_expand(builder, &view, view.inputs, out_result);
}
