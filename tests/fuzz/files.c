/* Targets for files that are no model. Checksums are put right first, or little would get past. */
#include "tests/fuzz/fuzz.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"
#include "base/path.h"
#include "exporters/metadef/metadef.h"
#include "formats/metadef/spelling.h"
#include "formats/npy.h"
#include "formats/onnx/value.h"
#include "formats/picture/picture.h"
#include "formats/protobuf/wire.h"
#include "formats/tensorflow/table.h"
#include "importers/importer.h"
#include "importers/tensorflow/checkpoint.h"
#include "pipeline/convert.h"
#include "pipeline/review/edits.h"
#include "pipeline/review/review.h"

/* Reading YAML, and a graph in it, without the cost of the rules. */
md_status fuzz_yaml(md_arena *arena, md_str input) {
    md_model *model;
    md_str text;
    MD_TRY(md_model_create_in(arena, &model));
    model->source.entry = MD_STR("model.yaml");
    MD_TRY(md_source_add(&model->source, model->source.entry, input));
    MD_TRY(md_import_source(model));
    return md_metadef_render(model, arena, (md_metadef_options){.lists_edges = true}, &text);
}

static md_status save(md_arena *arena, md_str folder, const char *name, md_str bytes,
                      md_str *out_path) {
    MD_TRY(md_path_join(arena, folder, md_str_of(name), out_path));
    return md_output_save(arena->allocator, out_path->data, bytes);
}

static md_status fill_in(md_arena *arena, md_str *text, const char *blank, md_str value) {
    size_t at = md_str_find(*text, md_str_of(blank));
    if (at == MD_STR_NOT_FOUND)
        return MD_OK;
    return md_str_join(arena, md_str_slice(*text, 0, at), value.data,
                       md_str_slice(*text, at + strlen(blank), text->size), text);
}

/* The files are a safetensors header, with blanks for the hash and the size, and its data. */
static md_status join_weights(md_arena *arena, const md_source *files, md_str *out_bytes) {
    md_str header = files->files.items[1].bytes;
    *out_bytes = header;
    if (files->files.count == 2)
        return MD_OK;
    md_text *data;
    MD_TRY(md_text_create(arena, &data));
    for (size_t i = 2; i < files->files.count; i++)
        md_text_add_str(data, files->files.items[i].bytes);
    md_digits hash = md_metadef_hash_digits(md_hash(md_text_str(data)));
    md_str end;
    MD_TRY(md_str_format(arena, &end, "%zu", data->size));
    MD_TRY(fill_in(arena, &header, "@HASH", md_str_of(hash.text)));
    MD_TRY(fill_in(arena, &header, "@END", end));
    uint64_t size = header.size;
    MD_TRY(md_str_join(arena, (md_str){(const char *)&size, sizeof size}, "", header, &header));
    return md_str_join(arena, header, "", md_text_str(data), out_bytes);
}

/* A YAML, and then its weights. */
md_status fuzz_weights(md_arena *arena, md_str input) {
    md_source files;
    md_str folder, weights, path;
    MD_TRY(fuzz_split(arena, input, &files));
    if (files.files.count < 2)
        return MD_OK;
    MD_TRY(join_weights(arena, &files, &weights));
    MD_TRY(md_folder_make_temporary(arena, &folder));
    MD_TRY(save(arena, folder, "model.weights.safetensors", weights, &path));
    MD_TRY(save(arena, folder, "model.yaml", files.files.items[0].bytes, &path));
    const md_convert_options options = {0};
    md_model *model;
    MD_TRY(md_model_create_in(arena, &model));
    MD_TRY(md_convert_load(model, path.data, &options));
    MD_TRY(md_path_join(arena, folder, MD_STR("out.onnx"), &path));
    return md_convert_write(model, path.data, &options);
}

