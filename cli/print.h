/* All that commands write. Text is made safe for a terminal, so names from a model go in as they
 * are. A failure to print is remembered, and reported when the command ends. */
#ifndef MD_CLI_PRINT_H
#define MD_CLI_PRINT_H

#include "cli/command.h"
#include "formats/json_write.h"
#include "ir/model.h"

/* Each writes one line, and adds its newline: a result to standard output, or a message to
 * standard error. A newline in the text stays one only if two spaces follow it. */
MD_PRINTF(2, 3) void cli_print(cli_call *call, const char *format, ...);
MD_PRINTF(2, 3) void cli_note(cli_call *call, const char *format, ...);
void cli_print_blank(void);

void cli_note_warnings(cli_call *call, const md_model *model);

/* Borrows `json`. */
MD_MUST_USE md_status cli_print_json(const json_t *json);

/* Lines in aligned columns. Start with {.column_count = N}, and add cells row by row. */
typedef struct cli_table {
    size_t column_count;
    unsigned right_aligned; /* A bit for each such column, lowest first. */
    const char *indent;     /* May be NULL. */
    md_strs cells;
} cli_table;

MD_MUST_USE MD_PRINTF(3, 4) md_status
    cli_table_add(cli_call *call, cli_table *table, const char *format, ...);
MD_MUST_USE md_status cli_table_print(cli_call *call, const cli_table *table);

const char *cli_plural(size_t count); /* "s", or "" for one. */
/* An argument as a shell needs it, for a command that the user may paste. */
MD_MUST_USE md_status cli_quote(md_arena *arena, md_str argument, md_str *out_quoted);

/* Flushes standard output. A reader that has gone away, as `head` does, is no failure. */
MD_MUST_USE md_status cli_finish_printing(cli_call *call);

#endif
