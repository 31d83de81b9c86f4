#include "cli/print.h"

#include "cli/progress.h"

#include <errno.h>
#include <stdio.h>

/* One very long cell must not push every other row's columns off the screen. */
enum { WIDEST_COLUMN = 48 };

static void print_line(cli_call *call, FILE *stream, const char *format, va_list arguments) {
    cli_progress_clear(call->arena);
    md_text raw;
    md_text_init(&raw, call->arena->allocator);
    md_text_format_v(&raw, format, arguments);
    bool has_failed = call->line.has_failed || raw.has_failed;
    md_text_clear(&call->line);
    for (md_str rest = md_text_str(&raw); rest.size;) {
        size_t end = md_str_find(rest, MD_STR("\n  "));
        md_text_add_printable(&call->line, md_str_slice(rest, 0, end));
        if (end == MD_STR_NOT_FOUND)
            break;
        md_text_add_char(&call->line, '\n');
        rest = md_str_slice(rest, end + 1, rest.size);
    }
    md_text_add_char(&call->line, '\n');
    md_text_deinit(&raw);
    call->line.has_failed |= has_failed;
    if (!call->line.has_failed)
        fwrite(call->line.data, 1, call->line.size, stream);
}

void cli_print(cli_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(call, stdout, format, arguments);
    va_end(arguments);
}

void cli_note(cli_call *call, const char *format, ...) {
    fflush(stdout); /* So that the two keep their order where they go to one place. */
    va_list arguments;
    va_start(arguments, format);
    print_line(call, stderr, format, arguments);
    va_end(arguments);
}

void cli_print_blank(void) {
    putchar('\n');
}

void cli_note_warnings(cli_call *call, const md_model *model) {
    enum { MOST_SHOWN = 20 };
    const md_strs *warnings = &model->warnings;
    for (size_t i = 0; i < warnings->count && i < MOST_SHOWN; i++)
        cli_note(call, "warning: %.*s", MD_STR_ARG(warnings->items[i]));
    if (warnings->count > MOST_SHOWN)
        cli_note(call, "warning: and %zu more", warnings->count - MOST_SHOWN);
}

md_status cli_print_json(const json_t *json) {
    /* ASCII alone, since JSON lets other control characters through to the terminal. */
    if (json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) != 0 && !ferror(stdout))
        return md_out_of_memory();
    putchar('\n');
    return MD_OK;
}

md_status cli_table_add(cli_call *call, cli_table *table, const char *format, ...) {
    md_str cell;
    va_list arguments;
    va_start(arguments, format);
    md_status status = md_str_format_v(call->arena, &cell, format, arguments);
    va_end(arguments);
    MD_TRY(status);
    md_text printable;
    md_text_init(&printable, call->arena->allocator);
    md_text_add_printable(&printable, cell);
    MD_TRY(md_text_finish(&printable, call->arena, &cell));
    MD_PUSH(call->arena, &table->cells, cell);
    return MD_OK;
}

static int width_of(md_str text) {
    int width = 0;
    for (size_t i = 0; i < text.size && width <= WIDEST_COLUMN; i++)
        width += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return width;
}

static void print_row(const cli_table *table, const md_str *cells, const int *widths) {
    int blanks = 0; /* Written only before more text, so that no line ends in any. */
    fputs(table->indent ? table->indent : "", stdout);
    for (size_t column = 0; column < table->column_count; column++) {
        int padding = widths[column] - width_of(cells[column]);
        padding = padding > 0 ? padding : 0;
        bool is_right_aligned = table->right_aligned >> column & 1;
        blanks += is_right_aligned ? padding : 0;
        if (cells[column].size) {
            printf("%*s%s", blanks, "", cells[column].data);
            blanks = 0;
        }
        blanks += 2 + (is_right_aligned ? 0 : padding);
    }
    putchar('\n');
}

md_status cli_table_print(cli_call *call, const cli_table *table) {
    cli_progress_clear(call->arena);
    int *widths;
    MD_NEW(call->arena, widths, table->column_count);
    for (size_t i = 0; i < table->cells.count; i++) {
        int width = width_of(table->cells.items[i]);
        if (width <= WIDEST_COLUMN && width > widths[i % table->column_count])
            widths[i % table->column_count] = width;
    }
    for (size_t i = 0; i + table->column_count <= table->cells.count; i += table->column_count)
        print_row(table, &table->cells.items[i], widths);
    return MD_OK;
}

const char *cli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

md_status cli_quote(md_arena *arena, md_str argument, md_str *out_quoted) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    MD_TRY(md_str_copy(arena, argument, out_quoted));
    if (argument.size && strspn(out_quoted->data, plain) == argument.size)
        return MD_OK;
    md_text quoted;
    md_text_init(&quoted, arena->allocator);
    md_text_add_char(&quoted, '\'');
    for (size_t i = 0; i < argument.size; i++) {
        if (argument.data[i] == '\'')
            md_text_add(&quoted, "'\\'");
        md_text_add_char(&quoted, argument.data[i]);
    }
    md_text_add_char(&quoted, '\'');
    return md_text_finish(&quoted, arena, out_quoted);
}

md_status cli_finish_printing(cli_call *call) {
    cli_progress_clear(call->arena);
    if (ferror(stdout))
        putchar('\n'); /* The first failure's errno is long gone, so provoke it again. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        return md_error_errno(errno, "cannot write to standard output");
    return md_text_status(&call->line);
}
