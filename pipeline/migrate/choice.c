#include "pipeline/migrate/choice.h"

#include "base/hash.h"
#include "base/number.h"

static md_status compile_all(md_arena *arena, const md_strs *patterns, md_path_patterns *regexes) {
    for (size_t i = 0; i < patterns->count; i++) {
        md_regex *regex;
        MD_TRY(md_regex_compile(arena, patterns->items[i], &regex));
        MD_PUSH(arena, regexes, regex);
    }
    return MD_OK;
}

static md_status search_all(const md_path_patterns *regexes, md_str text, bool *out_is_found) {
    *out_is_found = false;
    for (size_t i = 0; i < regexes->count && !*out_is_found; i++)
        MD_TRY(md_regex_search(regexes->items[i], text, out_is_found));
    return MD_OK;
}

md_status md_choice_init(md_choice *choice, md_arena *arena, const md_migrate_options *options) {
    md_str count = options->shard.size ? options->shard : MD_STR("1/1");
    md_str number = md_str_cut(&count, '/');
    *choice = (md_choice){0};
    if (!md_parse_uint(number, &choice->shard) || !md_parse_uint(count, &choice->shard_count) ||
        choice->shard < 1 || choice->shard > choice->shard_count || choice->shard_count > INT32_MAX)
        return md_error(MD_ERR_USAGE, "--shard takes K/N, with K from 1 to N, not '%s'",
                        options->shard.data);
    MD_TRY(compile_all(arena, &options->include, &choice->include));
    return compile_all(arena, &options->exclude, &choice->exclude);
}

md_status md_choice_excludes(const md_choice *choice, md_str source, bool *out_is_excluded) {
    return search_all(&choice->exclude, source, out_is_excluded);
}

md_status md_choice_takes(const md_choice *choice, md_str source, bool *out_is_taken) {
    bool is_included;
    bool is_excluded;
    MD_TRY(search_all(&choice->include, source, &is_included));
    MD_TRY(md_choice_excludes(choice, source, &is_excluded));
    *out_is_taken = (is_included || !choice->include.count) && !is_excluded;
    return MD_OK;
}

bool md_choice_is_in_shard(const md_choice *choice, md_str key) {
    return md_hash(key) % choice->shard_count == choice->shard - 1;
}
