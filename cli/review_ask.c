/* The review as a dialogue. An answer is a line, so the terminal's modes are never changed, and
 * each is saved before the next question, so no way of leaving loses one. */
#include "cli/review.h"

#include "cli/print.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 4096 };

/* A rewrite in one file. It outlives the reading of that file, of which there may be thousands. */
typedef struct place {
    md_rewrite rewrite; /* Only what sorts it, and what a decision needs. */
    const cli_reviewed *file;
} place;

typedef struct question {
    md_journal rewrites; /* Each is the start of a place. */
    md_verdict answer;   /* Pending while there is none. */
    md_str comment;
    struct question *previous, *next;
} question;

typedef struct dialogue {
    cli_call *call;
    md_arena scratch; /* For one file. */
    md_str reviewer;
    md_map asked;       /* By path and id: those that have a question. */
    md_journal unasked; /* Places that have none yet. */
    question *first, *last;
} dialogue;

static const cli_reviewed *file_of(const md_rewrite *rewrite) {
    return ((const place *)rewrite)->file;
}

static md_status count_models(dialogue *self, const question *current, size_t *out_count) {
    md_word_map seen = {0};
    for (size_t i = 0; i < current->rewrites.count; i++) {
        const cli_reviewed *file = file_of(current->rewrites.items[i]);
        MD_TRY(md_word_map_put(&seen, &self->scratch, md_word_of(file), file));
    }
    *out_count = seen.table.count;
    return MD_OK;
}

