/* Random operators. ONNX fixes their distributions and not their numbers. Given a seed, uniform
 * draws are those of NumPy's RandomState, which ONNX's own evaluator and tests use. */
#include "ir/ops/axes.h"
#include "ir/ops/families.h"

#include <math.h>

/* The Mersenne Twister MT19937. */
enum { STATE_WORDS = 624, MIDDLE_WORD = 397 };

typedef struct generator {
    uint32_t words[STATE_WORDS];
    size_t next;
} generator;

static void start_generator(md_run *run, generator *out_generator) {
    const md_attr *seed = md_view_attr(run->view, "seed");
    uint32_t word = (uint32_t)md_attr_int(seed, 0);
    if (!seed)
        word = (uint32_t)md_random_next(run->random);
    else if (seed->kind == MD_ATTR_FLOAT && fabsf(seed->floats[0]) < 0x1p62F)
        word = (uint32_t)(int64_t)seed->floats[0];
    for (uint32_t i = 0; i < STATE_WORDS; i++) {
        out_generator->words[i] = word;
        word = 1812433253U * (word ^ word >> 30) + i + 1;
    }
    out_generator->next = 0;
}

static uint32_t draw_word(generator *self) {
    size_t at = self->next;
    self->next = (at + 1) % STATE_WORDS;
    uint32_t joined = (self->words[at] & 0x80000000U) | (self->words[self->next] & 0x7fffffffU);
    uint32_t word = self->words[(at + MIDDLE_WORD) % STATE_WORDS] ^ joined >> 1 ^
                    (joined & 1 ? 0x9908b0dfU : 0);
    self->words[at] = word;
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680U;
    word ^= word << 15 & 0xefc60000U;
    return word ^ word >> 18;
}

/* In [0, 1), from 27 and 26 bits. */
static double draw_uniform(generator *self) {
    double high = draw_word(self) >> 5;
    return (high * 0x1p26 + (draw_word(self) >> 6)) * 0x1p-53;
}

static md_status require_real(const md_tensor *tensor) {
    if (md_dtype_is_complex(tensor->dtype) || tensor->dtype == MD_STRING)
        return md_error(MD_ERR_INVALID, "the result cannot be %s", md_dtype_name(tensor->dtype));
    return MD_OK;
}

static md_status infer_from_attrs(md_infer *infer) {
    md_shape shape = {0};
    MD_TRY(md_infer_set_dtype_of_code(infer, 0, md_infer_int(infer, "dtype")));
    MD_TRY(md_shape_append_attr(&shape, md_view_attr(infer->view, "shape")));
    return md_infer_set_shape(infer, 0, shape.rank, shape.dims);
}

static md_status run_uniform(md_run *run) {
    double low = md_run_float(run, "low"), high = md_run_float(run, "high");
    generator numbers;
    start_generator(run, &numbers);
    MD_TRY(require_real(run->outputs[0]));
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_float(run->outputs[0], i, low + (high - low) * draw_uniform(&numbers));
    return MD_OK;
}

/* By the method of Box and Muller. */
static md_status run_normal(md_run *run) {
    double mean = md_run_float(run, "mean"), scale = md_run_float(run, "scale");
    generator numbers;
    start_generator(run, &numbers);
    MD_TRY(require_real(run->outputs[0]));
    for (size_t i = 0; i < run->outputs[0]->count; i++) {
        double radius = sqrt(-2 * log1p(-draw_uniform(&numbers)));
        double normal = radius * cos(2 * M_PI * draw_uniform(&numbers));
        md_tensor_set_float(run->outputs[0], i, mean + scale * normal);
    }
    return MD_OK;
}

static md_status run_bernoulli(md_run *run) {
    generator numbers;
    start_generator(run, &numbers);
    MD_TRY(require_real(run->outputs[0]));
    for (size_t i = 0; i < run->outputs[0]->count; i++)
        md_tensor_set_int(run->outputs[0], i,
                          draw_uniform(&numbers) < md_tensor_float(run->inputs[0], i));
    return MD_OK;
}

static md_status infer_multinomial(md_infer *infer) {
    md_dim dims[] = {md_infer_dim(infer, 0, 0), md_dim_of(md_infer_int(infer, "sample_size"))};
    MD_TRY(md_infer_set_dtype_of_code(infer, 0, md_infer_int(infer, "dtype")));
    return md_infer_set_shape(infer, 0, 2, dims);
}

/* The class with the greatest logit plus Gumbel noise has the softmax's distribution. */
static md_status run_multinomial(md_run *run) {
    const md_tensor *logits = run->inputs[0];
    md_tensor *y = run->outputs[0];
    size_t class_count = (size_t)logits->dims[1];
    if (class_count == 0)
        return md_error(MD_ERR_INVALID, "there are no classes to draw from");
    MD_TRY(md_run_spend(run, (double)y->count * (double)class_count));
    generator numbers;
    start_generator(run, &numbers);
    MD_TRY(require_real(y));
    for (size_t i = 0; i < y->count; i++) {
        size_t row = i / (size_t)y->dims[1] * class_count;
        double best = -INFINITY;
        for (size_t j = 0; j < class_count; j++) {
            double score = md_tensor_float(logits, row + j) - log(-log(draw_uniform(&numbers)));
            if (score > best) {
                best = score;
                md_tensor_set_int(y, i, (int64_t)j);
            }
        }
    }
    return MD_OK;
}

static md_status infer_dropout(md_infer *infer) {
    md_dim unused;
    MD_TRY(md_infer_scalar(infer, 1, md_dim_unknown(), &unused));
    MD_TRY(md_infer_scalar(infer, 2, md_dim_unknown(), &unused));
    MD_TRY(md_infer_copy_shape(infer, 1, 0));
    return md_infer_same_shape(infer);
}

static md_status run_dropout(md_run *run) {
    const md_tensor *x = run->inputs[0], *training = md_run_input(run, 2);
    md_tensor *mask = md_run_output(run, 1);
    bool is_training = training && md_tensor_int(training, 0);
    if (run->view->version < 7 && !run->view->is_current)
        is_training = !md_run_int(run, "is_test");
    double ratio = md_run_input(run, 1) ? md_tensor_float(run->inputs[1], 0) : 0.5;
    if (is_training && !(ratio >= 0 && ratio < 1))
        return md_error(MD_ERR_INVALID, "the ratio is %g, and must lie in [0, 1)", ratio);
    generator numbers;
    if (is_training)
        start_generator(run, &numbers);
    MD_TRY(md_run_copy(run));
    for (size_t i = 0; i < x->count && (is_training || mask); i++) {
        bool is_kept = !is_training || draw_uniform(&numbers) >= ratio;
        if (is_training)
            md_tensor_set_float(run->outputs[0], i, is_kept * md_tensor_float(x, i) / (1 - ratio));
        if (mask)
            md_tensor_set_int(mask, i, is_kept);
    }
    return MD_OK;
}

const md_op_code md_random_ops[] = {
    {"onnx.RandomUniform", infer_from_attrs, run_uniform},
    {"onnx.RandomUniformLike", md_infer_like, run_uniform},
    {"onnx.RandomNormal", infer_from_attrs, run_normal},
    {"onnx.RandomNormalLike", md_infer_like, run_normal},
    {"onnx.Bernoulli", md_infer_like, run_bernoulli},
    {"onnx.Multinomial", infer_multinomial, run_multinomial},
    {"onnx.Dropout", infer_dropout, run_dropout},
    {0},
};
