#include "pipeline/review/entries.h"

#include "pipeline/review/seal.h"

#include <stdlib.h>

typedef struct splice {
    md_span span;
    size_t order; /* Among those at one place. */
    md_str text;
} splice;

typedef struct patcher {
    md_arena *arena;
    md_lines lines;
    const char *newline;
    md_yaml_writer *writer;
    MD_VEC(splice) splices;
} patcher;

static md_status add_splice(patcher *self, md_span span, md_str text) {
    MD_PUSH(self->arena, &self->splices, (splice){span, self->splices.count, text});
    return MD_OK;
}

/* "key: value", on one line, in the style of `map`. */
static md_status spell_pair(patcher *self, const md_yaml *map, const char *key, md_str value,
                            md_str *out_text) {
    md_yaml_writer *writer = self->writer;
    md_text_clear(writer->text);
    md_yaml_begin_map(writer, map->is_plain ? MD_YAML_FLOW : MD_YAML_BLOCK);
    size_t start = writer->text->size;
    md_yaml_put_str_at(writer, key, value);
    md_str text = md_str_slice(md_text_str(writer->text), start, writer->text->size);
    MD_TRY(md_str_copy(self->arena, text, out_text));
    md_yaml_end(writer);
    return md_text_status(writer->text);
}

static size_t find_key(const md_yaml *map, const char *key) {
    size_t index = 0;
    while (index < map->count && !md_str_is(md_yaml_str(md_yaml_key(map, index)), key))
        index++;
    return index;
}

static md_span span_of_pair(const patcher *self, const md_yaml *map, size_t index) {
    return (md_span){md_lines_span(&self->lines, md_yaml_key(map, index)).start,
                     md_lines_span(&self->lines, md_yaml_value(map, index)).end};
}

static size_t end_of_line(const patcher *self, size_t at) {
    md_str text = self->lines.text;
    while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r')
        at++;
    return at;
}

/* A new key follows the status, which every entry has. */
static md_status insert_pair(patcher *self, const md_yaml *map, md_str pair) {
    size_t status = find_key(map, "status");
    size_t at = span_of_pair(self, map, status).end;
    if (map->is_plain) {
        MD_TRY(md_str_format(self->arena, &pair, ", %s", pair.data));
    } else {
        at = end_of_line(self, at);
        MD_TRY(md_str_format(self->arena, &pair, "%s%*s%s", self->newline,
                             (int)md_yaml_key(map, status)->column - 1, "", pair.data));
    }
    return add_splice(self, (md_span){at, at}, pair);
}

/* Takes what separates it from the pair before, unless a comment stands there or after it. */
static md_status remove_pair(patcher *self, const md_yaml *map, size_t index) {
    md_span span = span_of_pair(self, map, index);
    size_t start = span_of_pair(self, map, index - 1).end;
    if (!map->is_plain)
        start = end_of_line(self, start);
    md_str gap = md_str_slice(self->lines.text, start, span.start);
    bool is_followed = !map->is_plain && end_of_line(self, span.end) != span.end;
    if (!memchr(gap.data, '#', gap.size) && !is_followed)
        span.start = start;
    return add_splice(self, span, MD_STR(""));
}

static md_status set_key(patcher *self, const md_yaml *map, const char *key, md_str value) {
    const md_yaml *old = md_yaml_get(map, key);
    if (md_str_equal(md_yaml_is_null(old) ? MD_STR("") : md_yaml_str(old), value))
        return MD_OK;
    size_t index = find_key(map, key);
    if (!value.size && index > 0)
        return remove_pair(self, map, index);
    md_str pair;
    MD_TRY(spell_pair(self, map, key, value, &pair));
    if (!old)
        return insert_pair(self, map, pair);
    return add_splice(self, span_of_pair(self, map, index), pair);
}

static md_status set_pending_count(patcher *self, const md_yaml *root, const md_journal *journal) {
    const md_yaml *old = md_yaml_get(md_yaml_get(root, "summary"), "pending");
    if (md_yaml_is_null(old))
        return MD_OK;
    md_str count;
    MD_TRY(
        md_str_format(self->arena, &count, "%zu", md_journal_count(journal, MD_VERDICT_PENDING)));
    return add_splice(self, md_lines_span(&self->lines, old), count);
}

