#include "pipeline/migrate/outcome.h"

#include "base/file.h"
#include "base/path.h"
#include "ir/opdef.h"
#include "pipeline/migrate/command.h"

#include <math.h>

enum { MOST_LISTED = 20 };

typedef struct scribe {
    const md_settings *settings;
    md_arena *arena;
    const md_job *job;
    const md_outcome *outcome;
    md_record record;
} scribe;

md_setback md_setback_of(md_status failure) {
    static const char *const codes[] = {
        [MD_ERR_MEMORY] = "memory",     [MD_ERR_IO] = "io",
        [MD_ERR_NOT_FOUND] = "missing", [MD_ERR_INVALID] = "invalid",
        [MD_ERR_LIMIT] = "limit",       [MD_ERR_UNSUPPORTED] = "unsupported",
        [MD_ERR_MISMATCH] = "mismatch", [MD_ERR_USAGE] = "options",
    };
    return (md_setback){codes[md_status_code(failure)], md_str_of(md_status_message(failure))};
}

static md_status replace_all(md_arena *arena, md_str *text, md_str part, md_str replacement) {
    md_text result;
    md_text_init(&result, arena->allocator);
    md_str rest = *text;
    for (size_t at; (at = md_str_find(rest, part)) != MD_STR_NOT_FOUND;) {
        md_text_add_str(&result, md_str_slice(rest, 0, at));
        md_text_add_str(&result, replacement);
        rest = md_str_slice(rest, at + part.size, rest.size);
    }
    md_text_add_str(&result, rest);
    return md_text_finish(&result, arena, text);
}

/* One line, which names the model as the user knows it, wherever it was unpacked. */
static md_status set_reason(md_line *line, const md_job *job, md_str reason) {
    MD_TRY(replace_all(line->arena, &reason, MD_STR("\n  "), MD_STR("; ")));
    MD_TRY(replace_all(line->arena, &reason, job->path, job->source));
    return reason.size ? md_line_set_text(line, "reason", reason)
                       : md_line_set(line, "reason", json_string(""));
}

md_status md_outcome_describe(const md_settings *settings, md_arena *arena, const md_job *job,
                              md_setback failure, md_line *out_line) {
    md_str id;
    md_str output = {0};
    MD_TRY(md_job_id(arena, job, &id));
    if (!failure.code)
        MD_TRY(md_settings_name_output(settings, arena, job, &output));
    MD_TRY(md_line_create(arena, out_line));
    MD_TRY(md_line_set_text(out_line, "source", job->source));
    MD_TRY(md_line_set_text(out_line, "status",
                            md_str_of(failure.code ? md_state_name(MD_STATE_FAILED) : NULL)));
    MD_TRY(md_line_set_text(out_line, "output", output));
    MD_TRY(set_reason(out_line, job, failure.reason));
    MD_TRY(md_line_set_text(out_line, "code", md_str_of(failure.code)));
    MD_TRY(md_line_set_text(out_line, "format", job->format));
    return md_line_set_text(out_line, "id", id);
}

/* ---- What stands in the way ---- */

/* A reason names a node as in "node 'a' (onnx.Foo)" or "node 'a': onnx.Foo has ...". The last is
 * the innermost. */
static md_status set_blocking_node(md_line *line, md_str rest) {
    for (size_t at; (at = md_str_find(rest, MD_STR("node '"))) != MD_STR_NOT_FOUND;) {
        rest = md_str_slice(rest, at + strlen("node '"), rest.size);
        size_t bracket = md_str_find(rest, MD_STR("' ("));
        size_t colon = md_str_find(rest, MD_STR("': "));
        md_str node = md_str_slice(rest, 0, bracket < colon ? bracket : colon);
        md_str after = md_str_slice(rest, node.size + strlen("' ("), rest.size);
        md_str op = md_str_cut(&after, bracket < colon ? ')' : ' ');
        MD_TRY(md_line_set_text(line, "node", node));
        if (op.size && memchr(op.data, '.', op.size) && !memchr(op.data, ' ', op.size))
            MD_TRY(md_line_set_text(line, "operator", op));
    }
    return MD_OK;
}

