/* Functions of what becomes of a value further on in the graph. */
#include "ir/expr/builtin.h"
#include "ir/model.h"

/* Arithmetic on whole numbers is short. The bound keeps a long chain from costing its square. */
enum { MOST_VISITS = 24 };

static const char *const steps[] = {"onnx.Floor", "onnx.Ceil",  "onnx.Round",
                                    "onnx.Mod",   "onnx.Equal", NULL};

/* A result that is exact stays so through these. */
static const char *const carriers[] = {
    "onnx.Add",       "onnx.Sub",       "onnx.Mul",     "onnx.Div",
    "onnx.Neg",       "onnx.Abs",       "onnx.Min",     "onnx.Max",
    "onnx.Clip",      "onnx.Relu",      "onnx.Where",   "onnx.Cast",
    "onnx.Identity",  "onnx.Reshape",   "onnx.Flatten", "onnx.Squeeze",
    "onnx.Unsqueeze", "onnx.Transpose", "onnx.Expand",  "onnx.Concat",
    "onnx.Split",     "onnx.Slice",     "onnx.Gather",  NULL};

static bool is_among(const md_node *node, const char *const *operators) {
    while (*operators && !md_node_is(node, *operators))
        operators++;
    return *operators != NULL;
}

static bool is_step(const md_node *node) {
    const md_value *result = md_node_output(node, 0);
    bool is_cast = result && md_node_is(node, "onnx.Cast");
    return is_cast ? md_dtype_is_integer(result->fact.type->dtype) : is_among(node, steps);
}

static bool reaches_step(const md_value *value, int *visits_left) {
    for (const md_use *use = value ? value->uses : NULL; use && *visits_left; use = use->next) {
        const md_node *reader = use->node;
        --*visits_left;
        if (is_step(reader))
            return true;
        for (size_t i = 0; i < reader->output_count && is_among(reader, carriers); i++)
            if (reaches_step(reader->outputs[i], visits_left))
                return true;
    }
    return false;
}

/* is_rounded_later(x): whether a change in its last bit could soon become a change of one. */
static md_status is_rounded_later(const md_arguments *arguments, md_datum *result) {
    md_datum datum = arguments->items[0];
    int visits_left = MOST_VISITS;
    *result =
        md_datum_bool(datum.kind == MD_DATUM_VALUE && reaches_step(datum.value, &visits_left));
    return MD_OK;
}

const md_builtin md_builtins_of_readers[] = {
    {"is_rounded_later", 1, 1, MD_PASS_AS_GIVEN, is_rounded_later},
    {0},
};
