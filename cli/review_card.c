/* Shows one rewrite to whoever must decide on it. */
#include "cli/review.h"

#include "cli/print.h"
#include "pipeline/review/decisions.h"
#include "pipeline/review/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_NAMES_SHOWN = 12, MOST_NODES_SHOWN = 6 };

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"

typedef struct printer {
    cli_call *call;
    bool has_colour;
    md_census census;
    md_map edited; /* By id. */
} printer;

static void begin_colour(const printer *self, const char *colour) {
    fputs(self->has_colour ? colour : "", stdout);
}

static void end_colour(const printer *self) {
    begin_colour(self, "\033[0m");
}

/* Prints the text, and empties it. */
static md_status print_field(printer *self, const char *label, const char *colour, md_text *text) {
    MD_TRY(md_text_status(text));
    printf("  %-10s", label);
    begin_colour(self, colour);
    for (size_t i = 0; i < text->size; i++) /* A name must not start a line of its own. */
        text->data[i] = text->data[i] == '\n' ? ' ' : text->data[i];
    cli_print(self->call, "%s", md_text_str(text).data);
    end_colour(self);
    md_text_clear(text);
    return MD_OK;
}

static void add_names(md_text *text, const md_strs *names) {
    for (size_t i = 0; i < names->count && i < MOST_NAMES_SHOWN; i++) {
        md_text_add(text, i ? ", " : "");
        md_text_add_printable(text, names->items[i]);
    }
    if (names->count > MOST_NAMES_SHOWN)
        md_text_format(text, ", and %zu more", names->count - MOST_NAMES_SHOWN);
}

static void add_node(md_text *text, const md_yaml *node) {
    const md_yaml *inputs = md_yaml_get(node, "inputs");
    md_text_add_printable(text, md_yaml_str(md_yaml_get(node, "op")));
    md_text_add_char(text, '(');
    for (size_t i = 0; i < md_yaml_item_count(inputs); i++) {
        md_text_add(text, i ? ", " : "");
        md_text_add_printable(text, md_yaml_str(md_yaml_item(inputs, i)));
    }
    md_text_add_char(text, ')');
    if (md_yaml_get(node, "attrs")) {
        md_yaml attrs = *md_yaml_get(node, "attrs");
        md_yaml_writer writer = {text};
        attrs.is_plain = attrs.kind != MD_YAML_SCALAR;
        md_text_add_char(text, ' ');
        md_tree_write(&writer, &attrs);
    }
}

static md_status show_result(printer *self, const md_rewrite *rewrite, md_text *text) {
    size_t count = 0;
    for (size_t i = 0; i < self->census.node_list.count && count < MOST_NODES_SHOWN; i++) {
        const md_yaml *node = self->census.node_list.items[i];
        if (!md_str_equal(md_yaml_str(md_yaml_get(node, "rewrite")), rewrite->id))
            continue;
        add_node(text, node);
        MD_TRY(print_field(self, count++ ? "" : "now", GREEN, text));
    }
    if (count)
        return MD_OK;
    md_text_add(text, "no node of its own: it only took nodes out, or a later rewrite built on it");
    return print_field(self, "now", GREEN, text);
}

static md_status show_rewrite(printer *self, const md_rewrite *rewrite, md_text *text) {
    const md_evidence *evidence = &rewrite->evidence;
    md_text_add_printable(text, rewrite->reason);
    MD_TRY(print_field(self, "reason", "", text));
    add_names(text, &rewrite->replaced);
    MD_TRY(print_field(self, "replaced", "", text));
    md_text_add_printable(text, rewrite->was);
    MD_TRY(print_field(self, "was", RED, text));
    MD_TRY(show_result(self, rewrite, text));
    if (evidence->is_measured)
        md_text_format(text, "largest error %.3g, cosine %.9g", evidence->max_abs_error,
                       evidence->cosine);
    else
        md_text_add(text, "none");
    md_text_add(text, evidence->note.size ? "; " : "");
    md_text_add_printable(text, evidence->note);
    MD_TRY(print_field(self, "evidence", YELLOW, text));
    if (!md_map_get(&self->edited, rewrite->id))
        return MD_OK;
    md_text_add(text, "its nodes were edited after it was accepted");
    return print_field(self, "note", YELLOW, text);
}

static void show_heading(printer *self, const cli_review_card *card) {
    cli_print_blank();
    begin_colour(self, BOLD);
    cli_print(self->call, "[%zu/%zu] %.*s  %.*s", card->number, card->total,
              MD_STR_ARG(card->rewrite->rule), MD_STR_ARG(card->rewrite->id));
    end_colour(self);
    if (card->model_count > 1)
        cli_print(self->call,
                  "  The same in %zu places, in %zu models. This one has the largest error.",
                  card->place_count, card->model_count);
    else if (card->place_count > 1)
        cli_print(self->call, "  The same in %zu places. This one has the largest error.",
                  card->place_count);
}

md_status cli_review_print_card(cli_call *call, md_arena *scratch, const cli_review_card *card) {
    printer self = {call};
    md_review review;
    md_map listed;
    md_text *text;
    self.has_colour = isatty(STDOUT_FILENO) && !md_str_of(getenv("NO_COLOR")).size &&
                      !md_str_is(md_str_of(getenv("TERM")), "dumb");
    MD_TRY(md_review_open(scratch, card->file.path, &review));
    MD_TRY(md_journal_index(scratch, &review.journal, &listed));
    MD_TRY(md_journal_index(scratch, &review.edited, &self.edited));
    MD_TRY(md_tree_take_census(scratch, md_yaml_get(review.file.root, "graph"), &self.census));
    MD_TRY(md_text_create(scratch, &text));
    /* The reason and the evidence are those that an answer will be held to. */
    const md_rewrite *now = md_map_get(&listed, card->rewrite->id);
    md_rewrite shown = *card->rewrite;
    if (now) {
        shown.replaced = now->replaced;
        shown.was = now->was;
        shown.comment = now->comment;
    }
    show_heading(&self, card);
    md_text_add_printable(text, card->file.name);
    if (text->size)
        MD_TRY(print_field(&self, "model", "", text));
    MD_TRY(show_rewrite(&self, &shown, text));
    md_text_add_printable(text, card->comment.size ? card->comment : shown.comment);
    return text->size ? print_field(&self, "comment", "", text) : MD_OK;
}
