/* A convolution with a thread for each result: depthwise ones, and others with few outputs in a
 * group. In NHWC, neighbouring threads read neighbouring channels of both x and the weights. */
KERNEL void direct(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int group;
    window w = find_window(p, ITEM, &group);
    int output = take(&group, p->outputs);
    int weights = group * p->w_group_stride + output * p->w_output_stride;
    w.start += group * p->inputs.value * p->x_channel_stride;

    float sum = 0;
    for (int tap = 0; tap < p->tap_count; tap++) {
        int offset = find_tap(p, w, tap);
        if (IS_TRANSPOSED && offset < 0)
            continue;
        for (int input = 0; input < p->inputs.value; input++)
            sum = fmaf(offset < 0 ? 0 : read_x(p, offset + input * p->x_channel_stride),
                       read_w(p, weights + tap * p->w_tap_stride + input * p->w_input_stride), sum);
    }
    write_y(p, ITEM, complete(p, ITEM, sum));
}
