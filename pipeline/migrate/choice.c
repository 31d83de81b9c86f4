#include "pipeline/migrate/choice.h"

#include "base/hash.h"
#include "base/number.h"

md_status md_choice_init(md_choice *choice, md_arena *arena, const md_migrate_options *options) {
    md_str count = options->shard.size ? options->shard : MD_STR("1/1");
    md_str number = md_str_cut(&count, '/');
    *choice = (md_choice){0};
    if (!md_parse_uint(number, &choice->shard) || !md_parse_uint(count, &choice->shard_count) ||
        choice->shard < 1 || choice->shard > choice->shard_count || choice->shard_count > INT32_MAX)
        return md_error(MD_ERR_USAGE, "--shard takes K/N, with K from 1 to N, not '%s'",
                        options->shard.data);
    MD_TRY(md_regexes_compile(arena, &options->include, &choice->include));
    return md_regexes_compile(arena, &options->exclude, &choice->exclude);
}

md_status md_choice_excludes(const md_choice *choice, md_str source, bool *out_is_excluded) {
    return md_regexes_match(&choice->exclude, source, out_is_excluded);
}

md_status md_choice_takes(const md_choice *choice, md_str source, bool *out_is_taken) {
    bool is_included;
    bool is_excluded;
    MD_TRY(md_regexes_match(&choice->include, source, &is_included));
    MD_TRY(md_choice_excludes(choice, source, &is_excluded));
    *out_is_taken = (is_included || !choice->include.count) && !is_excluded;
    return MD_OK;
}

bool md_choice_is_in_shard(const md_choice *choice, md_str key) {
    return md_hash(key) % choice->shard_count == choice->shard - 1;
}
