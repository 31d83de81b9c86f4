#include "backends/accumulator.h"

bool md_task_sums_products(const md_task *task) {
    static const char *const categories[] = {"convolution", "linear", "attention", "filter",
                                             "color"};
    if (md_task_is(task, "nn.RotaryEmbedding") || md_task_is(task, "onnx.RotaryEmbedding"))
        return false;
    for (size_t i = 0; i < MD_COUNT_OF(categories); i++)
        if (md_str_is(task->view->def->category, categories[i]))
            return true;
    return false;
}
