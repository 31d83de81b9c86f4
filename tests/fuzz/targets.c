#include "tests/fuzz/fuzz.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 256 << 20 };

/* Importers find a format by its content, so those that share a function differ in their seeds. */
const fuzz_target fuzz_targets[] = {
    {"caffe", fuzz_model},
    {"checkpoint", fuzz_checkpoint},
    {"definitions", fuzz_definitions},
    {"folder", fuzz_folder},
    {"graph", fuzz_graph},
    {"onnx", fuzz_model},
    {"operators", fuzz_operators},
    {"picture", fuzz_picture},
    {"pytorch", fuzz_pytorch},
    {"review", fuzz_review},
    {"rules", fuzz_rules},
    {"tensorflow", fuzz_model},
    {"tensorrt", fuzz_model},
    {"tflite", fuzz_model},
    {"values", fuzz_values},
    {"weights", fuzz_weights},
    {"yaml", fuzz_yaml},
    {0},
};

void fuzz_require(md_status status, const char *what) {
    if (!status)
        return;
    fprintf(stderr, "FINDING: %s: %s\n", what, md_status_message(status));
    abort();
}

static void *counted_resize(void *self, void *block, size_t size_bytes) {
    size_t *live_bytes = self;
    *live_bytes -= malloc_usable_size(block);
    if (size_bytes > MOST_BYTES || *live_bytes + size_bytes > MOST_BYTES)
        fuzz_require(md_out_of_memory(), "it needs over 256 MB");
    block = realloc(block, size_bytes);
    *live_bytes += malloc_usable_size(block);
    return block;
}

static void counted_release(void *self, void *block) {
    *(size_t *)self -= malloc_usable_size(block);
    free(block);
}

md_status fuzz_run(const fuzz_target *target, md_str input) {
    size_t live_bytes = 0;
    const md_allocator allocator = {counted_resize, counted_release, &live_bytes};
    md_arena arena;
    md_arena_init(&arena, &allocator);
    md_status status = target->run(&arena, input);
    md_arena_deinit(&arena);
    if (live_bytes)
        fuzz_require(md_error(MD_ERR_MEMORY, "%zu bytes", live_bytes), "a leak");
    return status;
}

md_status fuzz_split(md_arena *arena, md_str input, md_source *out_files) {
    const md_str mark = MD_STR(FUZZ_FILE_MARK);
    *out_files = (md_source){.arena = arena};
    while (input.size) {
        md_str name = MD_STR("model.yaml");
        if (md_str_starts_with(input, mark.data)) {
            input = md_str_slice(input, mark.size, input.size);
            MD_TRY(md_str_copy(arena, md_str_cut(&input, '\n'), &name));
        }
        md_str bytes = md_str_slice(input, 0, md_str_find(input, mark));
        input = md_str_slice(input, bytes.size, input.size);
        MD_NEED(bytes.data = md_arena_copy(arena, bytes.data, bytes.size, 1));
        MD_TRY(md_source_add(out_files, name, bytes));
    }
    if (!out_files->files.count)
        return md_error(MD_ERR_INVALID, "there is no file");
    md_str first = out_files->files.items[0].name;
    return md_str_copy(arena, md_str_cut(&first, '/'), &out_files->entry);
}
