/* A plugin that adds a device, as an FPGA's vendor would: 16-bit fixed point, three operators and
 * 4 MiB of its own memory. Here the card is a model in C. A real plugin would call its driver in
 * the same places. */
#include <metadef_plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTION_BITS = 8, MEMORY_BYTES = 4 << 20, LONGEST_SUM = 1024 };

typedef int16_t fixed;

typedef struct card {
    size_t used_bytes;
} card;

typedef struct card_memory {
    size_t size_bytes;
    fixed elements[];
} card_memory;

static bool say(md_plugin_message *message, const char *text) {
    snprintf(message->text, sizeof message->text, "%s", text);
    return false;
}

static bool open_card(void **out_device, md_plugin_message *message) {
    *out_device = calloc(1, sizeof(card));
    return *out_device || say(message, "out of memory");
}

static void *allocate(void *device, size_t size_bytes) {
    card *card = device;
    if (size_bytes > MEMORY_BYTES - card->used_bytes)
        return NULL;
    card_memory *memory = malloc(sizeof *memory + size_bytes);
    if (memory) {
        memory->size_bytes = size_bytes;
        card->used_bytes += size_bytes;
    }
    return memory;
}

static void release(void *device, void *memory) {
    ((card *)device)->used_bytes -= ((card_memory *)memory)->size_bytes;
    free(memory);
}

static int32_t stored_as(int32_t dtype) {
    return dtype == MD_PLUGIN_FLOAT32 ? MD_PLUGIN_INT16 : dtype;
}

static fixed *elements_of(const md_plugin_tensor *tensor) {
    return ((card_memory *)tensor->memory)->elements + tensor->offset_bytes / sizeof(fixed);
}

static bool store(fixed *target, double units, md_plugin_message *message) {
    if (!(fabs(units) <= INT16_MAX))
        return say(message, "a value is outside the card's range of -128 to 128");
    *target = (fixed)lrint(units);
    return true;
}

static bool upload(void *device, const void *host, const md_plugin_tensor *target,
                   md_plugin_message *message) {
    (void)device;
    for (size_t i = 0; i < target->count; i++) {
        float value;
        memcpy(&value, (const char *)host + i * sizeof value, sizeof value);
        if (!store(&elements_of(target)[i], ldexp(value, FRACTION_BITS), message))
            return false;
    }
    return true;
}

static bool download(void *device, const md_plugin_tensor *source, void *host,
                     md_plugin_message *message) {
    (void)device;
    (void)message;
    for (size_t i = 0; i < source->count; i++) {
        float value = ldexpf(elements_of(source)[i], -FRACTION_BITS);
        memcpy((char *)host + i * sizeof value, &value, sizeof value);
    }
    return true;
}

static bool accept_elementwise(md_plugin_call *call) {
    for (size_t i = 0; i < call->input_count; i++) {
        if (call->inputs[i]->dtype != MD_PLUGIN_FLOAT32)
            return say(&call->message, "it takes only float32");
        if (call->inputs[i]->count != call->outputs[0]->count)
            return say(&call->message, "it does not broadcast");
    }
    call->error = ldexp(1, -FRACTION_BITS);
    return true;
}

static bool run_add(md_plugin_call *call) {
    const fixed *a = elements_of(call->inputs[0]);
    const fixed *b = elements_of(call->inputs[1]);
    for (size_t i = 0; i < call->outputs[0]->count; i++)
        if (!store(&elements_of(call->outputs[0])[i], a[i] + b[i], &call->message))
            return false;
    return true;
}

static bool run_relu(md_plugin_call *call) {
    const fixed *x = elements_of(call->inputs[0]);
    for (size_t i = 0; i < call->outputs[0]->count; i++)
        elements_of(call->outputs[0])[i] = x[i] > 0 ? x[i] : 0;
    return true;
}

static size_t last_size(const md_plugin_tensor *tensor) {
    return (size_t)tensor->dims[tensor->rank - 1];
}

static const md_plugin_tensor *bias_of(const md_plugin_call *call) {
    return call->input_count > 2 ? call->inputs[2] : NULL;
}

static bool accept_linear(md_plugin_call *call) {
    const md_plugin_tensor *bias = bias_of(call);
    size_t depth = last_size(call->inputs[0]);
    if (call->inputs[0]->dtype != MD_PLUGIN_FLOAT32)
        return say(&call->message, "it takes only float32");
    if (depth > LONGEST_SUM)
        return say(&call->message, "it sums at most 1024 products");
    if (bias && (bias->rank != 1 || bias->count != last_size(call->outputs[0])))
        return say(&call->message, "the bias is not one for each output");
    call->error = sqrt((double)depth) * ldexp(1, -FRACTION_BITS);
    return true;
}

static bool run_linear(md_plugin_call *call) {
    const fixed *x = elements_of(call->inputs[0]);
    const fixed *weights = elements_of(call->inputs[1]);
    const fixed *bias = bias_of(call) ? elements_of(bias_of(call)) : NULL;
    size_t depth = last_size(call->inputs[0]);
    size_t width = last_size(call->outputs[0]);
    const int64_t *is_transposed;
    call->ints(call, "transposed", &is_transposed);
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        size_t row = i / width;
        size_t column = i % width;
        int64_t sum = 0;
        for (size_t k = 0; k < depth; k++)
            sum += x[row * depth + k] *
                   weights[*is_transposed ? column * depth + k : k * width + column];
        double units = ldexp((double)sum, -FRACTION_BITS) + (bias ? bias[column] : 0);
        if (!store(&elements_of(call->outputs[0])[i], units, &call->message))
            return false;
    }
    return true;
}

static const md_plugin_kernel add = {sizeof add,         "fpga.add", "onnx.Add", "fpga",
                                     accept_elementwise, NULL,       run_add,    NULL};
static const md_plugin_kernel relu = {sizeof relu,        "fpga.relu", "onnx.Relu", "fpga",
                                      accept_elementwise, NULL,        run_relu,    NULL};
static const md_plugin_kernel linear = {sizeof linear, "fpga.linear", "nn.Linear", "fpga",
                                        accept_linear, NULL,          run_linear,  NULL};

static const md_plugin_device device = {
    .struct_size = sizeof device,
    .name = "fpga",
    .description = "a model of a card with 16-bit fixed point",
    /* The card's own rates, so that placement decides as it would with the card. */
    .flops_per_second = 2e12,
    .bytes_per_second = 4e11,
    .transfer_bytes_per_second = 8e9,
    .open = open_card,
    .close = free,
    .allocate = allocate,
    .release = release,
    .stored_as = stored_as,
    .upload = upload,
    .download = download,
};

const md_plugin *md_plugin_entry(void) {
    static const md_plugin_kernel *const kernels[] = {&add, &relu, &linear, NULL};
    static const md_plugin_device *const devices[] = {&device, NULL};
    static const md_plugin plugin = {
        .abi_version = MD_PLUGIN_ABI_VERSION,
        .struct_size = sizeof plugin,
        .kernels = kernels,
        .devices = devices,
    };
    return &plugin;
}
