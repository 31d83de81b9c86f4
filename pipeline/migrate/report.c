#include "pipeline/migrate/report.h"

#include "base/map.h"
#include "base/output.h"
#include "base/path.h"
#include "base/text.h"
#include "pipeline/migrate/folder.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_RANKED = 25 };

/* The rows are written as they come and the totals after them, so the style puts those first. */
static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width'>\n<title>Migration</title>\n<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }\n"
    "body { display: flex; flex-direction: column; margin: 2em }\n"
    "header { order: -1 }\n"
    "table { border-collapse: collapse }\n"
    "th, td { padding: .3em .8em; text-align: left; vertical-align: top;\n"
    "  border-bottom: 1px solid #8884 }\n"
    "code { display: block; opacity: .75; overflow-wrap: anywhere }\n"
    ".verified b { color: #289248 } .unverified b { color: #b57708 } .failed b { color: #dd4040 }\n"
    "body:has(#attention:checked) .verified:not(.pending) { display: none }\n"
    "</style>\n<main>\n<h2>Models</h2>\n"
    "<label><input type=checkbox id=attention> Only those that need a person</label>\n<table>\n"
    "<tr><th>Source<th>Format<th>State<th>Evidence<th>Pending<th>Reason\n";

static const char *const csv_columns[] = {"source",   "status",  "output",   "reason",
                                          "format",   "code",    "node",     "operator",
                                          "evidence", "pending", "reproduce"};

typedef struct tally {
    md_str name;
    size_t total, recorded_count, states[MD_STATE_COUNT], rewrite_count;
} tally;

typedef struct tallies {
    MD_VEC(tally *) list;
    md_map by_name;
} tallies;

struct md_report {
    md_arena *arena;
    md_str folder;
    md_migrate_summary *summary;
    md_output *manifest, *csv, *page;
    md_text *text, *printable;
    tallies formats, operators, codes, rules;
};

static md_status create(md_report *self, const char *name, md_output **out_output) {
    md_str path;
    MD_TRY(md_path_join(self->arena, self->folder, md_str_of(name), &path));
    return md_output_create(self->arena, path.data, out_output);
}

/* Moves the text to a file. */
static md_status emit(md_report *self, md_output *output) {
    MD_TRY(md_text_status(self->text));
    md_output_write(output, md_text_str(self->text));
    md_text_clear(self->text);
    return MD_OK;
}

md_status md_report_begin(md_arena *arena, md_str folder, md_migrate_summary *summary,
                          md_report **out_report) {
    md_report *self;
    MD_NEW(arena, self, 1);
    *self = (md_report){arena, folder, summary};
    *out_report = self;
    MD_TRY(md_text_create(arena, &self->text));
    MD_TRY(md_text_create(arena, &self->printable));
    MD_TRY(create(self, MD_MANIFEST_FILE, &self->manifest));
    MD_TRY(create(self, MD_CSV_FILE, &self->csv));
    MD_TRY(create(self, MD_PAGE_FILE, &self->page));
    md_output_write(self->page, md_str_of(page_start));
    for (size_t i = 0; i < MD_COUNT_OF(csv_columns); i++)
        md_text_format(self->text, "%s%s", i ? "," : "", csv_columns[i]);
    md_text_add(self->text, "\r\n");
    return emit(self, self->csv);
}

static bool matched_a_record(const md_line *line) {
    return md_line_state(line) == MD_STATE_VERIFIED &&
           md_str_is(md_line_text(line, "evidence"), MD_EVIDENCE_RECORDED);
}

static md_status count(md_report *self, tallies *all, md_str name, const md_line *line,
                       size_t rewrite_count) {
    if (!name.size)
        return MD_OK;
    tally *one = md_map_get(&all->by_name, name);
    if (!one) {
        MD_NEW(self->arena, one, 1);
        MD_TRY(md_str_copy(self->arena, name, &one->name));
        MD_TRY(md_map_put(&all->by_name, self->arena, one->name, one));
        MD_PUSH(self->arena, &all->list, one);
    }
    one->total++;
    one->states[md_line_state(line)]++;
    one->recorded_count += matched_a_record(line);
    one->rewrite_count += rewrite_count;
    return MD_OK;
}