/* The check stops at the first of them, and whoever plans the work needs them all. */
static md_status set_unknown_operators(scribe *self, const md_model *model) {
    md_graphs graphs = {0};
    md_map seen = {0};
    md_strs unknown = {0};
    MD_TRY(md_model_graphs(model, self->arena, &graphs));
    for (size_t i = 0; i < graphs.count; i++) {
        for (const md_node *node = graphs.items[i]->first; node; node = node->next) {
            const md_opdef *definition = NULL;
            if (md_map_get(&seen, node->op) || md_node_function(node))
                continue;
            MD_TRY(md_map_put(&seen, self->arena, node->op, node));
            MD_TRY(md_status_forgive(md_opdefs_find(model->opdefs, node->op, &definition)));
            if (!definition)
                MD_PUSH(self->arena, &unknown, node->op);
        }
    }
    return md_line_set_texts(&self->record.line, "unknown_operators", unknown);
}

static md_status spell_conversion(const scribe *self, md_text *command) {
    const md_settings *settings = self->settings;
    md_strs data;
    MD_TRY(md_job_data_folders(self->arena, self->job, &data));
    md_text_add(command, "mdconvert convert");
    md_command_add_path(command, self->job->path);
    md_text_format(command, " -o again.%s", settings->options.to.data);
    for (size_t i = 0; i < data.count; i++) {
        md_text_add(command, " --inputs");
        md_command_add_path(command, data.items[i]);
    }
    md_text_add(command, data.count || settings->options.conversion.verify ? "" : " --verify");
    return MD_OK;
}

static void spell_migration(const scribe *self, md_text *command) {
    const md_migrate_options *options = &self->settings->options;
    md_text_add(command, "mdconvert migrate");
    md_command_add_path(command, self->settings->source);
    md_text_add(command, " -o again --include");
    md_command_add_pattern(command, self->job->source);
    md_text_format(command, " --to %s --timeout %g", options->to.data, options->timeout_seconds);
    if (options->max_memory.size)
        md_text_format(command, " --max-memory %s", options->max_memory.data);
    md_text_add(command, options->requires_reference ? " --require-reference" : "");
}

static md_status set_command(scribe *self) {
    md_str code = md_str_of(self->outcome->setback.code);
    md_text *command;
    MD_TRY(md_text_create(self->arena, &command));
    if (md_str_is(code, "edited")) {
        md_str output;
        MD_TRY(md_line_path(&self->record.line, self->settings->options.folder, "output", &output));
        md_text_add(command, "mdconvert diff");
        md_command_add_path(command, self->job->path);
        md_command_add_path(command, output);
    } else if (self->job->code.size || md_str_is(code, "timeout") || md_str_is(code, "memory") ||
               md_str_is(code, "no-reference")) {
        spell_migration(self, command);
        md_text_add_str(command, self->settings->flags);
    } else {
        MD_TRY(spell_conversion(self, command));
        md_text_add_str(command, self->settings->flags);
    }
    MD_TRY(md_text_status(command));
    return md_line_set_text(&self->record.line, "reproduce", md_text_str(command));
}

static md_status describe_setback(scribe *self) {
    const md_model *result = self->outcome->result;
    MD_TRY(set_blocking_node(&self->record.line, self->outcome->setback.reason));
    if (result && result->is_rewritten)
        MD_TRY(set_unknown_operators(self, result));
    return set_command(self);
}

/* ---- What was read and made ---- */

static md_status set_if_there(scribe *self, const char *key, md_str base, const char *ending) {
    md_str name;
    md_str path;
    MD_TRY(md_str_join(self->arena, base, "", md_str_of(ending), &name));
    MD_TRY(md_path_join(self->arena, self->settings->options.folder, name, &path));
    return md_file_kind_of(path.data) == MD_FILE_REGULAR
               ? md_line_set_text(&self->record.line, key, name)
               : MD_OK;
}

