#include "formats/tensorflow/table.h"
#include "importers/importer.h"
#include "tests/support/support.h"

static void add_block(md_text *file, const md_crc32c *crc, md_str block_and_compression) {
    uint32_t sum = md_crc32c_masked(crc, block_and_compression);
    md_text_add_str(file, block_and_compression);
    md_text_add_str(file, (md_str){(const char *)&sum, sizeof sum});
}

/* A table whose one block of entries is `packed`, compressed with Snappy. */
static md_status read_packed(md_arena *arena, md_str packed, md_map *entries) {
    md_crc32c crc;
    md_text *file;
    md_crc32c_init(&crc);
    MD_TRY(md_text_create(arena, &file));
    MD_TRY(md_str_join(arena, packed, "\1", MD_STR(""), &packed));
    add_block(file, &crc, packed);
    const char index[] = {0, 1, 2, 'z', 0, (char)(packed.size - 1), 0, 0, 0, 0, 0};
    const char footer[40] = {0, 0, (char)file->size, sizeof index - 1};
    add_block(file, &crc, (md_str){index, sizeof index});
    md_text_add_str(file, (md_str){footer, sizeof footer});
    md_text_add(file, MD_TF_TABLE_MAGIC);
    return md_tf_table_read(arena, &crc, md_text_str(file), entries);
}

static void compressed_tables_of_old_checkpoints_are_read(void **state) {
    md_map entries = {0};
    /* 19 bytes: six as they are, nine from two back, one as it is, and three from one back. */
    assert_ok(read_packed(*state, MD_STR("\x13\x14\0\1\x0bkab\x15\2\0\0\x0a\1\0"), &entries));
    assert_str(*(md_str *)md_map_get(&entries, MD_STR("k")), "abababababa");
    assert_fails(read_packed(*state, MD_STR("\x13\x14\0\1\x0bkab\x15\7"), &entries), "malformed");
    assert_fails(read_packed(*state, MD_STR("\x07\x14\0\1\x0bkab\x15\2"), &entries), "malformed");
    assert_fails(read_packed(*state, MD_STR("\xff\xff\xff\x7f\0\0"), &entries), "wrong size");
}

static md_status import_path(const md_allocator *allocator, void *path) {
    md_model *model;
    MD_TRY(md_model_create(allocator, &model));
    md_status status = md_import_path(model, path);
    md_model_destroy(model);
    return status;
}

static void a_lack_of_memory_is_reported(void **state) {
    fail_each_allocation(import_path, "corpus/tensorflow/saved_keras/model");
    fail_each_allocation(import_path, "corpus/tensorflow/tensor_arrays/model.pb");
    fail_each_allocation(import_path, "corpus/tensorflow/checkpoint_single_file/model.ckpt.meta");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(compressed_tables_of_old_checkpoints_are_read),
        arena_test(a_lack_of_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
