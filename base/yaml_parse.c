/* Builds a YAML tree from libyaml's events. */
#include "base/yaml.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/progress.h"
#include "base/unicode.h"

#include <yaml.h>

enum {
    /* Readers walk what an alias stands for each time, so that is bounded by the text's size. */
    ALIASED_NODES_FREE = 100000,
    ALIASED_NODES_PER_BYTE = 10,
    BYTES_PER_NODE = 32, /* A long scalar counts as several. */
    FEW_KEYS = 16,
    RECENT_TEXTS = 256,
};

typedef struct anchor {
    md_yaml node;
    uint64_t node_count;
    size_t height;
} anchor;

/* A list or map that has not ended yet. */
typedef struct frame {
    md_yaml node;
    md_str anchor_name;
    size_t first_item;
    uint64_t first_node;
    size_t height;
} frame;

typedef struct reader {
    md_arena *arena;
    md_arena scratch;
    md_str text;
    yaml_parser_t parser;
    MD_VEC(md_yaml) pending; /* The items of every open collection, outermost first. */
    MD_VEC(frame) frames;
    md_map anchors;
    md_str recent[RECENT_TEXTS]; /* By hash. */
    uint64_t node_count;
    uint64_t aliased_count;
} reader;

static md_status located(const md_yaml *at, md_status status) {
    return md_status_wrap(status, "line %u, column %u", at->line, at->column);
}

/* What an editor does not show, or a copy brought along, on the line at fault or the one before. */
static const char *hidden_cause(md_str text, uint32_t line_number) {
    md_str previous = {0};
    md_str line = {0};
    for (uint32_t i = 0; i < line_number; i++) {
        previous = line;
        line = md_str_cut(&text, '\n');
    }
    size_t indent = 0;
    while (indent < line.size && line.data[indent] == ' ')
        indent++;
    if (indent < line.size && line.data[indent] == '\t')
        return "; indent with spaces, not tabs";
    if (md_str_starts_with(line, "```"))
        return "; remove the Markdown fence";
    if (md_str_find(line, MD_STR("\xC2\xA0")) != MD_STR_NOT_FOUND ||
        md_str_find(previous, MD_STR("\xC2\xA0")) != MD_STR_NOT_FOUND)
        return "; this line or the one before has a no-break space";
    return "";
}

static md_status syntax_error(const reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return md_out_of_memory();
    md_yaml at = {.line = (uint32_t)parser->problem_mark.line + 1,
                  .column = (uint32_t)parser->problem_mark.column + 1};
    /* For bytes that are not text, libyaml gives only an offset. */
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < reader->text.size; i++) {
            at.line += reader->text.data[i] == '\n';
            at.column = reader->text.data[i] == '\n' ? 1 : at.column + 1;
        }
        return located(
            &at, md_error(MD_ERR_INVALID, "%s; is the file saved as UTF-8 text?", parser->problem));
    }
    const char *cause = hidden_cause(reader->text, at.line);
    if (!parser->context)
        return located(&at, md_error(MD_ERR_INVALID, "%s%s", parser->problem, cause));
    return located(&at,
                   md_error(MD_ERR_INVALID, "%s (%s that starts on line %zu)%s", parser->problem,
                            parser->context, parser->context_mark.line + 1, cause));
}

static md_yaml node_at(const yaml_event_t *event, md_yaml_kind kind) {
    return (md_yaml){.kind = (uint8_t)kind,
                     .line = (uint32_t)event->start_mark.line + 1,
                     .column = (uint32_t)event->start_mark.column + 1,
                     .end_line = (uint32_t)event->end_mark.line + 1,
                     .end_column = (uint32_t)event->end_mark.column + 1};
}

static md_status add_node(reader *reader, anchor finished, md_str anchor_name) {
    if (reader->frames.count + finished.height > MD_YAML_DEEPEST)
        return located(&finished.node,
                       md_error(MD_ERR_LIMIT, "nested deeper than %d levels", MD_YAML_DEEPEST));
    if (reader->frames.count) {
        frame *parent = &reader->frames.items[reader->frames.count - 1];
        if (finished.height + 1 > parent->height)
            parent->height = finished.height + 1;
    }
    MD_PUSH(&reader->scratch, &reader->pending, finished.node);
    if (!anchor_name.size)
        return MD_OK;
    const anchor *kept = md_arena_copy(&reader->scratch, &finished, 1, sizeof finished);
    MD_NEED(kept);
    MD_TRY(md_str_copy(&reader->scratch, anchor_name, &anchor_name));
    return md_map_put(&reader->anchors, &reader->scratch, anchor_name, kept);
}