static md_status describe_output(scribe *self) {
    const md_outcome *outcome = self->outcome;
    const md_verification *check = &outcome->verification;
    md_line *line = &self->record.line;
    md_str output = md_line_text(line, "output");
    md_state state = outcome->setback.code ? MD_STATE_UNVERIFIED : MD_STATE_VERIFIED;
    MD_TRY(md_line_set_text(line, "status", md_str_of(md_state_name(state))));
    MD_TRY(md_line_set_text(line, "code", md_str_of(outcome->setback.code)));
    MD_TRY(set_reason(line, self->job, outcome->setback.reason));
    if (check->proof != MD_PROOF_NONE) {
        MD_TRY(md_line_set_text(line, "evidence",
                                check->proof == MD_PROOF_RECORD ? MD_STR(MD_EVIDENCE_RECORDED)
                                                                : MD_STR(MD_EVIDENCE_CONSISTENT)));
        MD_TRY(md_line_set_text(line, "against", md_str_of(md_proof_name(check->proof))));
        if (isfinite(check->max_abs_error))
            MD_TRY(md_line_set(line, "max_abs_error", json_real(check->max_abs_error)));
    }
    if (outcome->result)
        MD_TRY(md_line_set_pending(line, &outcome->result->journal));
    if (outcome->kept)
        MD_TRY(md_line_set_text(line, "kept", md_str_of(outcome->kept)));
    if (!self->settings->writes_yaml)
        return set_if_there(self, "weights", output, ".data");
    MD_TRY(set_if_there(self, "weights", self->job->stem, ".weights.safetensors"));
    return set_if_there(self, "page", output, ".html");
}

static md_status describe_source(scribe *self, const md_model *model) {
    const md_source *source = &model->source;
    md_strs warnings = model->warnings;
    md_strs names = {0};
    md_text *files;
    MD_TRY(md_text_create(self->arena, &files));
    for (size_t i = 0; i < source->files.count; i++) {
        const md_source_file *file = &source->files.items[i];
        if (!file->path.size || md_str_equal(file->name, source->entry))
            continue;
        /* Where the model is a link, the file may lie beside its target, by an absolute path. */
        bool is_beside = md_source_has(&(md_source){.folder = source->folder}, file->name);
        md_text_add_str(files, is_beside ? file->name : file->path);
        md_text_add_char(files, '\0');
        if (names.count < MOST_LISTED)
            MD_PUSH(self->arena, &names, file->name);
    }
    MD_TRY(md_text_status(files));
    self->record.files = md_text_str(files);
    warnings.count = warnings.count < MOST_LISTED ? warnings.count : MOST_LISTED;
    MD_TRY(md_line_set_texts(&self->record.line, "with", names));
    return md_line_set_texts(&self->record.line, "warnings", warnings);
}

static md_status take_fingerprints(scribe *self) {
    md_record *record = &self->record;
    md_file_set files;
    MD_TRY(md_settings_list_inputs(self->settings, self->arena, self->job, record, &files));
    /* What failed may be a huge file that is no model, so it is not read to its end. */
    if (self->outcome->has_failed)
        record->inputs.stamp = md_file_set_stamp(&files);
    else
        MD_TRY(md_fingerprint_take(self->arena, &files, &record->inputs));
    if (md_file_set_changed_after(&files, self->outcome->started))
        record->inputs = (md_fingerprint){0};
    MD_TRY(md_record_outputs(self->arena, self->settings->options.folder, record, &files));
    return md_fingerprint_take(self->arena, &files, &record->outputs);
}

md_status md_outcome_save(const md_settings *settings, md_arena *arena, const md_job *job,
                          const md_outcome *outcome) {
    scribe self = {settings, arena, job, outcome};
    md_setback failure = outcome->has_failed ? outcome->setback : (md_setback){0};
    MD_TRY(md_outcome_describe(settings, arena, job, failure, &self.record.line));
    if (!outcome->has_failed)
        MD_TRY(describe_output(&self));
    if (outcome->setback.code)
        MD_TRY(describe_setback(&self));
    if (outcome->source)
        MD_TRY(describe_source(&self, outcome->source));
    MD_TRY(take_fingerprints(&self));
    return md_record_write(arena, settings->options.folder, &self.record);
}