static md_status show(dialogue *self, const question *current) {
    const md_rewrite *worst = current->rewrites.items[0];
    cli_review_card card = {*file_of(worst), worst, current->comment,
                            .place_count = current->rewrites.count};
    for (const question *each = self->first; each; each = each->next) {
        card.total++;
        card.number = each == current ? card.total : card.number;
    }
    md_arena_reset(&self->scratch);
    MD_TRY(count_models(self, current, &card.model_count));
    MD_TRY(cli_review_print_card(self->call, &self->scratch, &card));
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

static md_status add_place(dialogue *self, const cli_reviewed *file, const md_rewrite *rewrite) {
    md_arena *arena = self->call->arena;
    md_str key;
    place *added;
    MD_TRY(md_str_join(arena, md_str_of(file->path), "\n", rewrite->id, &key));
    if (md_map_get(&self->asked, key))
        return MD_OK;
    MD_NEW(arena, added, 1);
    *added = (place){{.evidence = rewrite->evidence, .line = rewrite->line}, file};
    md_rewrite *copy = &added->rewrite;
    MD_TRY(md_str_copy(arena, rewrite->id, &copy->id));
    MD_TRY(md_str_copy(arena, rewrite->rule, &copy->rule));
    MD_TRY(md_str_copy(arena, rewrite->reason, &copy->reason));
    MD_TRY(md_str_copy(arena, rewrite->evidence.note, &copy->evidence.note));
    MD_PUSH(arena, &self->unasked, copy);
    return md_map_put(&self->asked, arena, key, added);
}

static md_status read_file(dialogue *self, const cli_reviewed *file) {
    md_review review;
    md_arena_reset(&self->scratch);
    MD_TRY(md_review_open(&self->scratch, file->path, &review));
    for (size_t i = 0; i < review.journal.count; i++)
        if (review.journal.items[i]->verdict == MD_VERDICT_PENDING)
            MD_TRY(add_place(self, file, review.journal.items[i]));
    for (size_t i = 0; i < review.edited.count; i++)
        MD_TRY(add_place(self, file, review.edited.items[i]));
    return MD_OK;
}

static md_status add_questions(dialogue *self) {
    md_review_groups groups;
    MD_TRY(md_review_group(self->call->arena, &self->unasked, &groups));
    self->unasked = (md_journal){0};
    for (size_t i = 0; i < groups.count; i++)
        MD_TRY(insert_question(self, self->last, groups.items[i]));
    return MD_OK;
}

static md_status open_group(dialogue *self, question *group) {
    for (; group->rewrites.count > 1; group->rewrites.count--) {
        md_journal alone = {&group->rewrites.items[group->rewrites.count - 1], 1, 1};
        MD_TRY(insert_question(self, group, alone));
        group->next->answer = group->answer;
    }
    return MD_OK;
}

static md_status save_in(dialogue *self, const cli_reviewed *file, const question *current,
                         md_verdict verdict) {
    md_arena *arena = &self->scratch;
    md_review_request request = {
        .reviewer = self->reviewer, .allows_unknown_ids = true, .keeps_others_choice = true};
    md_review_outcome outcome;
    md_arena_reset(arena);
    for (size_t i = 0; i < current->rewrites.count; i++) {
        const md_rewrite *seen = current->rewrites.items[i];
        md_rewrite *decision;
        if (file_of(seen) != file)
            continue;
        MD_NEW(arena, decision, 1);
        *decision = (md_rewrite){.id = seen->id,
                                 .verdict = verdict,
                                 .comment = current->comment,
                                 .reason = seen->reason,
                                 .evidence = seen->evidence};
        MD_PUSH(arena, &request.decisions, decision);
    }
    MD_TRY(md_review_decide(arena, file->path, &request, &outcome));
    if (verdict == MD_VERDICT_APPLIED)
        return MD_OK;
    cli_review_report(self->call, *file, &outcome);
    return outcome.made.count || outcome.undone.count ? read_file(self, file) : MD_OK;
}

/* A refusal is told, and the question stands. A comment alone has the verdict `applied`. */
static md_status save(dialogue *self, question *current, md_verdict verdict, bool *out_is_saved) {
    md_word_map done = {0};
    *out_is_saved = true;
    for (size_t i = 0; i < current->rewrites.count; i++) {
        const cli_reviewed *file = file_of(current->rewrites.items[i]);
        if (md_word_map_get(&done, md_word_of(file)))
            continue;
        MD_TRY(md_word_map_put(&done, self->call->arena, md_word_of(file), file));
        md_status refusal = save_in(self, file, current, verdict);
        if (refusal)
            cli_note(self->call, "%s", md_status_message(refusal));
        *out_is_saved &= !refusal;
        MD_TRY(md_status_forgive(refusal));
    }
    if (*out_is_saved && verdict != MD_VERDICT_APPLIED)
        current->answer = verdict;
    return add_questions(self);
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

static md_status print_totals(dialogue *self, const cli_reviewed_files *files) {
    size_t counts[MD_VERDICT_COUNT] = {0};
    bool is_settled = true;
    for (size_t i = 0; i < files->count; i++) {
        md_review review;
        md_arena_reset(&self->scratch);
        MD_TRY(md_review_open(&self->scratch, files->items[i].path, &review));
        for (size_t j = 0; j < review.journal.count; j++)
            counts[review.journal.items[j]->verdict]++;
        is_settled &= md_review_is_settled(&review);
    }
    cli_print(self->call, "%zu accepted, %zu rejected, %zu pending.", counts[MD_VERDICT_ACCEPTED],
              counts[MD_VERDICT_REJECTED], counts[MD_VERDICT_PENDING]);
    if (!is_settled && !isatty(STDIN_FILENO))
        cli_note(self->call, "Without a terminal, use --list, --accept, --reject and --check.");
    return MD_OK;
}

static md_status ask(dialogue *self, const cli_reviewed_files *files) {
    for (size_t i = 0; i < files->count; i++)
        MD_TRY(read_file(self, &files->items[i]));
    MD_TRY(add_questions(self));
    for (question *current = self->first; current;) {
        MD_TRY(show(self, current));
        MD_TRY(take_answer(self, &current));
    }
    if (self->first)
        cli_print_blank();
    return print_totals(self, files);
}

md_status cli_review_ask(cli_call *call, const cli_reviewed_files *files, md_str reviewer) {
    dialogue self = {call, .reviewer = reviewer};
    md_arena_init(&self.scratch, call->arena->allocator);
    md_status status = ask(&self, files);
    md_arena_deinit(&self.scratch);
    return status;
}
