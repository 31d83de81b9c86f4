/* .npy and .pb files. */
#include "base/file.h"
#include "base/path.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "tests/support/support.h"

typedef struct scratch_file {
    md_str path;
    md_output *output;
} scratch_file;

static scratch_file open_scratch(md_arena *arena) {
    scratch_file file;
    assert_ok(md_path_join(arena, md_str_of(temporary_folder(arena)), MD_STR("value"), &file.path));
    assert_ok(md_output_create(arena, file.path.data, &file.output));
    return file;
}

static md_str close_scratch(md_arena *arena, scratch_file file) {
    md_str bytes;
    assert_ok(md_output_commit(file.output));
    assert_ok(md_file_map(arena, file.path.data, &bytes));
    return bytes;
}

static md_status read_npy(md_arena *arena, const char *type, const char *order, const char *shape,
                          md_str data, const md_tensor **out_tensor) {
    md_str header;
    md_str file;
    assert_ok(md_str_format(arena, &header, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n",
                            type, order, shape));
    const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)header.size, 0};
    assert_ok(md_str_join(arena, (md_str){start, sizeof start}, header.data, data, &file));
    return md_npy_read(arena, file, out_tensor);
}

static void a_big_endian_fortran_array_is_put_in_order(void **state) {
    const md_tensor *tensor;
    assert_ok(
        read_npy(*state, "'>i2'", "True", "(2, 3)", MD_STR("\0\0\0\3\0\1\0\4\0\2\0\5"), &tensor));
    assert_int_equal(tensor->dtype, MD_INT16);
    assert_int_equal(tensor->dims[1], 3);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(md_tensor_int(tensor, i), i);
}

static void npy_files_that_cannot_be_read_say_why(void **state) {
    const md_tensor *tensor;
    md_str data = MD_STR("1234");
    assert_fails(read_npy(*state, "'<f4'", "False", "(2,)", data, &tensor), "holds 4 bytes");
    assert_fails(read_npy(*state, "'|O'", "False", "(1,)", data, &tensor), "pickled");
    assert_fails(read_npy(*state, "'<V2'", "False", "(2,)", data, &tensor), "'<V2'");
    assert_fails(read_npy(*state, "[('a', '<f4')]", "False", "(1,)", data, &tensor), "plain type");
    assert_fails(read_npy(*state, "'<f4'", "False", "(x,)", data, &tensor), "shape");
    assert_fails(md_npy_read(*state, MD_STR("\x93NUMPY\1\0\xff\0{}"), &tensor), "cut short");
}

static void strings_and_scalars_survive_npy(void **state) {
    md_tensor *tensors[2];
    assert_ok(md_tensor_of_scalar(*state, MD_FLOAT16, 1.5, &tensors[0]));
    assert_ok(md_tensor_create(*state, MD_STRING, 1, &(int64_t){2}, &tensors[1]));
    ((md_str *)tensors[1]->data)[1] = MD_STR("né 😀");
    for (size_t i = 0; i < MD_COUNT_OF(tensors); i++) {
        const md_tensor *back;
        scratch_file file = open_scratch(*state);
        assert_ok(md_npy_write(*state, tensors[i], file.output));
        md_str bytes = close_scratch(*state, file);
        assert_int_equal(md_str_find(bytes, MD_STR("\n")) % 64, 63);
        assert_ok(md_npy_read(*state, bytes, &back));
        assert_true(md_tensor_equal(back, tensors[i]));
    }
}

static void each_kind_of_value_survives_pb(void **state) {
#define TENSOR "\x08\x02\x10\x02\x4a\x02\x07\x09" /* uint8[2] */
    const struct {
        md_type_kind kind;
        size_t count;
        md_str bytes;
    } cases[] = {
        {MD_TYPE_TENSOR, 0, MD_STR(TENSOR)},
        {MD_TYPE_SEQUENCE, 0, MD_STR("\x10\x01")},
        {MD_TYPE_SEQUENCE, 2, MD_STR("\x10\x01\x1a\x08" TENSOR "\x1a\x08" TENSOR)},
        {MD_TYPE_OPTIONAL, 0, MD_STR("\x10\x00")},
        {MD_TYPE_OPTIONAL, 1, MD_STR("\x10\x03\x2a\x0c\x10\x01\x1a\x08" TENSOR)},
        {MD_TYPE_MAP, 1, MD_STR("\x10\x07\x18\x05\x2a\x0c\x10\x01\x1a\x08" TENSOR)},
        {MD_TYPE_MAP, 1, MD_STR("\x10\x08\x22\x01k\x2a\x0c\x10\x01\x1a\x08" TENSOR)},
    };
    for (size_t i = 0; i < MD_COUNT_OF(cases); i++) {
        md_object object;
        assert_ok(md_onnx_read_value(*state, cases[i].bytes, cases[i].kind, &object));
        assert_int_equal(object.kind, cases[i].kind);
        assert_int_equal(object.count, cases[i].count);
        scratch_file file = open_scratch(*state);
        assert_ok(md_onnx_write_value(*state, MD_STR(""), &object, file.output));
        assert_true(md_str_equal(close_scratch(*state, file), cases[i].bytes));
    }
    assert_str(md_onnx_value_name(MD_STR(TENSOR "\x42\x01x")), "x");
}

static void a_tensor_does_not_pass_for_an_empty_sequence(void **state) {
    md_object object;
    md_str scalar = MD_STR("\x10\x02\x4a\x01\x07");
    assert_fails(md_onnx_read_value(*state, scalar, MD_TYPE_SEQUENCE, &object), "SequenceProto");
}

static void sparse_tensors_share_a_limit_on_what_they_imply(void **state) {
/* A sequence's item: uint8[40 << 20], with a 7 at index 1. */
#define SPARSE                                                                                     \
    "\x22\x17\x0a\x07\x08\x01\x10\x02\x4a\x01\x07\x12\x07\x08\x01\x10\x07\x3a\x01\x01\x18\x80\x80" \
    "\x80\x14"
    md_object object;
    assert_ok(md_onnx_read_value(*state, MD_STR(SPARSE), MD_TYPE_SEQUENCE, &object));
    assert_int_equal(object.items[0].tensor->count, 40 << 20);
    assert_int_equal(md_tensor_int(object.items[0].tensor, 1), 7);
    assert_fails(md_onnx_read_value(*state, MD_STR(SPARSE SPARSE), MD_TYPE_SEQUENCE, &object),
                 "out of proportion");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(a_big_endian_fortran_array_is_put_in_order),
        arena_test(npy_files_that_cannot_be_read_say_why),
        arena_test(strings_and_scalars_survive_npy),
        arena_test(each_kind_of_value_survives_pb),
        arena_test(a_tensor_does_not_pass_for_an_empty_sequence),
        arena_test(sparse_tensors_share_a_limit_on_what_they_imply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