static md_status count_line(md_report *self, const md_line *line) {
    md_migrate_summary *summary = self->summary;
    md_str format = md_line_text(line, "format");
    md_str blocker = md_line_text(line, "operator");
    const json_t *unknown = json_object_get(line->json, "unknown_operators");
    const char *rule;
    json_t *value;
    summary->states[md_line_state(line)]++;
    summary->recorded_count += matched_a_record(line);
    summary->consistent_count = summary->states[MD_STATE_VERIFIED] - summary->recorded_count;
    MD_TRY(count(self, &self->formats, format.size ? format : MD_STR("other"), line, 0));
    MD_TRY(count(self, &self->codes, md_line_text(line, "code"), line, 0));
    MD_TRY(count(self, &self->operators, blocker, line, 0));
    for (size_t i = 0; i < json_array_size(unknown); i++)
        if (!md_str_equal(md_json_str(json_array_get(unknown, i)), blocker))
            MD_TRY(count(self, &self->operators, md_json_str(json_array_get(unknown, i)), line, 0));
    json_t *rules = json_object_get(line->json, "pending_rules");
    json_object_foreach(rules, rule, value) {
        summary->pending_count += (size_t)json_integer_value(value);
        MD_TRY(count(self, &self->rules, md_str_of(rule), line, (size_t)json_integer_value(value)));
    }
    return MD_OK;
}

/* Borrowed until the next call. */
static md_str printable(md_report *self, md_str text) {
    md_text_clear(self->printable);
    md_text_add_printable(self->printable, text);
    self->text->has_failed |= self->printable->has_failed;
    return md_text_str(self->printable);
}

static void add_csv_cell(md_report *self, const json_t *value) {
    if (json_is_integer(value)) {
        md_text_add_int(self->text, json_integer_value(value));
        return;
    }
    md_str cell = printable(self, md_json_str(value));
    md_str start = md_str_trim(cell);
    /* A spreadsheet would take these for the start of a formula. */
    md_text_add(self->text, start.size && strchr("=+-@", start.data[0]) ? "\"'" : "\"");
    for (size_t i = 0; i < cell.size; i++) {
        if (cell.data[i] == '"')
            md_text_add_char(self->text, '"');
        md_text_add_char(self->text, cell.data[i]);
    }
    md_text_add_char(self->text, '"');
}

static void add_html(md_report *self, const char *markup, md_str content) {
    md_text_add(self->text, markup);
    content = printable(self, content);
    for (size_t i = 0; i < content.size; i++) {
        if (strchr("<>&\"'", content.data[i]))
            md_text_format(self->text, "&#%d;", content.data[i]);
        else
            md_text_add_char(self->text, content.data[i]);
    }
}

static void add_link(md_report *self, md_str target, md_str label) {
    md_text_add(self->text, "<a href=\"./");
    for (size_t i = 0; i < target.size; i++) {
        unsigned char byte = (unsigned char)target.data[i];
        if (byte < 128 && (isalnum(byte) || strchr("/._-", byte)))
            md_text_add_char(self->text, (char)byte);
        else
            md_text_format(self->text, "%%%02X", byte);
    }
    add_html(self, "\">", label);
    md_text_add(self->text, "</a>");
}

static void add_row(md_report *self, const md_line *line) {
    const char *state = md_state_name(md_line_state(line));
    const json_t *warnings = json_object_get(line->json, "warnings");
    int64_t pending_count = json_integer_value(json_object_get(line->json, "pending"));
    md_str target = md_line_text(line, json_object_get(line->json, "page") ? "page" : "output");
    md_text_format(self->text, "<tr class='%s%s'><td>", state, pending_count ? " pending" : "");
    if (target.size)
        add_link(self, target, md_line_text(line, "source"));
    else
        add_html(self, "", md_line_text(line, "source"));
    add_html(self, "<td>", md_line_text(line, "format"));
    md_text_format(self->text, "<td><b>%s</b>", state);
    add_html(self, "<td>", md_line_text(line, "evidence"));
    md_text_add(self->text, "<td>");
    if (pending_count)
        md_text_add_int(self->text, pending_count);
    add_html(self, "<td>", md_line_text(line, "reason"));
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        add_html(self, "<div>Warning: ", md_json_str(json_array_get(warnings, i)));
        md_text_add(self->text, "</div>");
    }
    add_html(self, "<code>", md_line_text(line, "reproduce"));
    md_text_add(self->text, "</code>\n");
}

