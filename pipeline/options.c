#include "pipeline/options.h"

#include "ir/model.h"

#define FIELD(name) offsetof(md_convert_options, name)

const md_option md_load_options[] = {
    {"shape", MD_OPTION_TEXTS, FIELD(shapes), "NAME=SIZES",
     "pin or free an input's shape, as in x=1,3,H,W", .changes_the_result = true},
    {"freeze-inputs", MD_OPTION_FLAG, FIELD(freeze_inputs), NULL,
     "make a constant of each input that has a default", .changes_the_result = true},
    {"ops", MD_OPTION_TEXTS, FIELD(operator_folders), "DIR",
     "add the operator definitions in this folder or file"},
    {"plugins", MD_OPTION_TEXTS, FIELD(plugin_folders), "DIR",
     "look for plugins in this folder too"},
    {"caffemodel", MD_OPTION_TEXT, FIELD(caffemodel), "FILE", "the weights for a Caffe .prototxt",
     .changes_the_result = true},
    {"from", MD_OPTION_NAMES, FIELD(from), "NAMES", "make inputs of these values",
     .changes_the_result = true},
    {"outputs", MD_OPTION_NAMES, FIELD(outputs), "NAMES", "make these values the only outputs",
     .changes_the_result = true},
    {0},
};

const md_option md_rewrite_options[] = {
    {"no-rewrite", MD_OPTION_FLAG, FIELD(no_rewrite), NULL, "keep the graph exactly as it is"},
    {"rules", MD_OPTION_TEXTS, FIELD(rule_folders), "DIR", "add the rules in this folder or file"},
    {"enable", MD_OPTION_TEXTS, FIELD(enable), "RE", "tidy and lift only by the rules that match",
     .changes_the_result = true},
    {"disable", MD_OPTION_TEXTS, FIELD(disable), "RE", "leave out the rules that match",
     .changes_the_result = true},
    {"keep", MD_OPTION_TEXTS, FIELD(keep), "RE", "leave alone the nodes whose ids match",
     .changes_the_result = true},
    {"max-risk", MD_OPTION_TEXT, FIELD(max_risk), "RISK", "make no rewrite above this risk",
     .choices = "exact|low|high", .changes_the_result = true},
    {"decisions", MD_OPTION_TEXT, FIELD(decisions_path), "FILE",
     "apply those of an earlier YAML, or those saved from the review page"},
    {0},
};

const md_option md_verify_options[] = {
    {"verify", MD_OPTION_FLAG, FIELD(verify), NULL,
     "run source and result, and both sides of each rewrite, on samples",
     .changes_the_result = true},
    {"inputs", MD_OPTION_TEXTS, FIELD(input_folders), "DIR",
     "verify on each input_N.pb there, and against any output_N.pb"},
    {"range", MD_OPTION_TEXTS, FIELD(ranges), "NAME=LOW:HIGH",
     "verify with an input in this range"},
    {"seed", MD_OPTION_INT, FIELD(seed), "N", "the seed of all samples; 0 if it is left out",
     .changes_the_result = true},
    {"tolerance", MD_OPTION_NUMBER, FIELD(tolerance), "T",
     "the relative error within which two results agree", .changes_the_result = true},
    {"effort", MD_OPTION_INT, FIELD(effort), "N",
     "allow the checks N times the usual work and memory", .least = 1, .most = 1000000,
     .changes_the_result = true},
    {0},
};

const md_option md_write_options[] = {
    {"opset", MD_OPTION_INT, FIELD(opset), "N",
     "write ONNX's operators at this opset, not the source's", .least = 7, .most = MD_NEWEST_OPSET,
     .changes_the_result = true},
    {"functions", MD_OPTION_FLAG, FIELD(functions), NULL,
     "keep semantic operators in ONNX, as local functions"},
    {"external-data", MD_OPTION_FLAG, FIELD(external_data), NULL,
     "put an ONNX model's weights in OUT.data, as happens above 2 GB"},
    {"edges", MD_OPTION_FLAG, FIELD(edges), NULL, "also list the edges between nodes, in a YAML"},
    {"force", MD_OPTION_FLAG, FIELD(force), NULL, "replace a YAML even if it holds hand edits"},
    {0},
};

static const md_option *const tables[] = {md_load_options, md_rewrite_options, md_verify_options,
                                          md_write_options};

md_status md_convert_options_store(const md_convert_options *options, md_arena *arena,
                                   md_attrs *recipe) {
    for (size_t i = 0; i < MD_COUNT_OF(tables); i++)
        MD_TRY(md_options_store(tables[i], options, arena, recipe));
    return MD_OK;
}

md_status md_convert_options_recall(const md_attrs *recipe, md_arena *arena,
                                    md_convert_options *options) {
    for (size_t i = 0; i < MD_COUNT_OF(tables); i++)
        MD_TRY(md_options_recall(tables[i], recipe, arena, options));
    return MD_OK;
}
