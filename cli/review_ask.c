/* The review as a dialogue. An answer is a line, so the terminal's modes are never changed, and
 * each is saved before the next question, so no way of leaving loses one. */
#include "cli/review.h"

#include "cli/print.h"
#include "pipeline/review/decisions.h"
#include "pipeline/review/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_NAMES_SHOWN = 12, MOST_NODES_SHOWN = 6, LONGEST_ANSWER = 4096 };

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"

typedef struct question {
    md_journal rewrites;
    md_verdict answer; /* Pending while there is none. */
    md_str comment;
    struct question *previous, *next;
} question;

typedef struct dialogue {
    cli_call *call;
    const char *path;
    md_str reviewer;
    bool has_colour;
    md_review review;
    md_census census;
    md_map edited; /* By id. */
    md_map asked;  /* By id: those that have a question. */
    question *first, *last;
} dialogue;

static void begin_colour(const dialogue *self, const char *colour) {
    fputs(self->has_colour ? colour : "", stdout);
}

static void end_colour(const dialogue *self) {
    begin_colour(self, "\033[0m");
}

/* Prints the text, and empties it. */
static md_status print_field(dialogue *self, const char *label, const char *colour, md_text *text) {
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

static md_status show_result(dialogue *self, const md_rewrite *rewrite, md_text *text) {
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

static md_status show_rewrite(dialogue *self, const md_rewrite *rewrite, md_text *text) {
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

static md_status show(dialogue *self, const question *current) {
    const md_rewrite *worst = current->rewrites.items[0];
    size_t number = 0;
    size_t total = 0;
    md_text *text;
    for (const question *each = self->first; each; each = each->next) {
        total++;
        number = each == current ? total : number;
    }
    MD_TRY(md_text_create(self->call->arena, &text));
    cli_print_blank();
    begin_colour(self, BOLD);
    cli_print(self->call, "[%zu/%zu] %.*s  %.*s", number, total, MD_STR_ARG(worst->rule),
              MD_STR_ARG(worst->id));
    end_colour(self);
    if (current->rewrites.count > 1)
        cli_print(self->call, "  The same in %zu places. This one has the largest error.",
                  current->rewrites.count);
    MD_TRY(show_rewrite(self, worst, text));
    md_text_add_printable(text, current->comment.size ? current->comment : worst->comment);
    if (text->size)
        MD_TRY(print_field(self, "comment", "", text));
    if (current->answer != MD_VERDICT_PENDING)
        cli_print(self->call, "  You have %s this.", md_verdict_name(current->answer));
    return MD_OK;
}

static md_status insert_question(dialogue *self, question *after, md_journal rewrites) {
    question *added;
    MD_NEW(self->call->arena, added, 1);
    *added = (question){rewrites, MD_VERDICT_PENDING, .previous = after};
    added->next = after ? after->next : NULL;
    *(added->next ? &added->next->previous : &self->last) = added;
    *(after ? &after->next : &self->first) = added;
    return MD_OK;
}

/* Adds questions for those that have none yet. */
static md_status add_questions(dialogue *self, const md_journal *rewrites) {
    md_arena *arena = self->call->arena;
    md_journal open = {0};
    md_review_groups groups;
    for (size_t i = 0; i < rewrites->count; i++) {
        md_rewrite *rewrite = rewrites->items[i];
        bool is_open =
            rewrite->verdict == MD_VERDICT_PENDING || md_map_get(&self->edited, rewrite->id);
        if (!is_open || md_map_get(&self->asked, rewrite->id))
            continue;
        MD_TRY(md_map_put(&self->asked, arena, rewrite->id, rewrite));
        MD_PUSH(arena, &open, rewrite);
    }
    MD_TRY(md_review_group(arena, &open, &groups));
    for (size_t i = 0; i < groups.count; i++)
        MD_TRY(insert_question(self, self->last, groups.items[i]));
    return MD_OK;
}

static md_status read_file(dialogue *self) {
    md_arena *arena = self->call->arena;
    self->census = (md_census){0};
    MD_TRY(md_review_open(arena, self->path, &self->review));
    MD_TRY(md_journal_index(arena, &self->review.edited, &self->edited));
    MD_TRY(md_tree_take_census(arena, md_yaml_get(self->review.file.root, "graph"), &self->census));
    return add_questions(self, &self->review.journal);
}

static md_status open_group(dialogue *self, question *group) {
    for (; group->rewrites.count > 1; group->rewrites.count--) {
        md_journal alone = {&group->rewrites.items[group->rewrites.count - 1], 1, 1};
        MD_TRY(insert_question(self, group, alone));
        group->next->answer = group->answer;
    }
    return MD_OK;
}

/* A refusal is told, and the question stands. A comment alone has the verdict `applied`. */
static md_status save(dialogue *self, question *current, md_verdict verdict, bool *out_is_saved) {
    md_arena *arena = self->call->arena;
    md_review_request request = {
        .reviewer = self->reviewer, .allows_unknown_ids = true, .keeps_others_choice = true};
    md_review_outcome outcome;
    for (size_t i = 0; i < current->rewrites.count; i++) {
        const md_rewrite *seen = current->rewrites.items[i];
        md_rewrite *decision;
        MD_NEW(arena, decision, 1);
        *decision = (md_rewrite){.id = seen->id,
                                 .verdict = verdict,
                                 .comment = current->comment,
                                 .reason = seen->reason,
                                 .evidence = seen->evidence};
        MD_PUSH(arena, &request.decisions, decision);
    }
    md_status status = md_review_decide(arena, self->path, &request, &outcome);
    *out_is_saved = !status;
    if (status) {
        cli_note(self->call, "%s", md_status_message(status));
        return md_status_forgive(status);
    }
    if (verdict == MD_VERDICT_APPLIED)
        return MD_OK;
    cli_review_report(self->call, &outcome);
    current->answer = verdict;
    return outcome.made.count || outcome.undone.count ? read_file(self) : MD_OK;
}

/* Gives no data at the end of the input. */
static md_status read_line(dialogue *self, const char *prompt, md_str *out_line) {
    char line[LONGEST_ANSWER];
    *out_line = (md_str){0};
    fputs(prompt, stdout);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        return MD_OK;
    /* The rest of a very long line must not be taken for the next answer. */
    for (int byte = 0; !strchr(line, '\n') && byte != '\n' && byte != EOF;)
        byte = getchar();
    return md_str_copy(self->call->arena, md_str_trim(md_str_of(line)), out_line);
}

/* The first letter of the action that `word` is the start of, or 0. */
static char action_of(md_str word) {
    static const char *const actions[] = {"accept",  "reject", "skip", "back",
                                          "comment", "open",   "quit"};
    for (size_t i = 0; word.size && i < MD_COUNT_OF(actions); i++)
        if (word.size <= strlen(actions[i]) && !strncasecmp(word.data, actions[i], word.size))
            return actions[i][0];
    return 0;
}

/* Takes one answer, and moves *current to the next question, or to NULL at the end. */
static md_status take_answer(dialogue *self, question **current) {
    question *asked = *current;
    md_str rest;
    bool is_saved = false;
    MD_TRY(read_line(self,
                     asked->rewrites.count > 1
                         ? "[a]ccept all, [r]eject all, [o]pen, [s]kip, [b]ack, [c]omment, [q]uit? "
                         : "[a]ccept, [r]eject, [s]kip, [b]ack, [c]omment, [q]uit? ",
                     &rest));
    char action = rest.data ? action_of(md_str_cut(&rest, ' ')) : 'q';
    if (action == 'c' && !rest.size)
        MD_TRY(read_line(self, "Comment: ", &rest));
    if (rest.size && (action == 'a' || action == 'r' || action == 'c'))
        asked->comment = md_str_trim(rest);
    switch (action) {
    case 'a':
    case 'r':
        MD_TRY(save(self, asked, action == 'a' ? MD_VERDICT_ACCEPTED : MD_VERDICT_REJECTED,
                    &is_saved));
        *current = is_saved ? asked->next : asked;
        return MD_OK;
    case 'c':
        return save(self, asked, MD_VERDICT_APPLIED, &is_saved);
    case 'o':
        return open_group(self, asked);
    case 's':
        *current = asked->next;
        return MD_OK;
    case 'b':
        *current = asked->previous ? asked->previous : asked;
        return MD_OK;
    case 'q':
        *current = NULL;
        return MD_OK;
    default:
        cli_print(self->call, "Type a letter and Enter. Words after `a` or `r` are a comment.");
        return MD_OK;
    }
}

md_status cli_review_ask(cli_call *call, const char *path, md_str reviewer) {
    dialogue self = {call, path, reviewer};
    self.has_colour = isatty(STDOUT_FILENO) && !md_str_of(getenv("NO_COLOR")).size &&
                      !md_str_is(md_str_of(getenv("TERM")), "dumb");
    MD_TRY(read_file(&self));
    for (question *current = self.first; current;) {
        MD_TRY(show(&self, current));
        MD_TRY(take_answer(&self, &current));
    }
    if (self.first) {
        cli_print_blank();
        MD_TRY(md_review_open(call->arena, path, &self.review));
    }
    const md_journal *journal = &self.review.journal;
    cli_print(call, "%zu accepted, %zu rejected, %zu pending.",
              md_journal_count(journal, MD_VERDICT_ACCEPTED),
              md_journal_count(journal, MD_VERDICT_REJECTED),
              md_journal_count(journal, MD_VERDICT_PENDING));
    if (!md_review_is_settled(&self.review) && !isatty(STDIN_FILENO))
        cli_note(call, "Without a terminal, use --list, --accept, --reject and --check.");
    return MD_OK;
}
