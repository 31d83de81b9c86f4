/* A comparison as JSON. docs/comparing.md lists the keys. */
#include "cli/compare.h"

#include <math.h>

/* JSON has no infinity. */
static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *text(const cli_call *call, md_str text) {
    return text.size ? md_json_string(call->arena->allocator, text) : json_null();
}

static const char *type_name(md_dtype dtype) {
    return dtype ? md_dtype_name(dtype) : NULL;
}

static json_t *id_of(const cli_call *call, const md_triage_row *row) {
    return row ? text(call, row->node->id) : json_null();
}

static json_t *gap_json(const cli_call *call, const md_gap *gap, double tolerance) {
    size_t lost_count = gap->lost_counts[MD_SIDE_A] + gap->lost_counts[MD_SIDE_B];
    return json_pack("{so so so sb sI so}", "cosine",
                     number(isinf(gap->relative) ? NAN : gap->cosine), "max_abs_error",
                     number(isinf(gap->relative) ? INFINITY : gap->max_abs_error), "relative_error",
                     number(gap->relative), "differs", gap->relative > tolerance, "not_finite",
                     (json_int_t)lost_count, "mismatch", text(call, gap->mismatch));
}

static json_t *placement_json(const cli_call *call, const md_placement *placement) {
    return json_pack("{so ss? ss? ss? ss? sf}", "device",
                     text(call, placement->device ? placement->device->name : MD_STR("")), "kernel",
                     placement->kernel, "input", type_name(placement->input), "accumulator",
                     type_name(placement->accumulator), "output", type_name(placement->output),
                     "declared_error", placement->declared_error);
}

static json_t *overflow_json(const cli_call *call, const md_triage_row *row) {
    static const char *const causes[] = {[MD_OVERFLOW_INHERITED] = "inherited",
                                         [MD_OVERFLOW_RESULT] = "result",
                                         [MD_OVERFLOW_INPUT] = "input",
                                         [MD_OVERFLOW_INSIDE] = "inside"};
    if (!row->overflow)
        return json_null();
    return json_pack("{ss ss so so}", "cause", causes[row->overflow], "side",
                     row->overflow_side == MD_SIDE_A ? "A" : "B", "input",
                     text(call, row->large_input ? row->large_input->name : MD_STR("")), "largest",
                     number(row->large_input ? row->large_input_size : row->gap.largest));
}

static json_t *rerun_json(const cli_call *call, const md_triage_row *row, double tolerance) {
    if (!row->is_rerun)
        return json_null();
    if (row->rerun_obstacle.size)
        return json_pack("{so}", "obstacle", text(call, row->rerun_obstacle));
    json_t *rerun =
        json_pack("{ss sI}", "error", md_triage_makes_its_error(row) ? "made" : "inherited",
                  "nodes", (json_int_t)row->rerun_count);
    if (json_object_update_new(rerun, gap_json(call, &row->made, tolerance)) == 0)
        return rerun;
    json_decref(rerun);
    return NULL;
}

/* Takes both objects. */
static md_status append_joined(json_t *array, json_t *first, json_t *second) {
    int failed = json_object_update_new(first, second);
    MD_TRY(md_json_append(array, first));
    return failed ? md_out_of_memory() : MD_OK;
}

static md_status append_row(const cli_call *call, const md_triage_row *row, double tolerance,
                            json_t *array) {
    json_t *entry = json_pack("{so so so}", "id", id_of(call, row), "op", text(call, row->node->op),
                              "value", text(call, row->value->name));
    MD_TRY(append_joined(array, entry, gap_json(call, &row->gap, tolerance)));
    json_t *rest = json_pack("{so so so s[oo]}", "input_error", number(row->input_error), "rerun",
                             rerun_json(call, row, tolerance), "overflow", overflow_json(call, row),
                             "sides", placement_json(call, &row->placements[MD_SIDE_A]),
                             placement_json(call, &row->placements[MD_SIDE_B]));
    return json_object_update_new(entry, rest) == 0 ? MD_OK : md_out_of_memory();
}

md_status cli_comparison_print_json(cli_call *call, const cli_comparison *comparison) {
    const md_triage *triage = &comparison->triage;
    json_t *root =
        json_pack("{sb sf so so s[] so sI s[] s[] s[]}", "differs", triage->differs, "tolerance",
                  triage->tolerance, "first", id_of(call, triage->first), "guilty",
                  id_of(call, triage->differs ? triage->guilty : NULL), "sides", "made_up_inputs",
                  text(call, triage->sample), "unmatched_nodes",
                  (json_int_t)triage->unmatched_count, "unused_files", "outputs", "nodes");
    MD_TRY(md_json_keep(call->arena, root, &root));
    for (int side = 0; side < MD_SIDE_COUNT; side++)
        MD_TRY(md_json_append(
            json_object_get(root, "sides"),
            json_pack("{so so sb sI}", "source", text(call, comparison->sources[side]), "device",
                      text(call, triage->devices[side]), "simulator", triage->is_simulated[side],
                      "fallbacks", (json_int_t)triage->fallback_counts[side])));
    for (size_t i = 0; i < triage->unused_files.count; i++)
        MD_TRY(md_json_append(json_object_get(root, "unused_files"),
                              text(call, triage->unused_files.items[i])));
    for (size_t i = 0; i < triage->outputs.count; i++) {
        const md_triage_output *output = &triage->outputs.items[i];
        MD_TRY(append_joined(json_object_get(root, "outputs"),
                             json_pack("{so}", "name", text(call, output->name)),
                             gap_json(call, &output->gap, triage->tolerance)));
    }
    for (size_t i = 0; i < triage->rows.count; i++)
        MD_TRY(append_row(call, triage->rows.items[i], triage->tolerance,
                          json_object_get(root, "nodes")));
    return cli_print_json(root);
}