static int compare_splices(const void *left, const void *right) {
    const splice *a = left;
    const splice *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    if (a->span.end != b->span.end)
        return a->span.end < b->span.end ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static md_status apply_splices(patcher *self, md_str *out_text) {
    md_text *text;
    MD_TRY(md_text_create(self->arena, &text));
    if (self->splices.count)
        qsort(self->splices.items, self->splices.count, sizeof(splice), compare_splices);
    size_t at = 0;
    for (size_t i = 0; i < self->splices.count; i++) {
        const splice *change = &self->splices.items[i];
        md_text_add_str(text, md_str_slice(self->lines.text, at, change->span.start));
        md_text_add_str(text, change->text);
        at = change->span.end;
    }
    md_text_add_str(text, md_str_slice(self->lines.text, at, self->lines.text.size));
    *out_text = md_text_str(text);
    return md_text_status(text);
}

/* An alias stands at its anchor's place in the text, so a splice there changes something else. */
static md_status check_result(md_arena *arena, const md_metadef_file *old, md_str text,
                              const md_journal *journal) {
    md_metadef_file file = {0};
    md_journal written = {0};
    MD_TRY(md_status_forgive(md_tree_parse(arena, text, &file)));
    MD_TRY(md_status_forgive(md_metadef_read_journal(&file, arena, &written)));
    bool is_right = written.count == journal->count &&
                    md_tree_equal(md_yaml_get(old->root, "graph"), md_yaml_get(file.root, "graph"));
    for (size_t i = 0; is_right && i < written.count; i++) {
        const md_rewrite *a = written.items[i];
        const md_rewrite *b = journal->items[i];
        is_right = a->verdict == b->verdict && md_str_equal(a->seal, b->seal) &&
                   md_str_equal(a->reviewer, b->reviewer) && md_str_equal(a->comment, b->comment);
    }
    if (is_right)
        return MD_OK;
    return md_error(MD_ERR_UNSUPPORTED,
                    "its rewrites cannot be changed in place, as happens where they use aliases; "
                    "convert the YAML onto itself first");
}

static md_status seal_accepted(md_arena *arena, const md_metadef_file *file, md_journal *journal) {
    md_sealer sealer;
    MD_TRY(md_sealer_init(&sealer, arena, file->root, journal));
    for (size_t i = 0; i < journal->count; i++) {
        md_rewrite *rewrite = journal->items[i];
        if (rewrite->verdict == MD_VERDICT_ACCEPTED && !rewrite->seal.size)
            MD_TRY(md_sealer_seal(&sealer, rewrite, &rewrite->seal));
    }
    return MD_OK;
}

md_status md_entries_update(md_arena *arena, const md_metadef_file *file, md_journal *journal,
                            md_str *out_text) {
    bool has_returns = md_str_find(file->text, MD_STR("\r\n")) != MD_STR_NOT_FOUND;
    patcher self = {arena, .newline = has_returns ? "\r\n" : "\n"};
    MD_TRY(md_lines_index(arena, file->text, &self.lines));
    MD_TRY(md_tree_writer_create(arena, &self.writer));
    MD_TRY(seal_accepted(arena, file, journal));
    for (size_t i = 0; i < journal->count; i++) {
        const md_rewrite *rewrite = journal->items[i];
        const md_yaml *map = md_yaml_item(md_yaml_get(file->root, "rewrites"), i);
        MD_TRY(set_key(&self, map, "status", md_str_of(md_verdict_name(rewrite->verdict))));
        MD_TRY(set_key(&self, map, "reviewer", rewrite->reviewer));
        MD_TRY(set_key(&self, map, "comment", rewrite->comment));
        MD_TRY(set_key(&self, map, "seal", rewrite->seal));
    }
    MD_TRY(set_pending_count(&self, file->root, journal));
    MD_TRY(apply_splices(&self, out_text));
    return check_result(arena, file, *out_text, journal);
}