/* Most scalars are the same few keys and types, which can share one copy. */
static md_status keep_text(reader *reader, md_str *text) {
    md_str *recent = &reader->recent[md_hash(*text) % RECENT_TEXTS];
    if (!recent->data || !md_str_equal(*recent, *text))
        MD_TRY(md_str_copy(reader->arena, *text, recent));
    *text = *recent;
    return MD_OK;
}

/* A tag overrules quotes: PyYAML may save a number as `!!int "3"`, or as `! "3"`. */
static bool is_plain(yaml_scalar_style_t style, md_str tag) {
    static const char *const typed[] = {"!", YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                        YAML_NULL_TAG};
    for (size_t i = 0; tag.size && i < MD_COUNT_OF(typed); i++)
        if (md_str_is(tag, typed[i]))
            return true;
    return style == YAML_PLAIN_SCALAR_STYLE && !md_str_is(tag, YAML_STR_TAG);
}

static md_status read_scalar(reader *reader, const yaml_event_t *event) {
    md_yaml node = node_at(event, MD_YAML_SCALAR);
    md_str text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    if (text.size > UINT32_MAX)
        return located(&node, md_error(MD_ERR_LIMIT, "a value is longer than 4 GB"));
    MD_TRY(keep_text(reader, &text));
    md_str tag = md_str_of((const char *)event->data.scalar.tag);
    node.text = text.data;
    node.count = (uint32_t)text.size;
    node.is_binary = md_str_is(tag, "tag:yaml.org,2002:binary");
    node.is_plain = !node.is_binary && is_plain(event->data.scalar.style, tag);
    uint64_t weight = 1 + text.size / BYTES_PER_NODE;
    reader->node_count += weight;
    return add_node(reader, (anchor){node, weight, 0},
                    md_str_of((const char *)event->data.scalar.anchor));
}

static md_status read_alias(reader *reader, const yaml_event_t *event) {
    md_yaml at = node_at(event, MD_YAML_SCALAR);
    const char *name = (const char *)event->data.alias.anchor;
    const anchor *found = md_map_get(&reader->anchors, md_str_of(name));
    if (!found)
        return located(&at, md_error(MD_ERR_INVALID, "the alias '*%s' has no anchor", name));
    reader->node_count += found->node_count;
    reader->aliased_count += found->node_count;
    if (reader->aliased_count > ALIASED_NODES_FREE + ALIASED_NODES_PER_BYTE * reader->text.size)
        return located(&at, md_error(MD_ERR_LIMIT, "aliases expand to too many values"));
    return add_node(reader, *found, MD_STR(""));
}

static md_status open_collection(reader *reader, md_yaml node, const yaml_char_t *anchor_name) {
    if (reader->frames.count >= MD_YAML_DEEPEST)
        return located(&node,
                       md_error(MD_ERR_LIMIT, "nested deeper than %d levels", MD_YAML_DEEPEST));
    frame opened = {node, {0}, reader->pending.count, reader->node_count++, 0};
    if (anchor_name)
        MD_TRY(md_str_copy(&reader->scratch, md_str_of((const char *)anchor_name),
                           &opened.anchor_name));
    MD_PUSH(&reader->scratch, &reader->frames, opened);
    return MD_OK;
}

/* Whether a key from `first` up to `end` has this text. `seen` indexes the keys of a large map. */
static bool has_key(const reader *reader, const md_map *seen, size_t first, size_t end,
                    md_str key) {
    if (end - first > 2 * (size_t)FEW_KEYS)
        return md_map_get(seen, key) != NULL;
    for (size_t i = first; i < end; i += 2)
        if (md_str_equal(md_yaml_str(&reader->pending.items[i]), key))
            return true;
    return false;
}

static md_status merge_map(reader *reader, md_map *seen, const md_yaml *other) {
    MD_TRY(md_yaml_expect(other, MD_YAML_MAP));
    for (size_t i = 0; i < other->count; i++) {
        md_str key = md_yaml_str(md_yaml_key(other, i));
        if (md_map_get(seen, key))
            continue;
        MD_TRY(md_map_put(seen, &reader->scratch, key, other));
        MD_PUSH(&reader->scratch, &reader->pending, *md_yaml_key(other, i));
        MD_PUSH(&reader->scratch, &reader->pending, *md_yaml_value(other, i));
    }
    return MD_OK;
}

/* Replaces the pair at `at`, whose key is "<<", by the pairs that the map lacks. */
static md_status merge_keys(reader *reader, size_t first, size_t at) {
    md_yaml *items = reader->pending.items;
    md_yaml merged = items[at + 1];
    reader->pending.count -= 2;
    memmove(&items[at], &items[at + 2], (reader->pending.count - at) * sizeof *items);
    md_map seen = {0};
    for (size_t i = first; i < reader->pending.count; i += 2)
        MD_TRY(md_map_put(&seen, &reader->scratch, md_yaml_str(&items[i]), items));
    for (size_t i = 0; i < md_yaml_item_count(&merged); i++)
        MD_TRY(merge_map(reader, &seen, md_yaml_item(&merged, i)));
    return MD_OK;
}

