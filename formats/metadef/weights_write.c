/* Lays out a weights file. */
#include "formats/metadef/weights.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/unicode.h"
#include "formats/metadef/spelling.h"
#include "formats/metadef/weights_data.h"
#include "formats/safetensors.h"

#include <stdlib.h>

enum {
    ALIGNMENT = MD_WEIGHTS_ALIGNMENT,
    LARGE_SOURCE_BYTES = 4 << 20, /* From here on a second thread pays for itself. */
    /* These keep the header within the 100 MB that the safetensors library accepts. A tensor
     * past the limit is stored all the same, without a name. */
    MOST_NAMED_TENSORS = 100000,
    LONGEST_NAME = 300,
    MOST_ROOM_BYTES = 64 << 20,
    /* Generous sizes in the header: a tensor's entry with the gap's before it, and our tables'. */
    ENTRY_BYTES = 192,
    AXIS_BYTES = 8,
    TABLE_ENTRIES_BYTES = 2048,
};

typedef md_weights_piece piece;
typedef MD_VEC(md_safetensors_entry) entries;

struct md_weights_writer {
    md_arena *arena;
    const md_source *source;
    md_hasher *hasher; /* For one tensor at a time. */
    md_weights_digest digest;
    MD_VEC(piece) pieces; /* In order: the source's files come first. */
    piece *files_by_address;
    uint64_t size_bytes, source_bytes, hashed_bytes;
    md_weights_run early; /* The source's files, where they are copied ahead of the header. */
    md_background *copying;
    md_word_map pieces_by_hash;
    MD_VEC(md_weights_row) rows;
    entries named;
    md_map taken_names;
};

