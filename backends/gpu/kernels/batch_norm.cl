/* BatchNormalization, from stored statistics. */
KERNEL void batch_norm(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int rest = divide(ITEM, p->channel_stride);
    int channel = take(&rest, p->channels);
    float unit =
        (read_x(p, ITEM) - read_mean(p, channel)) / sqrtf(read_variance(p, channel) + p->epsilon);
    write_y(p, ITEM, finish(p, ITEM, fmaf(unit, read_scale(p, channel), read_bias(p, channel))));
}
