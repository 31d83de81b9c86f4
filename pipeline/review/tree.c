#include "pipeline/review/tree.h"

#include "base/base64.h"
#include "base/hash.h"
#include "base/number.h"
#include "formats/metadef/spelling.h"

md_status md_tree_parse(md_arena *arena, md_str text, md_metadef_file *out_file) {
    const md_yaml *documents;
    MD_TRY(md_yaml_parse(arena, text, &documents));
    *out_file = (md_metadef_file){"", text, md_yaml_item(documents, 0)};
    return MD_OK;
}

static uint64_t hash_base64(md_str text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] > ' ')
            hash = md_hash_word(hash, (uint8_t)text.data[i]);
    return hash;
}

static uint64_t hash_scalar(const md_yaml *node) {
    enum { TEXT = 1, NOTHING, NUMBER };
    md_str text = md_yaml_str(node);
    int64_t whole;
    double real;
    if (node->is_binary)
        return hash_base64(text);
    if (md_yaml_is_null(node))
        return NOTHING;
    if (node->is_plain && md_parse_int(text, &whole))
        return md_hash_word(NUMBER, (uint64_t)whole);
    /* Without a point, it is a name such as "nan", or a whole number that a double would round. */
    if (node->is_plain && memchr(text.data, '.', text.size) && md_parse_double(text, &real)) {
        md_digits digits = md_digits_of_double(real);
        /* jq saves 2.0 as 2. */
        return md_parse_int(md_str_of(digits.text), &whole)
                   ? md_hash_word(NUMBER, (uint64_t)whole)
                   : md_hash_more(NUMBER, md_str_of(digits.text));
    }
    return md_hash_more(TEXT, text);
}

uint64_t md_tree_hash(const md_yaml *node) {
    if (!node)
        return 0;
    if (node->kind == MD_YAML_SCALAR)
        return hash_scalar(node);
    uint64_t hash = node->kind;
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == MD_YAML_LIST)
            hash = md_hash_word(hash, md_tree_hash(&node->items[i]));
        else
            hash += md_hash_more(md_tree_hash(md_yaml_value(node, i)),
                                 md_yaml_str(md_yaml_key(node, i)));
    }
    return hash;
}

bool md_tree_equal(const md_yaml *a, const md_yaml *b) {
    return md_tree_hash(a) == md_tree_hash(b);
}

md_str md_tree_identity(const md_yaml *item) {
    const md_yaml *id = md_yaml_get(item, "id");
    return md_yaml_str(id ? id : md_yaml_get(item, "name"));
}

md_status md_tree_take_census(md_arena *arena, const md_yaml *graph, md_census *census) {
    const md_yaml *constants = md_yaml_get(graph, "constants");
    for (size_t i = 0; i < md_yaml_item_count(constants); i++) {
        const md_yaml *constant = md_yaml_item(constants, i);
        if (!md_map_get(&census->constants, md_tree_identity(constant)))
            MD_TRY(md_map_put(&census->constants, arena, md_tree_identity(constant), constant));
    }
    const md_yaml *nodes = md_yaml_get(graph, "nodes");
    MD_TRY(md_map_reserve(&census->nodes, arena, md_yaml_item_count(nodes)));
    for (size_t i = 0; i < md_yaml_item_count(nodes); i++) {
        const md_yaml *node = md_yaml_item(nodes, i);
        const md_yaml *attrs = md_yaml_get(node, "attrs");
        MD_TRY(md_map_put(&census->nodes, arena, md_tree_identity(node), node));
        MD_PUSH(arena, &census->node_list, node);
        for (size_t j = 0; md_yaml_is(attrs, MD_YAML_MAP) && j < attrs->count; j++)
            for (size_t k = 0; k < md_yaml_item_count(md_yaml_value(attrs, j)); k++)
                MD_TRY(
                    md_tree_take_census(arena, md_yaml_item(md_yaml_value(attrs, j), k), census));
    }
    return MD_OK;
}

/* A plain scalar may hold what only its own place in the text allows, such as a comma. */
static bool is_plain_anywhere(const md_yaml *node) {
    return node->is_plain && !strpbrk(node->text, ",[]{}\n");
}

static void write_scalar(md_yaml_writer *writer, const md_yaml *node) {
    if (node->is_binary) {
        md_yaml_put_plain(writer, "!!binary \"");
        for (size_t i = 0; i < node->count; i++)
            if (node->text[i] > ' ')
                md_text_add_char(writer->text, node->text[i]);
        md_text_add_char(writer->text, '"');
    } else if (is_plain_anywhere(node)) {
        md_yaml_put_plain(writer, node->count ? node->text : "null");
    } else {
        md_yaml_put_str(writer, md_yaml_str(node));
    }
}

static void write_key(md_yaml_writer *writer, const md_yaml *key) {
    md_str text = md_yaml_str(key);
    md_arena scratch;
    md_arena_init(&scratch, writer->text->allocator);
    md_status status = key->is_binary ? md_base64_decode(&scratch, text, &text) : MD_OK;
    md_yaml_put_key_str(writer, text);
    writer->text->has_failed |= status != MD_OK;
    md_status_free(status);
    md_arena_deinit(&scratch);
}

