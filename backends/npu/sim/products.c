/* Convolutions and matrix products, in float16 or in bytes, on the matrix unit. */
#include "backends/npu/sim/cube.h"

#include <math.h>

/* The places of a quantised operand among an operator's inputs. 0 for a scale or a zero means
 * that the operator has none. */
typedef struct places {
    size_t values, scale, zero;
} places;

typedef struct form {
    bool is_convolution;
    bool is_dequantized; /* Whether both sides come out of a DequantizeLinear, which it skips. */
    places x, weights, y;
    size_t bias;
} form;

typedef struct operand {
    const md_array *values, *scale, *zero;
} operand;

typedef struct product {
    operand x, weights, y;
    const md_array *bias;
    bool is_convolution, is_integer, is_transposed;
    double alpha, beta;
    md_window window;
    md_sim_weights packed;
} product;

static const md_array *input_at(const md_task *task, size_t place) {
    return place ? md_task_input(task, place) : NULL;
}

static operand operand_at(const md_task *task, places places) {
    return (operand){md_task_input(task, places.values), input_at(task, places.scale),
                     input_at(task, places.zero)};
}

static bool is_byte(const md_array *array) {
    return array->tensor.dtype == MD_INT8 || array->tensor.dtype == MD_UINT8;
}

static bool has_transposed_weights(const md_task *task) {
    return md_task_int(task, "transB") || md_task_int(task, "transposed");
}

/* The axis of the weights along which the result's columns lie, or -1 if there is none. */
static int column_axis(const md_task *task, bool is_convolution) {
    int rank = task->inputs[1]->tensor.rank;
    if (md_task_is(task, "onnx.ConvTranspose"))
        return md_task_int(task, "group") == 1 ? 1 : -1;
    return is_convolution || has_transposed_weights(task) ? 0 : rank > 1 ? rank - 1 : -1;
}

static md_status take_dequantizers(md_step *step) {
    const form *form = step->kernel->detail;
    const md_task *of_x = step->root->inputs[0]->producer;
    const md_task *of_weights = step->root->inputs[1]->folded_from;
    if (!md_task_is(of_x, "onnx.DequantizeLinear") ||
        !md_task_is(of_weights, "onnx.DequantizeLinear") || !is_byte(of_x->inputs[0]) ||
        !is_byte(of_weights->inputs[0]))
        return md_decline("it does not read dequantised bytes on both sides");
    int axis = md_axis_of(md_task_int(of_weights, "axis"), of_weights->inputs[0]->tensor.rank);
    if (of_weights->inputs[1]->tensor.count > 1 &&
        (md_task_int(of_weights, "block_size") ||
         axis != column_axis(step->root, form->is_convolution)))
        return md_decline("the weights' scales do not lie along the result's channels");
    bool is_taken;
    MD_TRY(md_step_take_producer(step, step->root->inputs[0], &is_taken));
    return is_taken ? MD_OK : md_decline("its DequantizeLinear runs elsewhere");
}

static md_status describe(const md_step *step, product *product) {
    static const places dequantized = {0, 1, 2};
    const form *form = step->kernel->detail;
    const md_task *task = step->root;
    bool is_gemm = md_task_is(task, "onnx.Gemm");
    *product = (struct product){
        .x = operand_at(task, form->x),
        .weights = operand_at(task, form->weights),
        .y = {task->outputs[0], input_at(task, form->y.scale), input_at(task, form->y.zero)},
        .bias = input_at(task, form->bias),
        .is_convolution = form->is_convolution,
        .is_transposed = md_task_is(task, "onnx.ConvTranspose") || md_task_int(task, "transA"),
        .alpha = is_gemm ? md_task_float(task, "alpha") : 1,
        .beta = is_gemm ? md_task_float(task, "beta") : 1,
    };
    if (form->is_dequantized && step->tasks.count < 2)
        return md_decline("its DequantizeLinear has not joined it");
    if (form->is_dequantized) {
        product->x = operand_at(task->inputs[0]->producer, dequantized);
        product->weights = operand_at(task->inputs[1]->folded_from, dequantized);
    }
    product->is_integer = is_byte(product->x.values);
    const md_tensor *weights = &product->weights.values->tensor;
    if (!form->is_convolution) {
        product->packed = md_sim_weights_of_matrix(weights, has_transposed_weights(task));
        return MD_OK;
    }
    product->packed = md_sim_weights_of_filter(weights, (size_t)md_task_int(task, "group"),
                                               product->is_transposed);
    return md_window_init(&product->window, task->view,
                          product->is_transposed ? MD_WINDOW_TRANSPOSED : MD_WINDOW_FORWARD,
                          &product->x.values->tensor, weights, &task->outputs[0]->tensor);
}

