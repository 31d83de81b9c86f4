/* Options as tables. One row serves the command line, its help, and the record kept for replay. */
#ifndef MD_PIPELINE_OPTION_H
#define MD_PIPELINE_OPTION_H

#include "ir/attr.h"

/* Each names the type of the field that it sets. */
typedef enum md_option_kind {
    MD_OPTION_FLAG,   /* bool */
    MD_OPTION_INT,    /* int64_t */
    MD_OPTION_NUMBER, /* double: finite, and not negative */
    MD_OPTION_TEXT,   /* md_str, NUL-terminated */
    MD_OPTION_TEXTS,  /* md_strs: one for each time that it is given */
    MD_OPTION_NAMES,  /* md_strs: the same, and also split at commas */
} md_option_kind;

typedef struct md_option {
    const char *name; /* Without its dashes. A row with none ends a table. */
    md_option_kind kind;
    size_t offset;          /* Of its field, in the struct that the table describes. */
    const char *value_name; /* For the help: "FILE". NULL for a flag. */
    const char *help;
    char letter;             /* Its short form, or 0. */
    int64_t least, most;     /* For an integer. `most` 0 means no upper bound. */
    const char *choices;     /* NULL, or the texts that it accepts, separated by '|'. */
    bool is_required;        /* For a text. */
    bool may_lack_value;     /* For a list, which then gets an empty text. */
    bool changes_the_result; /* So replay needs it. It must not hold a path of this machine. */
} md_option;

/* Sets the option's field in `values`, with a copy of `text`. A wrong value is MD_ERR_USAGE. */
MD_MUST_USE md_status md_option_set(const md_option *option, md_arena *arena, md_str text,
                                    void *values);
/* Whether its field is other than zero or empty. */
bool md_option_is_set(const md_option *option, const void *values);

/* Writes the options that are set and change the result into a recipe, each under its name:
 * flags and integers as an int, numbers and texts as a string, and lists as strings. */
MD_MUST_USE md_status md_options_store(const md_option *table, const void *values, md_arena *arena,
                                       md_attrs *recipe);
/* The inverse. It leaves alone any option that is already set. */
MD_MUST_USE md_status md_options_recall(const md_option *table, const md_attrs *recipe,
                                        md_arena *arena, void *values);

#endif
