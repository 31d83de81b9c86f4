#include "pipeline/convert.h"

#include "cli/explain.h"
#include "cli/print.h"

typedef struct convert_options {
    md_str output;
    bool explains;
} convert_options;

static const md_option options[] = {
    {"output", MD_OPTION_TEXT, offsetof(convert_options, output), "OUT",
     "the file to write: .yaml, .onnx or .dot", .letter = 'o', .is_required = true},
    {"explain", MD_OPTION_FLAG, offsetof(convert_options, explains), NULL,
     "show where a rule nearly matched, and what stopped it"},
    {0},
};

static void note_rewrites(cli_call *call, const md_journal *journal) {
    size_t by_risk[MD_RISK_COUNT] = {0};
    for (size_t i = 0; i < journal->count; i++)
        by_risk[journal->items[i]->risk] += journal->items[i]->verdict != MD_VERDICT_REJECTED;
    size_t rejected = md_journal_count(journal, MD_VERDICT_REJECTED);
    size_t made = journal->count - rejected;
    cli_note(call, "%zu rewrite%s: %zu exact, %zu low risk, %zu high risk", made, cli_plural(made),
             by_risk[MD_RISK_EXACT], by_risk[MD_RISK_LOW], by_risk[MD_RISK_HIGH]);
    if (rejected)
        cli_note(call, "%zu more rejected", rejected);
}

static void note_verification(cli_call *call, const md_verification *outcome) {
    if (outcome->proof == MD_PROOF_NONE) {
        cli_note(call, "NOT verified: %.*s", MD_STR_ARG(outcome->reason));
        return;
    }
    cli_note(call, "Verified against %s on %zu sample%s: largest error %g, tolerance %g",
             md_proof_name(outcome->proof), outcome->samples.count,
             cli_plural(outcome->samples.count), outcome->max_abs_error, outcome->tolerance);
    if (outcome->reason.size)
        cli_note(call, "But %.*s", MD_STR_ARG(outcome->reason));
}

static bool is_yaml(md_str path) {
    return md_str_ends_with(path, ".yaml") || md_str_ends_with(path, ".yml");
}

static md_status note_next_step(cli_call *call, const md_conversion *done, md_str input,
                                md_str output) {
    size_t pending = md_journal_count(&done->model->journal, MD_VERDICT_PENDING);
    md_str in;
    md_str out;
    MD_TRY(cli_quote(call->arena, input, &in));
    MD_TRY(cli_quote(call->arena, output, &out));
    if (pending && (is_yaml(output) || is_yaml(input)))
        cli_note(call, "Next, review the %zu pending: mdconvert review %s", pending,
                 is_yaml(output) ? out.data : in.data);
    else if (pending)
        cli_note(call, "Next, to review the %zu pending: mdconvert %s -o review.yaml", pending,
                 in.data);
    else if (is_yaml(output) && !done->is_listing)
        cli_note(call, "Next, to export it: mdconvert %s -o converted.onnx", out.data);
    else if (md_str_ends_with(output, ".dot"))
        cli_note(call, "Next, to draw it: dot -Tsvg -O %s", out.data);
    else
        cli_note(call, "Next, to look at it: mdconvert inspect %s", out.data);
    return MD_OK;
}

static md_status run(cli_call *call) {
    md_str input = call->operands.items[0];
    md_str output = ((const convert_options *)call->options)->output;
    call->conversion.explain = ((const convert_options *)call->options)->explains;
    md_conversion done;
    MD_TRY(md_convert(call->arena, input.data, output.data, &call->conversion, &done));
    call->has_written = true;
    cli_note_warnings(call, done.model);
    if (call->conversion.explain)
        MD_TRY(cli_print_near_misses(call, &done.near_misses));
    cli_note(call, "Wrote %s: %zu node%s before, %zu after", output.data, done.nodes_before,
             cli_plural(done.nodes_before), done.nodes_after);
    if (done.nodes_written != done.nodes_after)
        cli_note(call, "Written out in ONNX's operators, that is %zu node%s", done.nodes_written,
                 cli_plural(done.nodes_written));
    if (done.model->is_rewritten)
        note_rewrites(call, &done.model->journal);
    if (done.is_checked)
        note_verification(call, &done.verification);
    return note_next_step(call, &done, input, output);
}

const cli_command cli_convert = {
    .name = "convert",
    .usage = "MODEL -o OUT",
    .summary = "rewrite a model, and write it as YAML, ONNX or DOT",
    .details = "The word `convert` may be left out. A MODEL's format is found from its content.\n"
               "A YAML's weights go beside it, to NAME.weights.safetensors.\n",
    .examples = "mdconvert model.onnx -o model.yaml\n"
                "mdconvert model.yaml -o slim.onnx\n"
                "mdconvert model.onnx -o untouched.yaml --no-rewrite\n",
    .least_operands = 1,
    .most_operands = 1,
    .shared_options = CLI_LOADS | CLI_REWRITES | CLI_VERIFIES | CLI_WRITES,
    .options = options,
    .options_size = sizeof(convert_options),
    .run = run,
};
