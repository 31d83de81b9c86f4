/* Fourier transforms, and the windows and filters that go with them. A signal's last axis has one
 * element for a real number, or two for a complex one. */
#include "ir/eval.h"
#include "ir/infer.h"
#include "ir/ops/families.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>

typedef struct transform {
    size_t length;
    double complex *roots; /* The powers of the length's root of unity. */
    double complex *samples, *spectrum;
} transform;

static md_status start_transform(md_run *run, int64_t length, bool is_inverse, transform *out) {
    md_tensor *space;
    MD_TRY(md_run_create_scratch(run, MD_COMPLEX128, 2, (const int64_t[]){3, length}, &space));
    double complex *roots = space->data;
    *out = (transform){(size_t)length, roots, roots + length, roots + 2 * length};
    for (int64_t i = 0; i < length; i++)
        roots[i] = cexp((is_inverse ? 2 : -2) * M_PI * I * (double)i / (double)length);
    return MD_OK;
}

/* Of every `step`th sample. An even count is halved, and an odd one summed by the definition. */
static void fourier(const transform *plan, const double complex *samples, size_t step,
                    double complex *spectrum) {
    size_t count = plan->length / step;
    if (count % 2 != 0) {
        for (size_t bin = 0; bin < count; bin++) {
            spectrum[bin] = 0;
            for (size_t i = 0; i < count; i++)
                spectrum[bin] += samples[i * step] * plan->roots[bin * i % count * step];
        }
        return;
    }
    double complex *odd = spectrum + count / 2;
    fourier(plan, samples, 2 * step, spectrum);
    fourier(plan, samples + step, 2 * step, odd);
    for (size_t bin = 0; bin < count / 2; bin++) {
        double complex turned = odd[bin] * plan->roots[bin * step];
        odd[bin] = spectrum[bin] - turned;
        spectrum[bin] += turned;
    }
}

static md_status pay_for_transform(md_run *run, const transform *plan) {
    size_t odd_factor = plan->length >> __builtin_ctzll(plan->length);
    return md_run_spend(run, (double)plan->length *
                                 ((double)odd_factor + log2((double)plan->length)) / 2);
}

static bool is_complex(const md_tensor *signal) {
    return signal->dims[signal->rank - 1] == 2;
}

static double complex read_sample(const md_tensor *signal, size_t index) {
    if (!is_complex(signal))
        return md_tensor_float(signal, index);
    return md_tensor_float(signal, 2 * index) + I * md_tensor_float(signal, 2 * index + 1);
}

static void write_sample(md_tensor *signal, size_t index, double complex value) {
    md_tensor_set_float(signal, is_complex(signal) ? 2 * index : index, creal(value));
    if (is_complex(signal))
        md_tensor_set_float(signal, 2 * index + 1, cimag(value));
}

static md_status check_signal(const md_infer *infer) {
    md_dim parts = md_infer_dim(infer, 0, -1);
    if (md_dim_is_constant(parts) && parts.value != 1 && parts.value != 2)
        return md_error(MD_ERR_INVALID, "a signal's last size must be 1 or 2");
    return MD_OK;
}

static md_status check_length(md_dim length, int64_t least, const char *what) {
    if (md_dim_is_constant(length) && (length.value < least || length.value > INT32_MAX))
        return md_error(MD_ERR_INVALID, "%s of %" PRId64 " is out of range", what, length.value);
    return MD_OK;
}

static md_dim one_side(md_infer *infer, md_dim length) {
    return md_dim_add(infer->dims, md_dim_floor_divide(infer->dims, length, md_dim_of(2)),
                      md_dim_of(1));
}

static int64_t default_axis(const md_view *view) {
    return view->version < 20 ? md_attr_int(md_view_attr(view, "axis"), 1) : -2;
}

