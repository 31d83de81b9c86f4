#include "ir/residence.h"

#include "base/file.h"
#include "ir/model.h"

enum { RELEASED_BYTES = 1 << 16, ALWAYS_COPIED_BYTES = 1 << 18 };
static const uint64_t HUGE_SOURCE_BYTES = UINT64_C(1) << 31;

void md_node_release_weights(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const md_tensor *weight = node->inputs[i] ? node->inputs[i]->initializer : NULL;
        if (weight && weight->size_bytes >= RELEASED_BYTES)
            md_file_release_pages(&node->graph->model->arena, md_tensor_bytes(weight));
    }
}

bool md_model_may_copy_weight(const md_model *model, size_t size_bytes) {
    if (size_bytes <= ALWAYS_COPIED_BYTES)
        return true;
    uint64_t source_bytes = 0;
    for (size_t i = 0; i < model->source.files.count; i++)
        source_bytes += model->source.files.items[i].bytes.size;
    return source_bytes < HUGE_SOURCE_BYTES;
}