static size_t column_count(const product *product) {
    return product->packed.columns * (product->is_convolution ? product->packed.matrix_count : 1);
}

static md_status check_quantization(operand operand, size_t channel_count) {
    /* One that is computed would have been stored as float16. */
    if (operand.scale && !operand.scale->is_constant)
        return md_decline("the simulator's matrix unit needs constant scales");
    const md_array *const parts[] = {operand.scale, operand.zero};
    for (size_t i = 0; i < MD_COUNT_OF(parts); i++)
        if (parts[i] && parts[i]->tensor.count != 1 &&
            (parts[i]->tensor.rank != 1 || parts[i]->tensor.count != channel_count))
            return md_decline("the simulator quantises by channel only the weights");
    return MD_OK;
}

static md_status accept(md_step *step) {
    MD_TRY(md_sim_accept(step));
    product product;
    MD_TRY(describe(step, &product));
    const md_tensor *x = &product.x.values->tensor;
    const md_tensor *y = &product.y.values->tensor;
    if (!product.is_integer && !md_dtype_is_float(x->dtype))
        return md_decline("the simulator multiplies float16 and bytes, not %s",
                          md_dtype_name(x->dtype));
    if (md_task_is(step->root, "nn.Linear") &&
        (y->rank != x->rank ||
         y->count * product.packed.depth != x->count * product.packed.columns))
        return md_decline("its bias enlarges the product");
    MD_TRY(md_sim_check_window(&product.window));
    MD_TRY(check_quantization(product.x, 1));
    MD_TRY(check_quantization(product.weights, column_count(&product)));
    MD_TRY(check_quantization(product.y, 1));
    if (product.y.scale)
        step->error = 0; /* Its only floats are its scales, which it keeps as they are. */
    md_sim_choose_accumulator(step, product.is_integer, product.packed.depth * product.packed.taps);
    return MD_OK;
}

static md_status arrange(md_step *step) {
    product product;
    MD_TRY(describe(step, &product));
    md_memory_layout layout = product.is_convolution ? MD_NC1HWC0 : MD_ROW_MAJOR;
    for (size_t i = 0; i < step->input_count; i++) {
        md_access *input = &step->inputs[i];
        bool is_x = input->array == product.x.values;
        input->is_packed = input->array && input->array->is_constant && !is_x;
        input->layout = is_x ? layout : MD_ROW_MAJOR;
    }
    step->outputs[0].layout = layout;
    return MD_OK;
}

static md_status prepare(md_step *step) {
    product *product;
    MD_NEW(step->arena, product, 1);
    MD_TRY(describe(step, product));
    step->state = product;
    const md_array *source = product->weights.values;
    if (!source->is_constant)
        return MD_OK;
    md_sim_weights *weights = &product->packed;
    bool is_turned =
        product->is_convolution ? product->is_transposed : has_transposed_weights(step->root);
    uint64_t format = weights->matrix_count << 2 | product->is_convolution << 1 | is_turned;
    md_packing *packing;
    MD_TRY(md_step_packing(step, source, format, &packing));
    if (!packing->packed) {
        MD_TRY(md_sim_reserve(step->device, packing->arena, md_sim_weights_size(weights)));
        MD_TRY(md_sim_pack(packing->arena, &source->tensor, true, weights));
        packing->packed = weights->tiles;
    }
    weights->tiles = packing->packed;
    return MD_OK;
}

/* An operand's scale or zero, which may be one for all channels. */
static double parameter(const md_tensor *tensor, size_t channel, double absent) {
    return tensor ? md_tensor_float(tensor, channel % tensor->count) : absent;
}

static const md_tensor *scale_of(operand operand) {
    return operand.scale ? &operand.scale->tensor : NULL;
}

