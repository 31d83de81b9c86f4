#include "cli/manual.h"

#include "cli/arguments.h"

#include <stdio.h>

/* "\&" keeps a line's first character from being read as a request. */
static void print_text(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
        if (*text == '\n' && text[1])
            fputs("\\&", stdout);
    }
}

static void print_options(const md_option *table) {
    for (const md_option *option = table; option && option->name; option++) {
        puts(".TP");
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        fputs("\\fB\\-\\-", stdout);
        print_text(option->name);
        fputs("\\fR \\fI", stdout);
        print_text(option->value_name ? option->value_name : "");
        puts("\\fR");
        print_text(option->help);
        putchar('\n');
    }
}

static void print_command(const cli_command *command) {
    printf(".SS \"mdconvert %s ", command->name);
    print_text(command->usage);
    puts("\"");
    print_text(command->summary);
    puts(".\n.PP");
    print_text(command->details ? command->details : "\n");
    print_options(command->options);
    const char *separator = ".PP\nIt also takes the options for: ";
    for (const cli_shared_options *shared = cli_shared_tables; shared->table; shared++) {
        if (!(command->shared_options & shared->bit))
            continue;
        printf("%s%s", separator, shared->title ? shared->title : "JSON");
        separator = ", ";
    }
    puts(command->shared_options ? ".\n.PP\n.EX" : ".PP\n.EX");
    print_text(command->examples);
    puts(".EE");
}

void cli_print_manual(const cli_command *const *commands, size_t count) {
    puts(".TH MDCONVERT 1 \"\" \"mdconvert " MD_VERSION "\"\n"
         ".SH NAME\n"
         "mdconvert \\- convert, review, migrate and run models\n"
         ".SH SYNOPSIS\n"
         ".B mdconvert\n.I MODEL\n.B \\-o\n.I OUT\n.br\n.B mdconvert\n.IR COMMAND \" ...\"\n"
         ".SH DESCRIPTION\n"
         "mdconvert reads an exported model, recovers what its author meant, and writes that as\n"
         "YAML to review or as ONNX. Every rewrite is recorded, and can be undone.\n"
         ".SH COMMANDS");
    for (size_t i = 0; i < count; i++)
        print_command(commands[i]);
    puts(".SH SHARED OPTIONS");
    for (const cli_shared_options *shared = cli_shared_tables; shared->table; shared++) {
        printf(".SS %s\n", shared->title ? shared->title : "JSON");
        print_options(shared->table);
    }
    puts(".SH EXIT STATUS\n"
         "0 done, 1 failed, 2 wrong usage, 3 done and the answer is no.\n"
         ".SH SEE ALSO\n"
         "The manual, in share/doc/mdconvert under the install prefix.");
}