md_status md_report_add(md_report *self, md_line *line) {
    md_str text;
    MD_TRY(count_line(self, line));
    MD_TRY(md_line_print(line, &text));
    md_output_write(self->manifest, text);
    md_output_write(self->manifest, MD_STR("\n"));
    for (size_t i = 0; i < MD_COUNT_OF(csv_columns); i++) {
        add_csv_cell(self, json_object_get(line->json, csv_columns[i]));
        md_text_add(self->text, i + 1 < MD_COUNT_OF(csv_columns) ? "," : "\r\n");
    }
    MD_TRY(emit(self, self->csv));
    add_row(self, line);
    return emit(self, self->page);
}

static int compare_tallies(const void *a, const void *b) {
    const tally *first = *(tally *const *)a;
    const tally *second = *(tally *const *)b;
    if (first->total != second->total)
        return first->total > second->total ? -1 : 1;
    return md_str_compare(first->name, second->name);
}

static void add_ranking(md_report *self, const char *title, const char *headings, tallies *all) {
    if (!all->list.count)
        return;
    qsort(all->list.items, all->list.count, sizeof(tally *), compare_tallies);
    md_text_format(self->text, "<h2>%s</h2>\n<table>\n<tr>%s\n", title, headings);
    for (size_t i = 0; i < all->list.count && i < MOST_RANKED; i++) {
        const tally *one = all->list.items[i];
        add_html(self, "<tr><td>", one->name);
        md_text_format(self->text, "<td>%zu", one->total);
        if (all == &self->formats)
            md_text_format(self->text, "<td>%zu<td>%zu<td>%zu<td>%zu", one->recorded_count,
                           one->states[MD_STATE_VERIFIED] - one->recorded_count,
                           one->states[MD_STATE_UNVERIFIED], one->states[MD_STATE_FAILED]);
        if (all == &self->rules)
            md_text_format(self->text, "<td>%zu", one->rewrite_count);
        md_text_add_char(self->text, '\n');
    }
    md_text_add(self->text, "</table>\n");
}

static void add_totals(md_report *self) {
    const md_migrate_summary *summary = self->summary;
    md_text_format(self->text,
                   "</table>\n</main>\n<header>\n<h1>Migration</h1>\n"
                   "<p>%zu verified, %zu unverified, %zu failed. Other files skipped: %zu.\n",
                   summary->states[MD_STATE_VERIFIED], summary->states[MD_STATE_UNVERIFIED],
                   summary->states[MD_STATE_FAILED], summary->skipped_count);
    add_ranking(self, "By format",
                "<th>Format<th>Models<th>Matched recorded outputs<th>Consistent with itself"
                "<th>Unverified<th>Failed",
                &self->formats);
    add_ranking(self, "Causes", "<th>Code<th>Models", &self->codes);
    add_ranking(self, "Operators that block the most models", "<th>Operator<th>Models",
                &self->operators);
    add_ranking(self, "Pending rewrites", "<th>Rule<th>Models<th>Rewrites", &self->rules);
    md_text_add(self->text, summary->notices.count ? "<h2>Left alone</h2>\n" : "");
    for (size_t i = 0; i < summary->notices.count; i++)
        add_html(self, "\n<p>", summary->notices.items[i]);
    md_text_add(self->text, "</header>\n</html>\n");
}

md_status md_report_finish(md_report *self) {
    add_totals(self);
    MD_TRY(emit(self, self->page));
    MD_TRY(md_output_commit(self->manifest));
    MD_TRY(md_output_commit(self->csv));
    MD_TRY(md_output_commit(self->page));
    return md_migration_mark_finished(self->arena, self->folder, self->summary);
}
