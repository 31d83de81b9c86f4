#include "ir/residence.h"

#include "base/file.h"
#include "ir/model.h"

enum { RELEASED_BYTES = 1 << 16 };

void md_node_release_weights(const md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        const md_tensor *weight = node->inputs[i] ? node->inputs[i]->initializer : NULL;
        if (weight && weight->size_bytes >= RELEASED_BYTES)
            md_file_release_pages(&node->graph->model->arena, md_tensor_bytes(weight));
    }
}
