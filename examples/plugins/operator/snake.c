/* A plugin that adds one operator: its definition, a rule that finds it, and a kernel. */
#include <metadef_plugin.h>

#include <math.h>
#include <stdio.h>

static const char definitions[] =
    "operator:\n"
    "  name: example.Snake\n"
    "  category: activation\n"
    "  inputs: [{name: x, dtype: [floats]}]\n"
    "  outputs: [{name: y, dtype: same_as_input, shape_inference: same_as_input}]\n"
    "  attributes: [{name: frequency, type: float, default: 1.0, validator: value > 0}]\n"
    "  semantic:\n"
    "    formula: x + sin(frequency * x)^2 / frequency\n"
    "    reference:\n"
    "      let: {wave: 'Sin(Mul(x, frequency))'}\n"
    "      result: Add(x, Div(Mul(wave, wave), frequency))\n"
    "    precision_profile: {fp32: max_abs_error <= 1e-5}\n"
    "  cost: {flops: 20*size(x)}\n";

static const char rules[] = "- rule: lift.snake\n"
                            "  why: The Snake activation written out.\n"
                            "  match: Add(x, Pow(Sin(x), 2))\n"
                            "  where: is_float(x)\n"
                            "  replace: example.Snake(x)\n";

/* What it declines runs as the definition's body. */
static bool accept(md_plugin_call *call) {
    if (call->inputs[0]->dtype == MD_PLUGIN_FLOAT32)
        return true;
    snprintf(call->message.text, sizeof call->message.text, "it takes only float32");
    return false;
}

static bool run(md_plugin_call *call) {
    const float *x = call->inputs[0]->memory;
    float *y = call->outputs[0]->memory;
    const float *frequency;
    call->floats(call, "frequency", &frequency);
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        float wave = sinf(x[i] * *frequency);
        y[i] = x[i] + wave * wave / *frequency;
    }
    return true;
}

static const md_plugin_kernel kernel = {
    .struct_size = sizeof kernel,
    .name = "snake",
    .op = "example.Snake",
    .device = "cpu",
    .accept = accept,
    .run = run,
};

const md_plugin *md_plugin_entry(void) {
    static const md_plugin_kernel *const kernels[] = {&kernel, NULL};
    static const md_plugin plugin = {
        .abi_version = MD_PLUGIN_ABI_VERSION,
        .struct_size = sizeof plugin,
        .definitions = definitions,
        .rules = rules,
        .kernels = kernels,
    };
    return &plugin;
}