static md_status append(md_weights_writer *writer, md_str bytes, piece *out_piece) {
    *out_piece = (piece){bytes, (writer->size_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT};
    writer->size_bytes = out_piece->offset + bytes.size;
    MD_PUSH(writer->arena, &writer->pieces, *out_piece);
    return MD_OK;
}

static int compare_words(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_addresses(const void *a, const void *b) {
    return compare_words(md_word_of(((const piece *)a)->bytes.data),
                         md_word_of(((const piece *)b)->bytes.data));
}

md_status md_weights_writer_create(md_arena *arena, const md_source *source,
                                   md_weights_writer **out_writer) {
    md_weights_writer *writer;
    MD_NEW(arena, writer, 1);
    *writer = (md_weights_writer){.arena = arena, .source = source};
    MD_TRY(md_hasher_create(arena, &writer->hasher));
    MD_TRY(md_hasher_create(arena, &writer->digest.hasher));
    MD_NEW(arena, writer->files_by_address, source->files.count);
    for (size_t i = 0; i < source->files.count; i++) {
        const md_source_file *file = &source->files.items[i];
        MD_TRY(append(writer, file->bytes, &writer->files_by_address[i]));
    }
    writer->source_bytes = writer->size_bytes;
    qsort(writer->files_by_address, source->files.count, sizeof(piece), compare_addresses);
    *out_writer = writer;
    return MD_OK;
}

static bool find_in_source(const md_weights_writer *writer, md_str bytes, piece *out_piece) {
    size_t low = 0;
    for (size_t high = writer->source->files.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (md_word_of(writer->files_by_address[middle].bytes.data) <= md_word_of(bytes.data))
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    const piece *file = &writer->files_by_address[low - 1];
    uint64_t start = md_word_of(bytes.data) - md_word_of(file->bytes.data);
    if (start > file->bytes.size || bytes.size > file->bytes.size - start)
        return false;
    *out_piece = (piece){bytes, file->offset + start};
    return true;
}

static bool suits_an_entry(md_str name) {
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)name.data[i] < ' ')
            return false;
    return name.size && name.size <= LONGEST_NAME && md_utf8_is_valid(name) &&
           !md_str_starts_with(name, "metadef.") && !md_str_is(name, "__metadata__");
}

static md_status name_tensor(md_weights_writer *writer, md_str name, const md_tensor *tensor,
                             uint64_t offset) {
    if (writer->named.count >= MOST_NAMED_TENSORS)
        return MD_OK;
    if (!suits_an_entry(name) || md_map_get(&writer->taken_names, name))
        MD_TRY(md_str_format(writer->arena, &name, "metadef.tensor.%zu", writer->named.count));
    MD_PUSH(writer->arena, &writer->named,
            (md_safetensors_entry){name, offset, tensor->size_bytes, tensor});
    return md_map_put(&writer->taken_names, writer->arena, name, tensor);
}

static md_weights_run all_pieces(const md_weights_writer *writer) {
    return (md_weights_run){writer->source->arena, writer->pieces.items, writer->pieces.count};
}

/* Tensors mostly come in the order of their file. Then one reading serves both hashes. */
static uint64_t hash_tensor(md_weights_writer *writer, piece tensor, bool is_in_source) {
    const md_weights_run run = all_pieces(writer);
    bool is_ahead = is_in_source && tensor.offset >= writer->digest.at;
    if (is_ahead)
        md_weights_digest_advance(&writer->digest, &run, tensor.offset);
    md_hasher_reset(writer->hasher);
    for (md_stream stream = {run.owner, tensor.bytes}; md_stream_next(&stream);) {
        md_hasher_add(writer->hasher, stream.part);
        if (is_ahead)
            md_weights_digest_add(&writer->digest, stream.part);
        writer->hashed_bytes += stream.part.size;
        md_progress_report(run.owner, "hashing weights", writer->hashed_bytes, writer->size_bytes);
    }
    return md_hasher_result(writer->hasher);
}

md_status md_weights_add(md_weights_writer *writer, md_str name, const md_tensor *tensor,
                         uint64_t *out_hash) {
    const md_arena *owner = writer->source->arena;
    piece added = {md_tensor_bytes(tensor), 0};
    bool is_in_source = find_in_source(writer, added.bytes, &added);
    uint64_t hash = hash_tensor(writer, added, is_in_source);

    /* The hash is the key, so two tensors that collide must not share it. */
    const piece *known;
    while ((known = md_word_map_get(&writer->pieces_by_hash, hash)) &&
           !md_streams_equal((md_stream){owner, known->bytes}, (md_stream){owner, added.bytes}))
        hash++;
    *out_hash = hash;
    if (known && !is_in_source)
        return MD_OK;
    if (!is_in_source)
        MD_TRY(append(writer, added.bytes, &added));
    if (!known) {
        MD_NEED(known = md_arena_copy(writer->arena, &added, 1, sizeof added));
        MD_TRY(md_word_map_put(&writer->pieces_by_hash, writer->arena, hash, known));
        MD_PUSH(writer->arena, &writer->rows,
                (md_weights_row){hash, added.offset, added.bytes.size});
    }
    return name_tensor(writer, name, tensor, added.offset);
}

static md_status add_table(md_weights_writer *writer, const char *name, md_str bytes) {
    piece added;
    MD_TRY(append(writer, bytes, &added));
    MD_PUSH(writer->arena, &writer->named,
            (md_safetensors_entry){md_str_of(name), added.offset, bytes.size, NULL});
    return MD_OK;
}

static void add_name(md_text *names, md_str name) {
    md_text_add_str(names, name);
    md_text_add_char(names, '\0');
}

static md_status add_source_tables(md_weights_writer *writer) {
    const md_source *source = writer->source;
    uint64_t(*spans)[2];
    md_text *names;
    MD_NEW(writer->arena, spans, source->files.count);
    MD_TRY(md_text_create(writer->arena, &names));
    add_name(names, source->format);
    add_name(names, source->entry);
    for (size_t i = 0; i < source->files.count; i++) {
        spans[i][0] = writer->pieces.items[i].offset;
        spans[i][1] = writer->pieces.items[i].bytes.size;
        add_name(names, source->files.items[i].name);
    }
    MD_TRY(md_text_status(names));
    MD_TRY(add_table(writer, "metadef.files",
                     (md_str){(const char *)spans, source->files.count * sizeof *spans}));
    return add_table(writer, "metadef.names", md_text_str(names));
}

static int compare_rows(const void *a, const void *b) {
    return compare_words(((const md_weights_row *)a)->hash, ((const md_weights_row *)b)->hash);
}

static md_status add_tables(md_weights_writer *writer, md_str notes) {
    MD_TRY(add_source_tables(writer));
    if (writer->rows.count)
        qsort(writer->rows.items, writer->rows.count, sizeof(md_weights_row), compare_rows);
    md_str rows = {(const char *)writer->rows.items, writer->rows.count * sizeof(md_weights_row)};
    MD_TRY(add_table(writer, "metadef.tensors", rows));
    return add_table(writer, "metadef.notes", notes);
}

static int compare_entries(const void *left, const void *right) {
    const md_safetensors_entry *a = left;
    const md_safetensors_entry *b = right;
    if (a->offset != b->offset)
        return compare_words(a->offset, b->offset);
    if (a->size_bytes != b->size_bytes)
        return compare_words(a->size_bytes, b->size_bytes);
    return md_str_compare(a->name, b->name);
}

/* Each byte must belong to just one entry: of tensors that overlap only the first is listed. */
static md_status cover_data(md_weights_writer *writer, entries *cover) {
    qsort(writer->named.items, writer->named.count, sizeof *writer->named.items, compare_entries);
    uint64_t end = 0;
    for (size_t i = 0; i < writer->named.count; i++) {
        md_safetensors_entry entry = writer->named.items[i];
        if (entry.offset < end)
            continue;
        if (entry.offset > end) {
            md_safetensors_entry gap = {.offset = end, .size_bytes = entry.offset - end};
            MD_TRY(md_str_format(writer->arena, &gap.name, "metadef.between.%zu", i));
            MD_PUSH(writer->arena, cover, gap);
        }
        MD_PUSH(writer->arena, cover, entry);
        end = entry.offset + entry.size_bytes;
    }
    return MD_OK;
}

static md_status spell_header(md_weights_writer *writer, uint64_t hash, md_str *out_header) {
    entries cover = {0};
    md_str metadata;
    md_text *header;
    MD_TRY(cover_data(writer, &cover));
    md_digits digits = md_metadef_hash_digits(hash);
    MD_TRY(md_str_format(writer->arena, &metadata, "{\"metadef\":\"%d\",\"xxh3\":\"%s\"}",
                         MD_METADEF_VERSION, digits.text));
    MD_TRY(md_text_create(writer->arena, &header));
    md_safetensors_write_header(header, metadata, cover.items, cover.count, ALIGNMENT);
    if (header->size < writer->early.header_bytes) {
        md_text_clear(header);
        md_safetensors_write_header(header, metadata, cover.items, cover.count,
                                    writer->early.header_bytes);
    }
    *out_header = md_text_str(header);
    return md_text_status(header);
}

size_t md_weights_header_room(size_t name_bytes, const md_tensor *tensor) {
    return ENTRY_BYTES + (name_bytes < LONGEST_NAME ? name_bytes : LONGEST_NAME) +
           (size_t)tensor->rank * AXIS_BYTES;
}

bool md_weights_is_large(const md_weights_writer *writer) {
    return writer->source_bytes >= LARGE_SOURCE_BYTES;
}

static void copy_source(void *run, md_background *background) {
    md_weights_run_write(run, background);
}

md_status md_weights_start(md_weights_writer *writer, md_output *output, size_t header_room) {
    size_t header_bytes =
        TABLE_ENTRIES_BYTES + (header_room < MOST_ROOM_BYTES ? header_room : MOST_ROOM_BYTES);
    writer->early = (md_weights_run){
        .owner = writer->source->arena,
        .pieces = writer->pieces.items, /* Growing the list leaves these where they are. */
        .count = writer->source->files.count,
        .output = output,
        .header_bytes = header_bytes / ALIGNMENT * ALIGNMENT,
    };
    md_output_reserve(output, writer->early.header_bytes + writer->source_bytes);
    return md_background_start(writer->arena, copy_source, &writer->early, &writer->copying);
}

md_status md_weights_write(md_weights_writer *writer, md_str notes, md_output *output,
                           uint64_t *out_hash) {
    MD_TRY(add_tables(writer, notes));
    md_weights_run rest = all_pieces(writer);
    md_weights_digest_advance(&writer->digest, &rest, writer->size_bytes);
    *out_hash = md_hasher_result(writer->digest.hasher);
    md_str header;
    MD_TRY(spell_header(writer, *out_hash, &header));
    rest.output = output;
    rest.header_bytes = header.size;
    if (writer->copying)
        md_background_finish(writer->copying, "writing weights", writer->source_bytes);
    /* A header that outgrew its room covers the start of the copy, which is then made again. */
    if (header.size == writer->early.header_bytes) {
        rest.start = writer->source_bytes;
        rest.pieces += writer->early.count;
        rest.count -= writer->early.count;
    }
    md_output_seek(output, 0);
    md_output_write(output, header);
    md_weights_run_write(&rest, NULL);
    return md_output_flush(output);
}
