#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct md_regex {
    md_str pattern;
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

static void *arena_allocate(size_t size_bytes, void *arena) {
    return md_arena_array(arena, 1, size_bytes);
}

static void arena_release(void *block, void *arena) {
}

static md_status compile_failure(md_str pattern, int error, size_t offset) {
    if (error == PCRE2_ERROR_HEAP_FAILED)
        return md_out_of_memory();
    PCRE2_UCHAR cause[128];
    pcre2_get_error_message(error, cause, sizeof cause);
    return md_error(MD_ERR_USAGE, "regular expression '%.*s', at character %zu: %s",
                    MD_STR_ARG(pattern), offset, (const char *)cause);
}

static md_status compile(md_arena *arena, md_str pattern, uint32_t flags, md_regex **out_regex) {
    md_regex *regex;
    MD_NEW(arena, regex, 1);
    MD_TRY(md_str_copy(arena, pattern, &regex->pattern));
    pcre2_general_context *memory =
        pcre2_general_context_create(arena_allocate, arena_release, arena);
    MD_NEED(memory);
    pcre2_compile_context *context = pcre2_compile_context_create(memory);
    regex->limits = pcre2_match_context_create(memory);
    regex->match = pcre2_match_data_create(1, memory);
    MD_NEED(context && regex->limits && regex->match);
    md_regex_limit_steps(regex, MD_REGEX_MOST_STEPS);

    int error;
    PCRE2_SIZE offset;
    regex->code =
        pcre2_compile((PCRE2_SPTR)regex->pattern.data, pattern.size,
                      flags | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, context);
    if (!regex->code)
        return compile_failure(pattern, error, offset);
    *out_regex = regex;
    return MD_OK;
}

md_status md_regex_compile(md_arena *arena, md_str pattern, md_regex **out_regex) {
    return compile(arena, pattern, 0, out_regex);
}

md_status md_regex_compile_whole(md_arena *arena, md_str pattern, md_regex **out_regex) {
    return compile(arena, pattern, PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOLLAR_ENDONLY,
                   out_regex);
}

void md_regex_limit_steps(md_regex *regex, uint32_t step_count) {
    pcre2_set_match_limit(regex->limits, step_count);
}

md_status md_regex_search(md_regex *regex, md_str text, bool *out_is_found) {
    int result = pcre2_match(regex->code, (PCRE2_SPTR)(text.data ? text.data : ""), text.size, 0, 0,
                             regex->match, regex->limits);
    *out_is_found = result >= 0;
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return MD_OK;
    if (result == PCRE2_ERROR_NOMEMORY)
        return md_out_of_memory();
    return md_error(MD_ERR_LIMIT, "regular expression '%.*s' takes too long on '%.*s'",
                    MD_STR_ARG(regex->pattern), MD_STR_ARG(text));
}

md_status md_regexes_compile(md_arena *arena, const md_strs *patterns, md_regexes *regexes) {
    for (size_t i = 0; i < patterns->count; i++) {
        md_regex *regex;
        MD_TRY(md_regex_compile(arena, patterns->items[i], &regex));
        MD_PUSH(arena, regexes, regex);
    }
    return MD_OK;
}

md_status md_regexes_match(const md_regexes *regexes, md_str text, bool *out_matches) {
    *out_matches = false;
    for (size_t i = 0; i < regexes->count && !*out_matches; i++)
        MD_TRY(md_regex_search(regexes->items[i], text, out_matches));
    return MD_OK;
}
