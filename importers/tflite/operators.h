/* TFLite's builtin operators and their options, as version 3 of its schema numbers them. */
#ifndef MD_IMPORTERS_TFLITE_OPERATORS_H
#define MD_IMPORTERS_TFLITE_OPERATORS_H

#include "base/str.h"

typedef enum md_tflite_field_kind {
    MD_TFLITE_UNUSED, /* A deprecated slot. */
    MD_TFLITE_BOOL,
    MD_TFLITE_INT32,
    MD_TFLITE_INT64,
    MD_TFLITE_FLOAT,
    MD_TFLITE_STRING,
    MD_TFLITE_ENUM,
    MD_TFLITE_TYPE,
    MD_TFLITE_RESULT_TYPE, /* Often left out: the runtime goes by the result's own type. */
    MD_TFLITE_INT32S,
    MD_TFLITE_FLOATS,
    MD_TFLITE_SUBGRAPH,
} md_tflite_field_kind;

typedef struct md_tflite_field {
    const char *name;
    md_tflite_field_kind kind;
    int fallback;
    const char *const *choices; /* For an enum; ends with NULL. */
} md_tflite_field;

enum { MD_TFLITE_MAX_FIELDS = 8, MD_TFLITE_CUSTOM = 32 };

typedef struct md_tflite_options {
    /* Its number in the union BuiltinOptions or, with `is_second_union`, in BuiltinOptions2. */
    uint8_t tag;
    md_tflite_field fields[MD_TFLITE_MAX_FIELDS]; /* By slot. */
    bool is_second_union;
} md_tflite_options;

typedef struct md_tflite_operator {
    const char *name;
    const md_tflite_options *options; /* NULL if it has none that we read. */
} md_tflite_operator;

/* NULL for a code that is newer than our table. */
const md_tflite_operator *md_tflite_operator_find(int64_t code);
bool md_tflite_operator_exists(md_str name);

#endif