static md_status settle_keys(reader *reader, size_t first) {
    md_map seen = {0};
    size_t merge_at = SIZE_MAX;
    bool is_large = reader->pending.count - first > 2 * (size_t)FEW_KEYS;
    for (size_t i = first; i < reader->pending.count; i += 2) {
        const md_yaml *key = &reader->pending.items[i];
        if (key->kind != MD_YAML_SCALAR)
            return located(key, md_error(MD_ERR_INVALID, "a key must be a single value"));
        if (has_key(reader, &seen, first, i, md_yaml_str(key)))
            return located(key, md_error(MD_ERR_INVALID, "the key '%s' stands twice", key->text));
        if (is_large)
            MD_TRY(md_map_put(&seen, &reader->scratch, md_yaml_str(key), key));
        if (key->is_plain && md_str_is(md_yaml_str(key), "<<"))
            merge_at = i;
    }
    return merge_at == SIZE_MAX ? MD_OK : merge_keys(reader, first, merge_at);
}

static md_status take_items(reader *reader, size_t first, md_yaml *collection) {
    size_t count = reader->pending.count - first;
    const md_yaml *items = count ? &reader->pending.items[first] : NULL;
    collection->items = md_arena_copy(reader->arena, items, count, sizeof(md_yaml));
    MD_NEED(collection->items);
    collection->count = (uint32_t)(collection->kind == MD_YAML_MAP ? count / 2 : count);
    reader->pending.count = first;
    return MD_OK;
}

static md_status close_collection(reader *reader, const yaml_event_t *event) {
    frame closed = reader->frames.items[--reader->frames.count];
    /* The event that ends a block stands at the next token, past any comments. */
    md_yaml last = node_at(event, MD_YAML_SCALAR);
    if (!closed.node.is_plain && reader->pending.count > closed.first_item)
        last = reader->pending.items[reader->pending.count - 1];
    closed.node.end_line = last.end_line;
    closed.node.end_column = last.end_column;
    if (closed.node.kind == MD_YAML_MAP)
        MD_TRY(settle_keys(reader, closed.first_item));
    MD_TRY(take_items(reader, closed.first_item, &closed.node));
    anchor finished = {closed.node, reader->node_count - closed.first_node, closed.height};
    return add_node(reader, finished, closed.anchor_name);
}

static md_status read_event(reader *reader, const yaml_event_t *event) {
    md_yaml node;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return read_scalar(reader, event);
    case YAML_ALIAS_EVENT:
        return read_alias(reader, event);
    case YAML_SEQUENCE_START_EVENT:
        node = node_at(event, MD_YAML_LIST);
        node.is_plain = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        return open_collection(reader, node, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        node = node_at(event, MD_YAML_MAP);
        node.is_plain = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        return open_collection(reader, node, event->data.mapping_start.anchor);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_collection(reader, event);
    case YAML_DOCUMENT_END_EVENT:
        if (md_yaml_is_null(&reader->pending.items[reader->pending.count - 1]))
            reader->pending.count--;
        return MD_OK;
    default:
        return MD_OK;
    }
}

static md_status read_stream(reader *reader, md_str bytes, const md_yaml **out_documents) {
    MD_TRY(md_unicode_to_utf8(&reader->scratch, bytes, &reader->text));
    /* libyaml asserts that there is a pointer, and would guess the encoding a second time. */
    const char *text = reader->text.size ? reader->text.data : "";
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text, reader->text.size);
    yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
    for (bool has_ended = false; !has_ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&reader->parser, &event))
            return syntax_error(reader);
        has_ended = event.type == YAML_STREAM_END_EVENT;
        if (event.type == YAML_MAPPING_END_EVENT || has_ended)
            md_progress_report(reader->arena, "reading YAML",
                               has_ended ? reader->text.size : event.end_mark.index,
                               reader->text.size);
        md_status status = read_event(reader, &event);
        yaml_event_delete(&event);
        MD_TRY(status);
    }
    md_yaml *documents;
    MD_NEW(reader->arena, documents, 1);
    *documents = (md_yaml){.kind = MD_YAML_LIST, .line = 1, .column = 1};
    *out_documents = documents;
    return take_items(reader, 0, documents);
}

md_status md_yaml_parse(md_arena *arena, md_str bytes, const md_yaml **out_documents) {
    reader reader = {.arena = arena};
    MD_NEED(yaml_parser_initialize(&reader.parser));
    md_arena_init(&reader.scratch, arena->allocator);
    md_status status = read_stream(&reader, bytes, out_documents);
    md_arena_deinit(&reader.scratch);
    yaml_parser_delete(&reader.parser);
    return status;
}
