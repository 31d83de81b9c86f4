#include "pipeline/option.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>

static md_status wrong_value(const md_option *option, const char *expected, md_str text) {
    return md_error(MD_ERR_USAGE, "--%s takes %s, not '%.*s'", option->name, expected,
                    MD_STR_ARG(text));
}

static md_status set_int(const md_option *option, md_str text, int64_t *field) {
    if (md_parse_int(text, field) && *field >= option->least &&
        (!option->most || *field <= option->most))
        return MD_OK;
    char expected[80];
    if (option->most)
        md_format(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64,
                  option->least, option->most);
    else
        md_format(expected, sizeof expected, "a whole number of %" PRId64 " or more",
                  option->least);
    return wrong_value(option, expected, text);
}

static md_status set_number(const md_option *option, md_str text, double *field) {
    if (md_parse_double(text, field) && isfinite(*field) && *field >= 0)
        return MD_OK;
    return wrong_value(option, "a number of 0 or more", text);
}

static md_status set_text(const md_option *option, md_arena *arena, md_str text, md_str *field) {
    if (!text.size)
        return md_error(MD_ERR_USAGE, "--%s needs a value that is not empty", option->name);
    bool is_allowed = !option->choices;
    for (md_str rest = md_str_of(option->choices); rest.size;)
        is_allowed |= md_str_equal(md_str_cut(&rest, '|'), text);
    if (!is_allowed)
        return wrong_value(option, option->choices, text);
    return md_str_copy(arena, text, field);
}

static md_status add_text(const md_option *option, md_arena *arena, md_str text, md_strs *field) {
    MD_TRY(set_text(option, arena, text, &text));
    MD_PUSH(arena, field, text);
    return MD_OK;
}

md_status md_option_set(const md_option *option, md_arena *arena, md_str text, void *values) {
    void *field = (char *)values + option->offset;
    switch (option->kind) {
    case MD_OPTION_FLAG:
        *(bool *)field = true;
        break;
    case MD_OPTION_INT:
        return set_int(option, text, field);
    case MD_OPTION_NUMBER:
        return set_number(option, text, field);
    case MD_OPTION_TEXT:
        return set_text(option, arena, text, field);
    case MD_OPTION_TEXTS:
        return add_text(option, arena, text, field);
    case MD_OPTION_NAMES:
        do
            MD_TRY(add_text(option, arena, md_str_cut(&text, ','), field));
        while (text.size);
        break;
    }
    return MD_OK;
}

bool md_option_is_set(const md_option *option, const void *values) {
    const void *field = (const char *)values + option->offset;
    switch (option->kind) {
    case MD_OPTION_FLAG:
        return *(const bool *)field;
    case MD_OPTION_INT:
        return *(const int64_t *)field != 0;
    case MD_OPTION_NUMBER:
        return *(const double *)field != 0;
    case MD_OPTION_TEXT:
        return ((const md_str *)field)->size > 0;
    default:
        return ((const md_strs *)field)->count > 0;
    }
}

static md_status store_texts(const md_option *option, const md_str *texts, size_t count,
                             md_arena *arena, md_attrs *recipe) {
    bool is_list = option->kind == MD_OPTION_TEXTS || option->kind == MD_OPTION_NAMES;
    md_attr *attr;
    MD_TRY(md_attrs_add(arena, recipe, md_str_of(option->name), MD_ATTR_STRING, is_list, count,
                        &attr));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_str_copy(arena, texts[i], &attr->strings[i]));
    return MD_OK;
}

static md_status store(const md_option *option, const void *field, md_arena *arena,
                       md_attrs *recipe) {
    md_attrs_remove(recipe, option->name);
    switch (option->kind) {
    case MD_OPTION_FLAG:
        return md_attrs_add_int(arena, recipe, option->name, 1);
    case MD_OPTION_INT:
        return md_attrs_add_int(arena, recipe, option->name, *(const int64_t *)field);
    case MD_OPTION_NUMBER: {
        md_digits digits = md_digits_of_double(*(const double *)field);
        md_str text = md_str_of(digits.text);
        return store_texts(option, &text, 1, arena, recipe);
    }
    case MD_OPTION_TEXT:
        return store_texts(option, field, 1, arena, recipe);
    default: {
        const md_strs *texts = field;
        return store_texts(option, texts->items, texts->count, arena, recipe);
    }
    }
}

md_status md_options_store(const md_option *table, const void *values, md_arena *arena,
                           md_attrs *recipe) {
    for (const md_option *option = table; option->name; option++)
        if (option->changes_the_result && md_option_is_set(option, values))
            MD_TRY(store(option, (const char *)values + option->offset, arena, recipe));
    return MD_OK;
}

static md_status recall(const md_option *option, const md_attr *attr, md_arena *arena,
                        void *values) {
    for (size_t i = 0; i < md_attr_count(attr, MD_ATTR_STRING); i++)
        MD_TRY(md_option_set(option, arena, attr->strings[i], values));
    if (!md_attr_count(attr, MD_ATTR_INT))
        return MD_OK;
    char digits[24];
    md_format(digits, sizeof digits, "%" PRId64, attr->ints[0]);
    return md_option_set(option, arena, md_str_of(digits), values);
}

md_status md_options_recall(const md_option *table, const md_attrs *recipe, md_arena *arena,
                            void *values) {
    for (const md_option *option = table; option->name; option++)
        if (option->changes_the_result && !md_option_is_set(option, values))
            MD_TRY_IN(recall(option, md_attrs_find(recipe, option->name), arena, values),
                      "the stored options");
    return MD_OK;
}
