/* MaxPool, AveragePool and LpPool, with a thread for each result. */

/* The taps in the image and its padding, without those that overhang both. */
DEVICE float count_padded(const arguments *p, window w) {
    float count = 1;
    for (int axis = 0; axis < AXES; axis++) {
        int room = p->x_sizes[axis] + p->pads_after[axis] - w.first[axis];
        count *=
            (float)min((room + p->dilations[axis] - 1) / p->dilations[axis], p->taps[axis].value);
    }
    return count;
}

KERNEL void pool(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int channel;
    window w = find_window(p, ITEM, &channel);
    w.start += channel * p->x_channel_stride;

    float total = IS_MAX ? -INFINITY : 0;
    int count = 0;
    for (int tap = 0; tap < p->tap_count; tap++) {
        int offset = find_tap(p, w, tap);
        if (offset < 0)
            continue;
        float x = read_x(p, offset);
        total = IS_MAX ? greatest(total, x) : total + (IS_NORM ? powf(fabsf(x), p->power) : x);
        count++;
    }
    if (IS_MAX)
        total = count > 0 ? total : p->lowest;
    else if (IS_NORM)
        total = powf(total, 1 / p->power);
    else if (count > 0)
        total /= p->counts_padding ? count_padded(p, w) : (float)count;
    write_y(p, ITEM, finish(p, ITEM, total));
}