/* Turns sums into results: scales them, adds the bias, and quantises. */
static md_status finish(md_arena *scratch, const md_step *step, const md_tensor *sums) {
    const product *product = step->state;
    md_dtype dtype = product->y.values->tensor.dtype;
    const md_tensor *bias;
    const md_tensor *zero;
    md_tensor *results;
    MD_TRY(md_sim_fetch(scratch, step, product->bias, &bias));
    MD_TRY(md_sim_fetch(scratch, step, product->y.zero, &zero));
    MD_TRY(md_tensor_create(scratch, md_dtype_is_float(dtype) ? MD_FLOAT32 : dtype, sums->rank,
                            sums->dims, &results));
    size_t area = product->is_convolution ? md_tensor_span(sums, 2, sums->rank) : 1;
    double common_scale = product->alpha * parameter(scale_of(product->x), 0, 1);
    for (size_t i = 0; i < sums->count; i++) {
        size_t column = i / area % column_count(product);
        double scale = common_scale * parameter(scale_of(product->weights), column, 1);
        double value = md_tensor_float(sums, i) * scale;
        if (bias && product->beta != 0) {
            size_t at = product->is_convolution
                            ? column
                            : md_tensor_broadcast_index(bias, sums->rank, sums->dims, i);
            value += md_tensor_float(bias, at) * (bias->dtype == MD_INT32 ? scale : product->beta);
        }
        if (product->y.scale)
            value =
                nearbyint(value / parameter(scale_of(product->y), 0, 1)) + parameter(zero, 0, 0);
        if (is_byte(product->y.values))
            value = fmin(fmax(value, md_dtype_lowest(dtype)), md_dtype_highest(dtype));
        md_tensor_set_float(results, i, value);
    }
    md_sim_write(&step->outputs[0], results, false);
    return MD_OK;
}

static md_status launch(const md_step *step) {
    const product *product = step->state;
    md_arena *scratch = md_sim_begin(step);
    md_sim_product work = {.accumulator = step->accumulator,
                           .x = md_sim_memory(md_step_find_input(step, product->x.values)),
                           .weights = product->packed,
                           .is_transposed = product->is_transposed};
    const md_tensor *x_zero;
    MD_TRY(md_sim_fetch(scratch, step, product->x.zero, &x_zero));
    MD_TRY(md_sim_fetch(scratch, step, product->weights.zero, &work.weight_zeros));
    work.x_zero = (float)parameter(x_zero, 0, 0);
    if (!work.weights.tiles) {
        const md_tensor *source;
        MD_TRY(md_sim_fetch(scratch, step, product->weights.values, &source));
        MD_TRY(md_sim_pack(scratch, source, false, &work.weights));
    }
    const md_tensor *y = &product->y.values->tensor;
    MD_TRY(md_tensor_create(scratch, product->is_integer ? MD_INT32 : MD_FLOAT32, y->rank, y->dims,
                            &work.sums));
    MD_TRY(product->is_convolution
               ? md_sim_convolve(scratch, &work, &product->window)
               : md_sim_multiply(scratch, &work, &product->weights.values->tensor));
    return finish(scratch, step, work.sums);
}

static const form convolution = {.is_convolution = true, .weights = {1}, .bias = 2};
static const form matrix = {.weights = {1}, .bias = 2};
static const form dequantized_convolution = {true, true, .bias = 2};
static const form dequantized_matrix = {false, true, .bias = 2};
static const form integer_convolution = {true, .x = {0, 0, 2}, .weights = {1, 0, 3}};
static const form integer_matrix = {false, .x = {0, 0, 2}, .weights = {1, 0, 3}};
static const form quantized_convolution = {true, false, {0, 1, 2}, {3, 4, 5}, {0, 6, 7}, 8};
static const form quantized_matrix = {false, false, {0, 1, 2}, {3, 4, 5}, {0, 6, 7}};

#define ON_THE_CUBE .accept = accept, .arrange = arrange, .prepare = prepare, .launch = launch

const md_kernel md_sim_product_kernels[] = {
    {"cube.conv.int8", "onnx.Conv onnx.ConvTranspose", .priority = 2, .gather = take_dequantizers,
     ON_THE_CUBE, .detail = &dequantized_convolution},
    {"cube.matmul.int8", "onnx.MatMul onnx.Gemm nn.Linear", .priority = 2,
     .gather = take_dequantizers, ON_THE_CUBE, .detail = &dequantized_matrix},
    {"cube.conv", "onnx.Conv onnx.ConvTranspose", .priority = 1, ON_THE_CUBE,
     .detail = &convolution},
    {"cube.matmul", "onnx.MatMul onnx.Gemm nn.Linear", .priority = 1, ON_THE_CUBE,
     .detail = &matrix},
    {"cube.conv.int8", "onnx.ConvInteger", .priority = 1, ON_THE_CUBE,
     .detail = &integer_convolution},
    {"cube.matmul.int8", "onnx.MatMulInteger", .priority = 1, ON_THE_CUBE,
     .detail = &integer_matrix},
    {"cube.conv.int8", "onnx.QLinearConv", .priority = 1, ON_THE_CUBE,
     .detail = &quantized_convolution},
    {"cube.matmul.int8", "onnx.QLinearMatMul", .priority = 1, ON_THE_CUBE,
     .detail = &quantized_matrix},
    {0},
};
