#include "pipeline/migrate/work.h"

#include "base/file.h"
#include "base/path.h"
#include "exporters/html/html.h"
#include "pipeline/convert.h"
#include "pipeline/migrate/folder.h"
#include "pipeline/migrate/outcome.h"
#include "pipeline/review/page.h"
#include "pipeline/review/replace.h"

#include <time.h>

typedef struct attempt {
    const md_settings *settings;
    md_arena *arena;
    const md_job *job;
    md_convert_options options;
    md_str output; /* Its path. */
    md_outcome outcome;
} attempt;

static md_status add_note(attempt *self, md_str note) {
    md_str *reason = &self->outcome.setback.reason;
    return md_str_join(self->arena, *reason, reason->size && note.size ? "; " : "", note, reason);
}

/* Takes `cause`, and notes it. With a code, the model is then not verified. */
static md_status absorb(attempt *self, md_status cause, const char *code, const char *context) {
    if (!cause || md_status_code(cause) == MD_ERR_MEMORY)
        return cause;
    cause = md_status_wrap(cause, "%s", context);
    md_status noted = add_note(self, md_str_of(md_status_message(cause)));
    self->outcome.setback.code = code ? code : self->outcome.setback.code;
    md_status_free(cause);
    return noted;
}

/* ---- The check ---- */

static md_status verify(attempt *self) {
    md_verification *verification = &self->outcome.verification;
    md_status status = md_verify_conversion(self->arena, self->job->path.data, self->outcome.result,
                                            &self->options, verification);
    if (status)
        *verification = (md_verification){0};
    return status;
}

/* Data that may be another model's cannot condemn this one. */
static md_status verify_despite(attempt *self, md_status objection) {
    bool is_mismatch = md_status_code(objection) == MD_ERR_MISMATCH;
    if (!self->job->shares_data)
        return is_mismatch ? objection
                           : absorb(self, objection, "test-data", "its test data cannot be used");
    MD_TRY(absorb(self, objection, is_mismatch ? "test-data" : NULL,
                  "the test data beside it may be another model's"));
    self->options.input_folders = (md_strs){0};
    return verify(self);
}

static md_status check(attempt *self) {
    const md_verification *verification = &self->outcome.verification;
    md_setback *setback = &self->outcome.setback;
    MD_TRY(md_job_data_folders(self->arena, self->job, &self->options.input_folders));
    md_status status = verify(self);
    if (status && self->options.input_folders.count)
        status = verify_despite(self, status);
    if (md_status_code(status) != MD_ERR_MISMATCH)
        MD_TRY(absorb(self, status, "no-proof", "the check cannot run"));
    else if (self->outcome.kept)
        MD_TRY(absorb(self, status, "edited", "the output was changed by hand"));
    else
        return status;
    MD_TRY(add_note(self, verification->reason));
    if (!setback->code && verification->proof == MD_PROOF_NONE)
        setback->code = "no-proof";
    if (setback->code || verification->proof == MD_PROOF_RECORD ||
        !self->settings->options.requires_reference)
        return MD_OK;
    setback->code = "no-reference";
    return add_note(self, MD_STR("it is " MD_EVIDENCE_CONSISTENT ", but has no recorded outputs"));
}

/* ---- An output that people have worked on ---- */

static md_status load_output(attempt *self) {
    const md_convert_options options = {.operator_folders = self->options.operator_folders};
    md_model *model;
    MD_TRY(md_model_create_in(self->arena, &model));
    MD_TRY(md_convert_load(model, self->output.data, &options));
    self->outcome.result = model;
    return MD_OK;
}

/* Keeps the output as it stands, or else takes over its decisions and comments. */
static md_status respect_output(attempt *self) {
    if (self->job->keeps_output)
        MD_TRY(md_status_forgive(load_output(self)));
    if (self->outcome.result)
        self->outcome.kept = "reviewed";
    if (self->outcome.result || !self->settings->writes_yaml)
        return MD_OK;
    md_status refusal = md_replace_prepare(self->arena, self->arena, self->job->path.data,
                                           self->output.data, &self->options);
    if (!refusal)
        return MD_OK;
    self->outcome.kept = "outdated";
    self->options = self->settings->options.conversion;
    MD_TRY(absorb(self, refusal, NULL, "it was not converted again"));
    return absorb(self, load_output(self), "edited", "the output cannot be read");
}

/* ---- The conversion ---- */

static md_status write_page(attempt *self) {
    md_str page;
    md_str layouts;
    MD_TRY(md_path_join(self->arena, self->settings->options.folder, MD_STR(MD_LAYOUTS_FOLDER),
                        &layouts));
    MD_TRY(md_str_join(self->arena, self->output, ".", MD_STR("html"), &page));
    if (self->outcome.kept)
        return md_status_forgive(
            md_review_write_bulk_page(self->arena, self->output.data, page.data, layouts.data));
    return md_export_html(self->outcome.result, page.data,
                          (md_html_options){md_path_name(self->output), NULL, layouts.data});
}

static md_status convert(attempt *self, uint64_t *is_checking) {
    const md_job *job = self->job;
    md_outcome *outcome = &self->outcome;
    MD_TRY(md_settings_name_output(self->settings, self->arena, job, &self->output));
    MD_TRY(md_path_join(self->arena, self->settings->options.folder, self->output, &self->output));
    MD_TRY(respect_output(self));
    MD_TRY(md_model_create_in(self->arena, &outcome->source));
    MD_TRY(md_convert_load(outcome->source, job->path.data, &self->options));
    if (!outcome->kept) {
        MD_TRY(md_convert_rewrite(outcome->source, &self->options));
        outcome->result = outcome->source;
    }
    if (!outcome->result)
        return MD_OK;
    if (job->lost_check.size) {
        outcome->setback.code = job->lost_check.data;
        MD_TRY(add_note(self, job->lost_reason));
    } else {
        *is_checking = 1;
        MD_TRY(check(self));
        *is_checking = 0;
    }
    if (!outcome->kept) {
        MD_TRY(md_migration_make_way(self->arena, self->output));
        MD_TRY(md_convert_write(outcome->result, self->output.data, &self->options));
    }
    return self->settings->writes_yaml ? write_page(self) : MD_OK;
}

md_status md_work_convert(const md_settings *settings, md_arena *arena, const md_job *job,
                          uint64_t *is_checking) {
    attempt self = {settings, arena, job, settings->options.conversion};
    clock_gettime(CLOCK_REALTIME, &self.outcome.started);
    md_status failure = convert(&self, is_checking);
    if (md_status_code(failure) == MD_ERR_MEMORY || md_status_is_full_disk(failure))
        return failure;
    *is_checking = 0;
    if (failure) {
        self.outcome.has_failed = true;
        self.outcome.setback = md_setback_of(failure);
    }
    md_status status = md_outcome_save(settings, arena, job, &self.outcome);
    md_status_free(failure);
    return status;
}

md_status md_work_fail(const md_settings *settings, md_arena *arena, const md_job *job,
                       md_setback setback) {
    md_outcome outcome = {.has_failed = true, .setback = setback};
    clock_gettime(CLOCK_REALTIME, &outcome.started);
    return md_outcome_save(settings, arena, job, &outcome);
}
