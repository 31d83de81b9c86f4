#include "pipeline/migrate/settings.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/regex.h"
#include "pipeline/migrate/command.h"

#include <math.h>
#include <sched.h>
#include <strings.h>

static md_status parse_memory(md_str text, uint64_t *out_bytes) {
    static const struct {
        const char *name;
        int shift;
    } units[] = {{"", 20},   {"K", 10},   {"KB", 10}, {"KiB", 10}, {"M", 20},
                 {"MB", 20}, {"MiB", 20}, {"G", 30},  {"GB", 30},  {"GiB", 30},
                 {"T", 40},  {"TB", 40},  {"TiB", 40}};
    md_str digits = {text.data, strspn(text.data, "0123456789.")};
    double number;
    for (size_t i = 0; i < MD_COUNT_OF(units); i++) {
        if (!strcasecmp(text.data + digits.size, units[i].name) &&
            md_parse_double(digits, &number) && number > 0) {
            *out_bytes = (uint64_t)ceil(fmin(ldexp(number, units[i].shift), 0x1p62));
            return MD_OK;
        }
    }
    return md_error(MD_ERR_USAGE, "--max-memory takes a size such as 512M or 4G, not '%s'",
                    text.data);
}

/* A slip in an option must not cost a night in which every model fails. */
static md_status check_options(md_arena *arena, const md_convert_options *conversion) {
    const md_strs *const patterns[] = {&conversion->enable, &conversion->disable,
                                       &conversion->keep};
    md_regex *regex;
    if (conversion->input_folders.count || conversion->caffemodel.size)
        return md_error(MD_ERR_USAGE, "--inputs and --caffemodel are for one model; migrate finds "
                                      "both beside each");
    for (size_t i = 0; i < MD_COUNT_OF(patterns); i++)
        for (size_t j = 0; j < patterns[i]->count; j++)
            MD_TRY(md_regex_compile(arena, patterns[i]->items[j], &regex));
    return MD_OK;
}

static md_status add_files(md_arena *arena, md_str path, md_file_set *files) {
    md_strs found;
    MD_TRY(md_folder_find_yaml(arena, path.data, &found));
    for (size_t i = 0; i < found.count; i++)
        MD_PUSH(arena, &files->paths, found.items[i]);
    return MD_OK;
}

static md_status hash_settings(md_settings *settings, md_arena *arena) {
    const md_convert_options *conversion = &settings->options.conversion;
    const md_strs *const folders[] = {&conversion->rule_folders, &conversion->operator_folders};
    md_file_set files = {md_hash_more(md_hash(MD_STR(MD_VERSION)), settings->flags)};
    files.seed = md_hash_word(files.seed, settings->options.requires_reference);
    /* The built-in rules change more often than the version. */
    MD_PUSH(arena, &files.paths, MD_STR("/proc/self/exe"));
    for (size_t i = 0; i < MD_COUNT_OF(folders); i++)
        for (size_t j = 0; j < folders[i]->count; j++)
            MD_TRY(add_files(arena, folders[i]->items[j], &files));
    if (conversion->decisions_path.size)
        MD_TRY(add_files(arena, conversion->decisions_path, &files));
    return md_file_set_digest(arena, &files, &settings->hash);
}

md_status md_settings_init(md_settings *settings, md_arena *arena, const char *source,
                           const md_migrate_options *options) {
    md_convert_options spelt = options->conversion;
    md_text flags;
    cpu_set_t cores;
    *settings = (md_settings){md_str_of(source), *options, {options->timeout_seconds}};
    settings->writes_yaml = !md_str_is(options->to, "onnx");
    settings->options.to = settings->writes_yaml ? MD_STR("yaml") : MD_STR("onnx");
    if (!options->jobs)
        settings->options.jobs = sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
    if (options->max_memory.size)
        MD_TRY(parse_memory(options->max_memory, &settings->limits.memory_bytes));
    MD_TRY(check_options(arena, &options->conversion));
    spelt.force = false; /* It changes no result. */
    md_text_init(&flags, arena->allocator);
    md_command_add_options(&flags, &spelt);
    MD_TRY(md_text_finish(&flags, arena, &settings->flags));
    return hash_settings(settings, arena);
}

md_status md_settings_name_output(const md_settings *settings, md_arena *arena, const md_job *job,
                                  md_str *out_name) {
    if (!settings->writes_yaml && md_str_ends_with(job->stem, ".onnx") && !job->has_namesake)
        return md_str_copy(arena, job->stem, out_name);
    return md_str_join(arena, job->stem, ".", settings->options.to, out_name);
}

md_status md_settings_list_inputs(const md_settings *settings, md_arena *arena, const md_job *job,
                                  const md_record *record, md_file_set *out_files) {
    md_str code = md_line_text(&record->line, "code");
    md_str output;
    MD_TRY(md_settings_name_output(settings, arena, job, &output));
    uint64_t seed = md_hash_more(md_hash_more(settings->hash, output), job->problem);
    seed = md_hash_word(md_hash_more(seed, job->data), job->partners + job->shares_data);
    /* A failure may be for lack of a file that has come since. */
    if (md_line_state(&record->line) == MD_STATE_FAILED)
        seed = md_hash_word(seed, job->surroundings);
    if (md_str_is(code, "timeout"))
        seed = md_hash_more(seed, md_str_of(md_digits_of_double(settings->limits.seconds).text));
    if (md_str_is(code, "memory"))
        seed = md_hash_word(seed, settings->limits.memory_bytes);
    *out_files = (md_file_set){seed};
    if (job->code.size)
        return MD_OK;
    MD_PUSH(arena, &out_files->paths, job->path);
    MD_TRY(md_job_add_paths(arena, job, record->files, &out_files->paths));
    return md_job_add_paths(arena, job, job->data, &out_files->paths);
}

/* Whether a changed output is to be checked as it stands, rather than made again. */
static bool is_worth_keeping(const md_settings *settings, const md_record *record) {
    return !settings->options.conversion.force &&
           !md_str_is(md_line_text(&record->line, "kept"), "outdated");
}

md_status md_settings_judge(const md_settings *settings, md_arena *arena, const md_job *job,
                            md_record *record, md_freshness *out_freshness) {
    const md_record before = *record;
    md_str folder = settings->options.folder;
    md_str code = md_line_text(&record->line, "code");
    md_file_set files;
    bool fits;
    *out_freshness = MD_RECORD_STALE;
    /* These causes lie outside the source, so nothing shows that they have gone. */
    if (!record->line.json || md_str_is(code, "io") || md_str_is(code, "killed"))
        return MD_OK;
    if (settings->options.conversion.force && md_line_text(&record->line, "kept").size)
        return MD_OK;
    MD_TRY(md_settings_list_inputs(settings, arena, job, record, &files));
    MD_TRY(md_fingerprint_check(arena, &files, &record->inputs, &fits));
    if (!fits)
        return MD_OK;
    MD_TRY(md_record_outputs(arena, folder, record, &files));
    MD_TRY(md_fingerprint_check(arena, &files, &record->outputs, &fits));
    if (!fits) {
        *out_freshness =
            is_worth_keeping(settings, record) ? MD_RECORD_OUTPUT_CHANGED : MD_RECORD_STALE;
        return MD_OK;
    }
    *out_freshness = MD_RECORD_CURRENT;
    bool has_new_times = record->inputs.stamp != before.inputs.stamp ||
                         record->outputs.stamp != before.outputs.stamp;
    return has_new_times ? md_record_write(arena, folder, record) : MD_OK;
}
