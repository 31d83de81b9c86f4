#include "exporters/html/diagram.h"

#include "ir/print.h"

void md_value_print_detail(md_text *text, const md_value *value) {
    const md_type *type =
        value->fact.type->kind == MD_TYPE_UNKNOWN ? value->declared : value->fact.type;
    if (value->initializer)
        md_tensor_print(text, value->initializer);
    else if (type && type->kind != MD_TYPE_UNKNOWN)
        md_type_print(text, type);
}

static md_status add_value_box(md_arena *arena, const md_value *value, md_diagram *diagram) {
    md_box box = {.label = value->name};
    md_text detail;
    md_text_init(&detail, arena->allocator);
    md_value_print_detail(&detail, value);
    MD_TRY(md_text_finish(&detail, arena, &box.detail));
    MD_PUSH(arena, &diagram->boxes, box);
    return MD_OK;
}

/* What each box stands for: a node, or a value. */
typedef MD_VEC(const void *) subjects;

static size_t index_of(const subjects *drawn, const void *subject) {
    size_t index = 0;
    while (index < drawn->count && drawn->items[index] != subject)
        index++;
    return index;
}

md_status md_diagram_of_nodes(md_arena *arena, const md_nodes *nodes, md_diagram *out_diagram) {
    *out_diagram = (md_diagram){0};
    md_diagram diagram = {0};
    subjects drawn = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        MD_PUSH(arena, &diagram.boxes, (md_box){true, nodes->items[i]->op, nodes->items[i]->id});
        MD_PUSH(arena, &drawn, nodes->items[i]);
    }
    for (size_t to = 0; to < nodes->count; to++) {
        for (size_t i = 0; i < nodes->items[to]->input_count; i++) {
            const md_value *input = nodes->items[to]->inputs[i];
            if (drawn.count > MD_MOST_BOXES)
                return MD_OK;
            if (!input)
                continue;
            size_t from = index_of(&drawn, input->producer);
            if (from == drawn.count)
                from = index_of(&drawn, input);
            if (from == drawn.count) {
                MD_TRY(add_value_box(arena, input, &diagram));
                MD_PUSH(arena, &drawn, input);
            }
            MD_PUSH(arena, &diagram.arrows, (md_arrow){from, to});
        }
    }
    *out_diagram = diagram;
    return MD_OK;
}

typedef struct term_reader {
    md_arena *arena;
    md_str text;
    size_t at;
    const md_nodes *replacement;
    md_diagram diagram;
    md_strs spellings; /* Of each box. A term spells out a shared value at every use. */
    bool has_failed;
} term_reader;

static md_str rest_of(const term_reader *reader) {
    return md_str_slice(reader->text, reader->at, reader->text.size);
}

static bool skip(term_reader *reader, const char *expected) {
    bool is_there = md_str_starts_with(rest_of(reader), expected);
    reader->at += is_there ? strlen(expected) : 0;
    return is_there;
}

/* The input of the replacement whose name is the next argument, or NULL. */
static const md_value *find_named_input(const term_reader *reader) {
    md_str rest = rest_of(reader);
    for (size_t i = 0; i < reader->replacement->count; i++) {
        const md_node *node = reader->replacement->items[i];
        for (size_t j = 0; j < node->input_count; j++) {
            md_str name = node->inputs[j] ? node->inputs[j]->name : (md_str){0};
            md_str after = md_str_slice(rest, name.size, rest.size);
            if (name.size && md_str_equal(name, md_str_slice(rest, 0, name.size)) &&
                (md_str_starts_with(after, ", ") || md_str_starts_with(after, ")")))
                return node->inputs[j];
        }
    }
    return NULL;
}

/* Reads up to one of `stops` that is not within a list. */
static md_str read_word(term_reader *reader, const char *stops) {
    size_t start = reader->at;
    for (size_t depth = 0; reader->at < reader->text.size; reader->at++) {
        char byte = reader->text.data[reader->at];
        if (depth == 0 && byte && strchr(stops, byte))
            break;
        if (byte == '[')
            depth++;
        else if (byte == ']' && depth)
            depth--;
    }
    return md_str_slice(reader->text, start, reader->at);
}

static bool is_at_attribute(term_reader *reader) {
    term_reader ahead = *reader;
    read_word(&ahead, "=,()");
    return skip(&ahead, "=") && !find_named_input(reader);
}

static size_t find_spelling(const term_reader *reader, md_str spelling) {
    size_t index = 0;
    while (index < reader->spellings.count &&
           !md_str_equal(reader->spellings.items[index], spelling))
        index++;
    return index;
}

static md_status read_term(term_reader *reader, size_t depth, size_t *out_box);

typedef MD_VEC(size_t) box_indices;

static md_status read_arguments(term_reader *reader, size_t depth, box_indices *inputs,
                                md_str *out_attributes) {
    if (skip(reader, ")"))
        return MD_OK;
    do {
        if (is_at_attribute(reader)) {
            *out_attributes = read_word(reader, ")");
            break;
        }
        size_t input = 0;
        MD_TRY(read_term(reader, depth + 1, &input));
        MD_PUSH(reader->arena, inputs, input);
    } while (!reader->has_failed && skip(reader, ", "));
    reader->has_failed |= !skip(reader, ")");
    return MD_OK;
}

static md_status read_term(term_reader *reader, size_t depth, size_t *out_box) {
    reader->has_failed |= depth > MD_MOST_BOXES || reader->spellings.count > MD_MOST_BOXES;
    if (reader->has_failed)
        return MD_OK;
    size_t start = reader->at;
    md_box box = {0};
    box_indices inputs = {0};
    const md_value *named = find_named_input(reader);
    if (named)
        reader->at += named->name.size;
    else
        box.label = read_word(reader, ",()");
    box.is_operator = skip(reader, "(");
    if (box.is_operator)
        MD_TRY(read_arguments(reader, depth, &inputs, &box.detail));
    md_str spelling = md_str_slice(reader->text, start, reader->at);
    if (box.is_operator)
        read_word(reader, ",)"); /* Which of several outputs: "[1]". */

    *out_box = find_spelling(reader, spelling);
    if (*out_box < reader->spellings.count)
        return MD_OK;
    MD_PUSH(reader->arena, &reader->spellings, spelling);
    if (named)
        return add_value_box(reader->arena, named, &reader->diagram);
    MD_PUSH(reader->arena, &reader->diagram.boxes, box);
    for (size_t i = 0; i < inputs.count; i++)
        MD_PUSH(reader->arena, &reader->diagram.arrows, (md_arrow){inputs.items[i], *out_box});
    return MD_OK;
}

md_status md_diagram_of_term(md_arena *arena, md_str term, const md_nodes *replacement,
                             md_diagram *out_diagram) {
    term_reader reader = {.arena = arena, .text = term, .replacement = replacement};
    size_t root = 0;
    if (term.size)
        MD_TRY(read_term(&reader, 0, &root));
    *out_diagram = reader.has_failed || reader.at < term.size ? (md_diagram){0} : reader.diagram;
    return MD_OK;
}
