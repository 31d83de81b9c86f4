/* Moves comments between two versions of a file. Each belongs to the key or item that it stands
 * above or beside, which is known by a hash of its path. */
#include "pipeline/review/edits.h"

#include "base/hash.h"
#include "pipeline/review/tree.h"

typedef struct anchor {
    const struct anchor *parent;
    uint64_t path;
    md_str identity; /* Of an item that has one. */
    uint32_t line;
} anchor;

typedef struct outline {
    md_arena *arena;
    md_lines lines;
    const anchor **first_on_line; /* From 1. */
    md_word_map by_path;
    bool *is_in_scalar; /* For each byte. */
} outline;

typedef struct line_comments {
    md_strs above, beside;
} line_comments;

static md_status add_anchor(outline *self, anchor place, const anchor **out_anchor) {
    MD_NEED(*out_anchor = md_arena_copy(self->arena, &place, 1, sizeof place));
    if (place.line < self->lines.starts.count && !self->first_on_line[place.line])
        self->first_on_line[place.line] = *out_anchor;
    return md_word_map_put(&self->by_path, self->arena, place.path, *out_anchor);
}

static md_status visit(outline *self, const md_yaml *node, const anchor *parent) {
    if (node->kind == MD_YAML_SCALAR) {
        /* Only quotes and blocks can hide a comment's sign after a space. */
        md_span span = node->is_plain ? (md_span){0} : md_lines_span(&self->lines, node);
        memset(self->is_in_scalar + span.start, true, span.end - span.start);
        return MD_OK;
    }
    uint64_t path = parent ? parent->path : 0;
    for (size_t i = 0; i < node->count; i++) {
        bool is_map = node->kind == MD_YAML_MAP;
        const md_yaml *first = is_map ? md_yaml_key(node, i) : &node->items[i];
        md_str identity = md_tree_identity(first);
        md_str label = is_map ? md_yaml_str(first) : identity;
        uint64_t own_path = label.size ? md_hash_more(path, label) : md_hash_word(path, i);
        const anchor *place;
        MD_TRY(add_anchor(self, (anchor){parent, own_path, identity, first->line}, &place));
        MD_TRY(visit(self, first, place));
        if (is_map)
            MD_TRY(visit(self, md_yaml_value(node, i), place));
    }
    return MD_OK;
}

static md_status make_outline(md_arena *arena, const md_metadef_file *file, outline *out_outline) {
    *out_outline = (outline){arena};
    MD_TRY(md_lines_index(arena, file->text, &out_outline->lines));
    MD_NEW(arena, out_outline->first_on_line, out_outline->lines.starts.count);
    MD_NEW(arena, out_outline->is_in_scalar, file->text.size);
    return visit(out_outline, file->root, NULL);
}

static md_str comment_on(const outline *self, uint32_t line) {
    md_str text = md_lines_get(&self->lines, line);
    const bool *is_in_scalar = self->is_in_scalar + self->lines.starts.items[line - 1];
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '#' && !is_in_scalar[i] && (!i || (uint8_t)text.data[i - 1] <= ' '))
            return md_str_slice(text, i, text.size);
    return (md_str){0};
}

/* `by_line` has one more entry than the new text has lines, for the comments that end it. */
static md_status place_comment(const outline *next, const anchor *place, md_str comment,
                               bool is_beside, line_comments *by_line) {
    const anchor *found = NULL;
    md_str lost = {0};
    for (; place && !(found = md_word_map_get(&next->by_path, place->path)); place = place->parent)
        lost = lost.size ? lost : place->identity;
    if (lost.size) {
        md_text *text;
        MD_TRY(md_text_create(next->arena, &text));
        md_text_format(text, "%.*s (was at '", MD_STR_ARG(comment));
        md_text_add_printable(text, lost);
        md_text_add(text, "')");
        MD_TRY(md_text_status(text));
        comment = md_text_str(text);
    }
    line_comments *comments = &by_line[found ? found->line : next->lines.starts.count];
    md_strs *list = is_beside && found && !lost.size ? &comments->beside : &comments->above;
    MD_PUSH(next->arena, list, comment);
    return MD_OK;
}

static md_status place_comments(const outline *old, const outline *next, line_comments *by_line) {
    md_strs waiting = {0};
    const anchor *latest = NULL;
    for (uint32_t line = 1; line < old->lines.starts.count; line++) {
        md_str comment = comment_on(old, line);
        if (old->first_on_line[line]) {
            latest = old->first_on_line[line];
            for (size_t i = 0; i < waiting.count; i++)
                MD_TRY(place_comment(next, latest, waiting.items[i], false, by_line));
            waiting.count = 0;
        }
        if (comment.size && md_str_trim(md_lines_get(&old->lines, line)).data == comment.data)
            MD_PUSH(old->arena, &waiting, comment);
        else if (comment.size)
            MD_TRY(place_comment(next, latest, comment, true, by_line));
    }
    for (size_t i = 0; i < waiting.count; i++)
        MD_TRY(place_comment(next, NULL, waiting.items[i], false, by_line));
    return MD_OK;
}

static void write_lines(md_text *out, const md_lines *lines, const line_comments *by_line) {
    for (uint32_t line = 1; line <= lines->starts.count; line++) {
        bool is_past_the_end = line == lines->starts.count;
        md_str text = is_past_the_end ? MD_STR("") : md_lines_get(lines, line);
        int indent = (int)strspn(text.data, " ");
        for (size_t i = 0; i < by_line[line].above.count; i++)
            md_text_format(out, "%*s%.*s\n", indent, "", MD_STR_ARG(by_line[line].above.items[i]));
        md_text_add_str(out, text);
        for (size_t i = 0; i < by_line[line].beside.count; i++)
            md_text_format(out, "  %.*s", MD_STR_ARG(by_line[line].beside.items[i]));
        md_text_add(out, is_past_the_end ? "" : "\n");
    }
}

md_status md_comments_carry(md_arena *arena, const md_metadef_file *commented, md_str text,
                            md_str *out_text) {
    *out_text = text;
    if (!memchr(commented->text.data, '#', commented->text.size))
        return MD_OK;
    md_metadef_file file;
    outline old;
    outline next;
    line_comments *by_line;
    md_text *out;
    MD_TRY(md_tree_parse(arena, text, &file));
    MD_TRY(make_outline(arena, commented, &old));
    MD_TRY(make_outline(arena, &file, &next));
    MD_NEW(arena, by_line, next.lines.starts.count + 1);
    MD_TRY(place_comments(&old, &next, by_line));
    MD_TRY(md_text_create(arena, &out));
    write_lines(out, &next.lines, by_line);
    *out_text = md_text_str(out);
    return md_text_status(out);
}
