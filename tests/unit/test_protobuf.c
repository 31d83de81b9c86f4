#include "formats/onnx/onnx.pb-c.h"
#include "formats/protobuf/protobuf.h"
#include "formats/protobuf/wire.h"
#include "tests/support/support.h"

#include <sys/mman.h>

static const md_proto_bulk_field bulk_fields[] = {{&onnx__tensor_proto__descriptor, 4},
                                                  {&onnx__tensor_proto__descriptor, 9}};
static const md_proto_schema tensor_schema = {&onnx__tensor_proto__descriptor, bulk_fields, 2};

static md_status parse(md_arena *arena, md_str bytes) {
    Onnx__TensorProto *tensor;
    return md_proto_parse(arena, arena, &tensor_schema, bytes, &tensor);
}

static void a_payload_over_4_gb_stays_where_it_is(void **state) {
    const uint64_t payload_bytes = (5ULL << 30) + 3;
    uint8_t *file = mmap(NULL, payload_bytes + 16, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(file, MAP_FAILED);
    file[0] = 0x4a;
    size_t header_bytes = 1 + md_wire_put_varint(payload_bytes, file + 1);
    Onnx__TensorProto *tensor;
    md_str bytes = {(const char *)file, header_bytes + payload_bytes};
    assert_ok(md_proto_parse(*state, *state, &tensor_schema, bytes, &tensor));
    assert_ok(md_proto_bulk(*state, tensor->raw_data.data, tensor->raw_data.len, &bytes));
    assert_ptr_equal(bytes.data, file + header_bytes);
    assert_int_equal(bytes.size, payload_bytes);
    munmap(file, payload_bytes + 16);
}

static void floats_stored_in_pieces_are_joined(void **state) {
    Onnx__TensorProto *tensor;
    md_str bytes = MD_STR("\x22\x08ghijklmn\x25opqr\x42\x03x\0y\x22\x04stuv");
    assert_ok(md_proto_parse(*state, *state, &tensor_schema, bytes, &tensor));
    assert_ok(md_proto_bulk(*state, tensor->float_data, tensor->n_float_data * 4, &bytes));
    assert_str(bytes, "ghijklmnopqrstuv");
    assert_true(md_str_equal(md_proto_str(tensor->name), MD_STR("x\0y")));
}

static void damage_is_located(void **state) {
    assert_fails(parse(*state, MD_STR("\x4a\x09xyz")), "the file is cut short after 5 bytes");
    assert_fails(parse(*state, MD_STR("\x08\x01\x48\x01")),
                 "the file is damaged at byte 2: a field of the wrong type in a TensorProto");
    assert_fails(parse(*state, MD_STR("\x22\x03xyz")),
                 "the file is damaged at byte 0: a field of the wrong type in a TensorProto");
    assert_fails(parse(*state, MD_STR("\x1a\x01\x08\x08\x01")),
                 "the file is damaged at byte 2: a malformed field in a Segment");
}

static void endless_merging_is_refused(void **state) {
    char segments[200] = {0};
    for (size_t i = 0; i < sizeof segments; i += 2)
        segments[i] = 0x1a;
    assert_fails(parse(*state, (md_str){segments, sizeof segments}), "repeated many times");
}

static void a_message_in_parts_keeps_all_of_them(void **state) {
    /* The tensor type of a TypeProto, a member of a `oneof`: a type and an unknown field, and then
     * a shape. */
    const md_proto_schema schema = {&onnx__type_proto__descriptor};
    Onnx__TypeProto *type;
    assert_ok(md_proto_parse(*state, *state, &schema,
                             MD_STR("\x0a\x04\x08\x07\x78\x01\x0a\x02\x12\x00"), &type));
    assert_int_equal(type->tensor_type->elem_type, 7);
    assert_int_equal(type->tensor_type->base.n_unknown_fields, 1);
    assert_non_null(type->tensor_type->shape);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        arena_test(a_payload_over_4_gb_stays_where_it_is),
        arena_test(floats_stored_in_pieces_are_joined),
        arena_test(damage_is_located),
        arena_test(endless_merging_is_refused),
        arena_test(a_message_in_parts_keeps_all_of_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
