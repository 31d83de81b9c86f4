#include "cli/compare.h"

#include "cli/placement.h"
#include "pipeline/convert.h"
#include "pipeline/run.h"

typedef struct compare_options {
    md_strs devices, ranges;
    md_run_files files;
    md_str against, dump;
    double tolerance;
    int64_t worst, seed;
} compare_options;

static const compare_options defaults = {.worst = 5};

static const md_option options[] = {
    {"device", MD_OPTION_TEXTS, offsetof(compare_options, devices), "D",
     "where to run; give it twice for sides A and B"},
    {"against", MD_OPTION_TEXT, offsetof(compare_options, against), "DIR",
     "take side B from .npy files that are named after the model's values"},
    {"inputs", MD_OPTION_TEXT, offsetof(compare_options, files.folder), "DIR",
     "read each input_N.pb; without inputs, seeded ones are made up"},
    {"input", MD_OPTION_TEXTS, offsetof(compare_options, files.arguments), "NAME=FILE",
     "read one input from a file"},
    {"range", MD_OPTION_TEXTS, offsetof(compare_options, ranges), "NAME=LOW:HIGH",
     "make up an input in this range"},
    {"seed", MD_OPTION_INT, offsetof(compare_options, seed), "N", "the seed of made-up inputs"},
    {"tolerance", MD_OPTION_NUMBER, offsetof(compare_options, tolerance), "T",
     "the relative error allowed: 0.001, or 1/64 where a side has float16"},
    {"worst", MD_OPTION_INT, offsetof(compare_options, worst), "N",
     "how many of the worst nodes to rerun alone; 5 if it is left out", .least = 1},
    {"dump", MD_OPTION_TEXT, offsetof(compare_options, dump), "DIR",
     "save the guilty node as a model of its own, with its inputs"},
    {0},
};

/* One model on one device is compared with the reference. */
static md_status choose_devices(const cli_call *call, md_triage_options *triage) {
    const compare_options *given = call->options;
    const md_strs *devices = &given->devices;
    if (given->against.size && call->operands.count > 1)
        return md_error(MD_ERR_USAGE, "--against takes the place of a second model");
    if (devices->count > (given->against.size ? 1 : MD_SIDE_COUNT))
        return md_error(MD_ERR_USAGE, given->against.size
                                          ? "with --against, give --device at most once"
                                          : "give --device at most twice");
    bool is_against_reference =
        !given->against.size && call->operands.count == 1 && devices->count < MD_SIDE_COUNT;
    for (size_t side = 0; side < MD_SIDE_COUNT; side++) {
        md_str device = devices->count ? devices->items[side % devices->count] : MD_STR("");
        if (side == MD_SIDE_A && is_against_reference)
            device = MD_STR("reference");
        md_device *opened;
        if (device.size)
            MD_TRY(md_devices_open(triage->devices, device, &opened));
        triage->sessions[side] = (md_session_options){.device = device,
                                                      .is_strict = call->placing.is_strict,
                                                      .avoids_fusion = call->placing.avoids_fusion,
                                                      .max_error = call->placing.max_error,
                                                      .ignores_resources = device.size > 0};
    }
    return MD_OK;
}

/* Two devices get the graph that `run` would give them. Otherwise values are matched by name, and a
 * rewrite would only take some away. */
static md_status load(cli_call *call, const char *path, bool keeps_values, md_model *model) {
    const compare_options *given = call->options;
    md_convert_options options = call->conversion;
    options.no_rewrite |= keeps_values;
    MD_TRY(md_run_load(call->arena, model, path, &options,
                       given->ranges.count ? NULL : &given->files));
    if (!keeps_values || model->ir_version)
        return MD_OK;
    return md_convert_rewrite_with(model, &call->conversion,
                                   (md_rewrite_settings){.lowers_only = true});
}

static md_status load_models(cli_call *call, md_triage_options *triage) {
    bool keeps_values = triage->against.size || call->operands.count > 1;
    for (size_t i = 0; i < call->operands.count; i++) {
        MD_TRY(md_model_create_in(call->arena, &triage->models[i]));
        md_status status =
            load(call, call->operands.items[i].data, keeps_values, triage->models[i]);
        cli_note_warnings(call, triage->models[i]);
        MD_TRY(status);
    }
    if (!keeps_values)
        triage->models[MD_SIDE_B] = triage->models[MD_SIDE_A];
    return MD_OK;
}

static md_status dump(cli_call *call, const md_triage *triage, md_str folder) {
    bool has_folder = !triage->devices[MD_SIDE_B].size;
    const md_triage_row *row = triage->guilty;
    if (has_folder && triage->first && !(row && row->made.relative > triage->tolerance))
        row = triage->first;
    if (!row) {
        cli_note(call, "No node makes any error, so none was saved");
        return MD_OK;
    }
    MD_TRY_IN(md_triage_dump(call->arena, triage, row, folder.data), "saving node '%.*s'",
              MD_STR_ARG(row->node->id));
    cli_note(call, "Saved '%.*s' as %s/model.onnx, with its inputs in %s/test_data_set_0",
             MD_STR_ARG(row->node->id), folder.data, folder.data);
    return MD_OK;
}

static md_status compare(cli_call *call) {
    const compare_options *given = call->options;
    md_convert_options samples = {.ranges = given->ranges, .seed = given->seed};
    md_triage_options triage = {.against = given->against,
                                .files = given->files,
                                .samples = &samples,
                                .tolerance = given->tolerance,
                                .worst_count = (size_t)given->worst};
    if (given->ranges.count &&
        (given->against.size || given->files.folder.size || given->files.arguments.count))
        return md_error(MD_ERR_USAGE,
                        "--range is for inputs that are made up, and these are given");
    MD_TRY(cli_create_devices(call, &triage.devices));
    MD_TRY(choose_devices(call, &triage));
    if (given->dump.size)
        MD_TRY(md_triage_check_dump(call->arena, given->dump.data));
    MD_TRY(load_models(call, &triage));

    const md_strs *paths = &call->operands;
    cli_comparison comparison = {
        .sources = {paths->items[0],
                    given->against.size ? given->against : paths->items[paths->count - 1]},
        .has_one_model = triage.models[MD_SIDE_A] == triage.models[MD_SIDE_B]};
    MD_TRY_IN(md_triage_run(call->arena, &triage, &comparison.triage), "comparing '%s'",
              paths->items[0].data);
    call->answer_is_no = comparison.triage.differs;
    MD_TRY(call->wants_json ? cli_comparison_print_json(call, &comparison)
                            : cli_comparison_print(call, &comparison));
    return given->dump.size ? dump(call, &comparison.triage, given->dump) : MD_OK;
}

const cli_command cli_compare = {
    .name = "compare",
    .usage = "MODEL [MODEL] --device A --device B",
    .summary = "find the node where two devices, or two models, part",
    .details =
        "It measures every node, reruns the worst alone on identical inputs, and shows their\n"
        "types and any float16 overflow. Side A is taken for the truth; with one model and\n"
        "one device it is the reference. The exit status is 3 if the sides differ.\n",
    .examples = "mdconvert compare model.onnx --device cpu --device npu-sim --dump guilty\n"
                "mdconvert compare float.onnx quantised.onnx --inputs test_data_set_0\n"
                "mdconvert compare model.onnx --against dumps --input x=x.npy\n",
    .least_operands = 1,
    .most_operands = 2,
    .shared_options = CLI_JSON | CLI_LOADS | CLI_REWRITES | CLI_PLACES,
    .options = options,
    .options_size = sizeof(compare_options),
    .defaults = &defaults,
    .run = compare,
};