void md_tree_write(md_yaml_writer *writer, const md_yaml *node) {
    if (node->kind == MD_YAML_SCALAR) {
        write_scalar(writer, node);
        return;
    }
    bool is_map = node->kind == MD_YAML_MAP;
    md_yaml_style style = node->is_plain ? MD_YAML_FLOW : MD_YAML_BLOCK;
    (is_map ? md_yaml_begin_map : md_yaml_begin_list)(writer, style);
    for (size_t i = 0; i < node->count; i++) {
        const md_yaml *key = is_map ? md_yaml_key(node, i) : NULL;
        if (key)
            write_key(writer, key);
        md_tree_write(writer, key ? md_yaml_value(node, i) : &node->items[i]);
    }
    md_yaml_end(writer);
}

md_status md_tree_writer_create(md_arena *arena, md_yaml_writer **out_writer) {
    MD_NEW(arena, *out_writer, 1);
    return md_text_create(arena, &(*out_writer)->text);
}

bool md_tree_is_bookkeeping(md_str key) {
    static const char *const keys[] = {"metadef",    "source",  "weights", "weights_xxh3",
                                       "graph_xxh3", "summary", "rewrites"};
    for (size_t i = 0; i < MD_COUNT_OF(keys); i++)
        if (md_str_is(key, keys[i]))
            return true;
    return false;
}

md_status md_tree_is_pristine(md_arena *arena, const md_metadef_file *file, bool *out_is_pristine) {
    md_yaml_writer *writer;
    MD_TRY(md_tree_writer_create(arena, &writer));
    md_yaml_begin_map(writer, MD_YAML_BLOCK);
    for (size_t i = 0; i < file->root->count; i++) {
        md_str key = md_yaml_str(md_yaml_key(file->root, i));
        if (md_tree_is_bookkeeping(key))
            continue;
        if (md_str_is(key, "graph") || md_str_is(key, "functions"))
            md_yaml_put_blank_line(writer);
        md_yaml_put_key_str(writer, key);
        md_tree_write(writer, md_yaml_value(file->root, i));
    }
    md_digits digits = md_metadef_hash_digits(md_hash(md_text_str(writer->text)));
    *out_is_pristine = md_str_is(md_yaml_str(md_yaml_get(file->root, "graph_xxh3")), digits.text);
    return md_text_status(writer->text);
}

md_digits md_tree_graph_digits(md_str body) {
    md_str_cut(&body, '\n');
    body = md_str_slice(body, 0, md_str_find(body, MD_STR("\n\nrewrites:")));
    return md_metadef_hash_digits(md_hash(body));
}

/* The width of the line break at the start of `text`, as libyaml counts lines, or 0. */
static size_t break_width(md_str text) {
    static const char *const breaks[] = {"\n",       "\r\n",         "\r",
                                         "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
    if (text.data[0] >= ' ' && (uint8_t)text.data[0] < 0x80)
        return 0;
    for (size_t i = 0; i < MD_COUNT_OF(breaks); i++)
        if (md_str_starts_with(text, breaks[i]))
            return strlen(breaks[i]);
    return 0;
}

md_status md_lines_index(md_arena *arena, md_str text, md_lines *out_lines) {
    *out_lines = (md_lines){text};
    MD_PUSH(arena, &out_lines->starts, 0);
    for (size_t at = 0; at < text.size;) {
        size_t width = break_width((md_str){text.data + at, text.size - at});
        at += width ? width : 1;
        if (width && at < text.size)
            MD_PUSH(arena, &out_lines->starts, at);
    }
    MD_PUSH(arena, &out_lines->starts, text.size);
    return MD_OK;
}

md_str md_lines_get(const md_lines *lines, uint32_t line) {
    md_str text =
        md_str_slice(lines->text, lines->starts.items[line - 1], lines->starts.items[line]);
    for (size_t at = text.size > 3 ? text.size - 3 : 0; at < text.size; at++)
        if (break_width(md_str_slice(text, at, text.size)))
            return md_str_slice(text, 0, at);
    return text;
}

static size_t offset_of(const md_lines *lines, uint32_t line, uint32_t column) {
    if (line >= lines->starts.count)
        return lines->text.size;
    size_t at = lines->starts.items[line - 1];
    for (; column > 1 && at < lines->text.size; column--)
        do
            at++;
        while (at < lines->text.size && ((uint8_t)lines->text.data[at] & 0xC0) == 0x80);
    return at;
}

md_span md_lines_span(const md_lines *lines, const md_yaml *node) {
    md_span span = {offset_of(lines, node->line, node->column),
                    offset_of(lines, node->end_line, node->end_column)};
    while (span.end > span.start && (uint8_t)lines->text.data[span.end - 1] <= ' ')
        span.end--;
    return span;
}