/* Reads decisions, accepts whatever is pending by patching the text, and carries comments over. */
md_status fuzz_review(md_arena *arena, md_str input) {
    md_str folder, path, text;
    md_review review;
    md_review_request request = {.reviewer = MD_STR("a: b")};
    md_review_outcome outcome;
    md_journal saved;
    MD_TRY(md_folder_make_temporary(arena, &folder));
    MD_TRY(save(arena, folder, "model.yaml", input, &path));
    MD_TRY(md_status_forgive(md_decisions_read(arena, path.data, &saved)));
    MD_TRY(md_review_open(arena, path.data, &review));
    for (size_t i = 0; i < review.journal.count; i++) {
        const md_rewrite accepted = {.id = review.journal.items[i]->id,
                                     .verdict = MD_VERDICT_ACCEPTED,
                                     .comment = MD_STR("it's #1")};
        if (review.journal.items[i]->verdict == MD_VERDICT_PENDING)
            MD_PUSH(arena, &request.decisions, md_arena_copy(arena, &accepted, 1, sizeof accepted));
    }
    MD_TRY(md_review_decide(arena, path.data, &request, &outcome));
    md_review decided;
    fuzz_require(md_review_open(arena, path.data, &decided), "accepting broke the file");
    return md_comments_carry(arena, &review.file, decided.file.text, &text);
}

static void sign_block(const md_crc32c *crc, md_str table, uint64_t offset, uint64_t size) {
    enum { TRAILER_BYTES = 5 };
    if (offset > table.size || size > table.size || offset + size + TRAILER_BYTES > table.size)
        return;
    uint32_t sum = md_crc32c_masked(crc, md_str_slice(table, offset, offset + size + 1));
    memcpy((char *)table.data + offset + size + 1, &sum, sizeof sum);
}

/* For a table with one block of data, which ends where the footer's first handle starts. */
static void sign_table(const md_crc32c *crc, md_str table) {
    enum { FOOTER_BYTES = 48, TRAILER_BYTES = 5 };
    md_str footer = md_str_slice(table, table.size - FOOTER_BYTES, table.size);
    uint64_t handles[4];
    for (size_t i = 0; i < MD_COUNT_OF(handles); i++)
        if (!md_wire_take_varint(&footer, &handles[i]))
            return;
    sign_block(crc, table, 0, handles[0] - TRAILER_BYTES);
    sign_block(crc, table, handles[2], handles[3]);
}

/* Lines of a variable's name and perhaps a part of it, and then the files of "model.ckpt". */
md_status fuzz_checkpoint(md_arena *arena, md_str input) {
    md_source files;
    md_crc32c crc;
    md_tf_checkpoint *checkpoint;
    MD_TRY(fuzz_split(arena, input, &files));
    md_crc32c_init(&crc);
    for (size_t i = 1; i < files.files.count; i++)
        if (md_str_ends_with(files.files.items[i].bytes, MD_TF_TABLE_MAGIC))
            sign_table(&crc, files.files.items[i].bytes);
    MD_TRY(md_tf_checkpoint_open(&files, MD_STR("model.ckpt"), &checkpoint));
    for (md_str lines = files.files.items[0].bytes; checkpoint && lines.size;) {
        md_str part = md_str_cut(&lines, '\n');
        md_str name = md_str_cut(&part, ' ');
        const md_tensor *tensor;
        MD_TRY(md_status_forgive(md_tf_checkpoint_read(checkpoint, name, part, &tensor)));
    }
    return MD_OK;
}

/* What `run` reads: a .npy file, or a .pb file of any kind. */
md_status fuzz_values(md_arena *arena, md_str input) {
    static const md_type_kind kinds[] = {MD_TYPE_TENSOR, MD_TYPE_SPARSE_TENSOR, MD_TYPE_SEQUENCE,
                                         MD_TYPE_MAP, MD_TYPE_OPTIONAL};
    md_object object = {.kind = MD_TYPE_TENSOR};
    if (md_npy_recognises(input)) {
        MD_TRY(md_npy_read(arena, input, &object.tensor));
        return md_object_clone(arena, object, &object);
    }
    (void)md_onnx_value_name(input);
    for (size_t i = 0; i < MD_COUNT_OF(kinds); i++) {
        md_status status = md_onnx_read_value(arena, input, kinds[i], &object);
        MD_TRY(status ? md_status_forgive(status) : md_object_clone(arena, object, &object));
        md_arena_reset(arena);
    }
    return MD_OK;
}

md_status fuzz_picture(md_arena *arena, md_str input) {
    static const size_t channels[] = {1, 3, 4};
    md_picture picture;
    /* A larger file may rightly hold more pixels than a run has memory for. */
    if (!md_picture_recognises(input) || input.size > 2048)
        return MD_OK;
    return md_picture_read(arena, input, channels[input.size % MD_COUNT_OF(channels)], &picture);
}
