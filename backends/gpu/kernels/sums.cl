/* From a sum of products to the step's result. */
DEVICE y_value complete(const arguments *p, int index, float sum) {
    float value = p->scale * sum;
    if (p->has_bias)
        value += p->bias_scale *
                 read_bias(p, offset_of(index, p->bias_sizes, p->bias_strides, BIAS_RANK));
    return finish(p, index, value);
}