static md_status infer_dft(md_infer *infer) {
    MD_TRY(check_signal(infer));
    md_shape shape;
    md_dim given_axis;
    md_infer_shape(infer, 0, &shape);
    MD_TRY(md_infer_scalar(infer, 2, md_dim_of(default_axis(infer->view)), &given_axis));
    if (shape.rank == MD_RANK_UNKNOWN || !md_dim_is_constant(given_axis))
        return md_infer_set_shape(infer, 0, shape.rank, NULL);
    int axis;
    MD_TRY(md_axis_resolve(given_axis.value, shape.rank, &axis));
    if (axis == shape.rank - 1)
        return md_error(MD_ERR_INVALID, "the last axis holds a number's parts, and is no signal");
    bool is_one_sided = md_infer_int(infer, "onesided") != 0;
    bool gives_real = is_one_sided && md_infer_int(infer, "inverse");
    md_dim length = shape.dims[axis];
    if (gives_real)
        length =
            md_dim_subtract(infer->dims, md_dim_add(infer->dims, length, length), md_dim_of(2));
    MD_TRY(md_infer_scalar(infer, 1, length, &length));
    MD_TRY(check_length(length, 1, "a length"));
    shape.dims[axis] = is_one_sided && !gives_real ? one_side(infer, length) : length;
    shape.dims[shape.rank - 1] = md_dim_of(gives_real ? 1 : 2);
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status run_dft(md_run *run) {
    const md_tensor *x = run->inputs[0];
    md_tensor *y = run->outputs[0];
    int axis = md_axis_of(
        md_run_input(run, 2) ? md_tensor_int(run->inputs[2], 0) : default_axis(run->view), x->rank);
    bool is_inverse = md_run_int(run, "inverse") != 0;
    int64_t length = is_inverse ? y->dims[axis] : x->dims[axis];
    transform plan;
    MD_TRY(start_transform(run, md_run_input(run, 1) ? md_tensor_int(run->inputs[1], 0) : length,
                           is_inverse, &plan));
    size_t size = (size_t)x->dims[axis];
    size_t new_size = (size_t)y->dims[axis];
    size_t inner = md_tensor_span(x, axis + 1, x->rank - 1);
    for (size_t line = 0; line < md_tensor_span(x, 0, axis) * inner; line++) {
        for (size_t i = 0; i < plan.length; i++)
            plan.samples[i] =
                i < size ? read_sample(x, (line / inner * size + i) * inner + line % inner) : 0;
        /* A real signal's spectrum mirrors its first half. */
        for (size_t i = plan.length / 2 + 1; !is_complex(y) && i < plan.length; i++)
            plan.samples[i] = conj(plan.samples[plan.length - i]);
        MD_TRY(pay_for_transform(run, &plan));
        fourier(&plan, plan.samples, 1, plan.spectrum);
        for (size_t i = 0; i < new_size; i++)
            write_sample(y, (line / inner * new_size + i) * inner + line % inner,
                         plan.spectrum[i] / (is_inverse ? (double)plan.length : 1));
    }
    return MD_OK;
}

enum { FRAME_STEP = 1, WINDOW, FRAME_LENGTH };

static md_status infer_stft(md_infer *infer) {
    MD_TRY(md_infer_expect_rank(infer, 0, 2, 3));
    if (md_infer_rank(infer, 0) == 3)
        MD_TRY(check_signal(infer));
    md_dim size = md_infer_dim(infer, 0, 1);
    md_dim step;
    md_dim length = md_infer_has(infer, WINDOW) ? md_infer_dim(infer, WINDOW, 0) : size;
    MD_TRY(md_infer_scalar(infer, FRAME_STEP, md_dim_unknown(), &step));
    MD_TRY(md_infer_scalar(infer, FRAME_LENGTH, length, &length));
    MD_TRY(check_length(step, 1, "a frame step"));
    MD_TRY(check_length(length, 1, "a frame length"));
    MD_TRY(md_infer_expect_shape(infer, WINDOW, 1, &length));
    md_dim steps =
        md_dim_floor_divide(infer->dims, md_dim_subtract(infer->dims, size, length), step);
    const md_dim dims[] = {md_infer_dim(infer, 0, 0), md_dim_add(infer->dims, steps, md_dim_of(1)),
                           md_infer_int(infer, "onesided") ? one_side(infer, length) : length,
                           md_dim_of(2)};
    return md_infer_set_shape(infer, 0, 4, dims);
}

static md_status run_stft(md_run *run) {
    const md_tensor *x = run->inputs[0];
    const md_tensor *window = md_run_input(run, WINDOW);
    md_tensor *y = run->outputs[0];
    int64_t length = window ? window->dims[0] : x->dims[1];
    if (md_run_input(run, FRAME_LENGTH))
        length = md_tensor_int(run->inputs[FRAME_LENGTH], 0);
    transform plan;
    MD_TRY(start_transform(run, length, false, &plan));
    size_t step = (size_t)md_tensor_int(run->inputs[FRAME_STEP], 0);
    size_t frames = (size_t)y->dims[1];
    size_t bins = (size_t)y->dims[2];
    for (size_t frame = 0; frame < md_tensor_span(y, 0, 2); frame++) {
        size_t start = frame / frames * (size_t)x->dims[1] + frame % frames * step;
        for (size_t i = 0; i < plan.length; i++) {
            /* PyTorch leaves out the last axis of a real signal. */
            double complex sample =
                x->rank == 2 ? md_tensor_float(x, start + i) : read_sample(x, start + i);
            plan.samples[i] = sample * (window ? md_tensor_float(window, i) : 1);
        }
        MD_TRY(pay_for_transform(run, &plan));
        fourier(&plan, plan.samples, 1, plan.spectrum);
        for (size_t bin = 0; bin < bins; bin++)
            write_sample(y, frame * bins + bin, plan.spectrum[bin]);
    }
    return MD_OK;
}

static md_status set_generated(md_infer *infer, int rank, const md_dim *dims) {
    md_dtype dtype = md_dtype_of_code(md_infer_int(infer, "output_datatype"));
    if (!md_dtype_is_float(dtype) && !md_dtype_is_integer(dtype))
        return md_error(MD_ERR_INVALID, "output_datatype is no type of real numbers");
    MD_TRY(md_infer_set_dtype(infer, 0, dtype));
    return md_infer_set_shape(infer, 0, rank, dims);
}

static md_status infer_window(md_infer *infer) {
    md_dim size;
    MD_TRY(md_infer_scalar(infer, 0, md_dim_unknown(), &size));
    return set_generated(infer, 1, &size);
}

static md_status sum_cosines(md_run *run, double constant, double first, double second) {
    md_tensor *y = run->outputs[0];
    double period = (double)y->count - (md_run_int(run, "periodic") ? 0 : 1);
    for (size_t i = 0; i < y->count; i++) {
        double angle = 2 * M_PI * (double)i / period;
        md_tensor_set_float(y, i, constant - first * cos(angle) + second * cos(2 * angle));
    }
    return MD_OK;
}

static md_status run_hann(md_run *run) {
    return sum_cosines(run, 0.5, 0.5, 0);
}

static md_status run_hamming(md_run *run) {
    return sum_cosines(run, 25.0 / 46, 21.0 / 46, 0);
}

static md_status run_blackman(md_run *run) {
    return sum_cosines(run, 0.42, 0.5, 0.08);
}

enum { BAND_COUNT, DFT_LENGTH, SAMPLE_RATE, LOWEST_HERTZ, HIGHEST_HERTZ };

static md_status infer_mel(md_infer *infer) {
    md_dim values[HIGHEST_HERTZ + 1];
    for (size_t i = 0; i < MD_COUNT_OF(values); i++)
        MD_TRY(md_infer_scalar(infer, i, md_dim_unknown(), &values[i]));
    MD_TRY(check_length(values[DFT_LENGTH], 1, "a length"));
    return set_generated(infer, 2,
                         (const md_dim[]){one_side(infer, values[DFT_LENGTH]), values[BAND_COUNT]});
}

/* The bin of one of the edges, which lie evenly on the mel scale. Band i spans edges i to i + 2. */
static double mel_edge(const md_run *run, size_t edge) {
    double lowest = log10(1 + md_tensor_float(run->inputs[LOWEST_HERTZ], 0) / 700);
    double highest = log10(1 + md_tensor_float(run->inputs[HIGHEST_HERTZ], 0) / 700);
    double step = (highest - lowest) / (md_tensor_float(run->inputs[BAND_COUNT], 0) + 2);
    double hertz = 700 * (pow(10, lowest + step * (double)edge) - 1);
    return floor((md_tensor_float(run->inputs[DFT_LENGTH], 0) + 1) * hertz /
                 md_tensor_float(run->inputs[SAMPLE_RATE], 0));
}

static md_status run_mel(md_run *run) {
    md_tensor *y = run->outputs[0];
    size_t bands = (size_t)y->dims[1];
    for (size_t band = 0; band < bands; band++) {
        double low = mel_edge(run, band);
        double center = mel_edge(run, band + 1);
        double high = mel_edge(run, band + 2);
        if (!(low >= 0 && low <= center && center <= high && high < (double)y->dims[0]))
            return md_error(MD_ERR_INVALID, "the edges lie outside the spectrum");
        for (size_t bin = (size_t)low; bin <= (size_t)high; bin++) {
            double foot = (double)bin < center ? low : high;
            double height = foot == center ? 1 : fabs(((double)bin - foot) / (center - foot));
            md_tensor_set_float(y, bin * bands + band, height);
        }
    }
    return MD_OK;
}

const md_op_code md_signal_ops[] = {
    {"onnx.DFT", infer_dft, run_dft},
    {"onnx.STFT", infer_stft, run_stft},
    {"onnx.HannWindow", infer_window, run_hann},
    {"onnx.HammingWindow", infer_window, run_hamming},
    {"onnx.BlackmanWindow", infer_window, run_blackman},
    {"onnx.MelWeightMatrix", infer_mel, run_mel},
    {0},
};
