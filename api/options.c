#include "api/api.h"

#include "base/suggest.h"

static const metadef_options defaults;

static const md_option device_options[] = {
    {"device", MD_OPTION_TEXT, offsetof(md_run_options, device)},
    {0},
};

const md_convert_options *md_conversion_of(const metadef_options *options) {
    return &(options ? options : &defaults)->conversion;
}

const md_run_options *md_running_of(const metadef_options *options) {
    return &(options ? options : &defaults)->running;
}

metadef_error *metadef_options_create(metadef_options **out_options) {
    *out_options = md_allocate(md_system_allocator(), sizeof **out_options);
    if (!*out_options)
        return md_public_error(md_out_of_memory());
    **out_options = defaults;
    md_arena_init(&(*out_options)->arena, md_system_allocator());
    return NULL;
}

void metadef_options_destroy(metadef_options *options) {
    if (options)
        md_arena_deinit(&options->arena);
    md_release(md_system_allocator(), options);
}

static md_status set(md_arena *arena, const md_option *option, const char *value, void *values) {
    if (option->kind == MD_OPTION_FLAG && value)
        return md_error(MD_ERR_USAGE, "the option '%s' takes no value", option->name);
    if (option->kind != MD_OPTION_FLAG && !value)
        return md_error(MD_ERR_USAGE, "the option '%s' needs a value", option->name);
    return md_option_set(option, arena, md_str_of(value), values);
}

metadef_error *metadef_options_set(metadef_options *options, const char *name, const char *value) {
    const struct {
        const md_option *table;
        void *values;
    } groups[] = {
        {md_load_options, &options->conversion},   {md_rewrite_options, &options->conversion},
        {md_verify_options, &options->conversion}, {md_write_options, &options->conversion},
        {md_placing_options, &options->running},   {device_options, &options->running},
    };
    md_suggestion suggestion = {.typed = md_str_of(name)};
    for (size_t i = 0; i < MD_COUNT_OF(groups); i++) {
        for (const md_option *option = groups[i].table; option->name; option++) {
            if (md_str_is(suggestion.typed, option->name))
                return md_public_error(set(&options->arena, option, value, groups[i].values));
            md_suggestion_offer(&suggestion, md_str_of(option->name));
        }
    }
    return md_public_error(md_suggestion_error(&suggestion, MD_ERR_USAGE, "option"));
}

static md_status copy_option(md_arena *arena, const md_option *option, const void *source,
                             void *target) {
    switch (option->kind) {
    case MD_OPTION_FLAG:
        *(bool *)target = *(const bool *)source;
        return MD_OK;
    case MD_OPTION_INT:
        *(int64_t *)target = *(const int64_t *)source;
        return MD_OK;
    case MD_OPTION_NUMBER:
        *(double *)target = *(const double *)source;
        return MD_OK;
    case MD_OPTION_TEXT:
        return md_str_copy(arena, *(const md_str *)source, target);
    default:
        *(md_strs *)target = (md_strs){0};
        for (size_t i = 0; i < ((const md_strs *)source)->count; i++) {
            md_str text;
            MD_TRY(md_str_copy(arena, ((const md_strs *)source)->items[i], &text));
            MD_PUSH(arena, (md_strs *)target, text);
        }
        return MD_OK;
    }
}

md_status md_options_copy(md_arena *arena, const md_option *table, const md_convert_options *source,
                          md_convert_options *target) {
    for (const md_option *option = table; option->name; option++)
        if (md_option_is_set(option, source))
            MD_TRY(copy_option(arena, option, (const char *)source + option->offset,
                               (char *)target + option->offset));
    return MD_OK;
}
