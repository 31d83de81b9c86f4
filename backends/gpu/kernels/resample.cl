/* Pad and Resize, from the host's tables. For each place along each axis they list a fixed number
 * of taps: offsets in x, which are negative where there is nothing to read, and their weights. */

/* Gives the offset in x, or -1. */
DEVICE int find_sample(const arguments *p, const int *entries, int sample, float *out_weight) {
    int offset = 0, is_missing = 0;
    UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        int entry = entries[axis];
#if INTERPOLATES
        entry += take(&sample, p->taps[axis]);
        *out_weight *= read_weights(p, entry);
#endif
        offset += read_offsets(p, entry);
        is_missing |= read_offsets(p, entry) < 0;
    }
    return is_missing ? -1 : offset;
}

KERNEL void resample(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int entries[AXES], rest = ITEM;
    UNROLL
    for (int axis = AXES - 1; axis >= 0; axis--)
        entries[axis] = p->starts[axis] + take(&rest, p->sizes[axis]) * p->taps[axis].value;

#if INTERPOLATES
    float sum = 0;
    for (int sample = 0; sample < p->sample_count; sample++) {
        float weight = 1;
        int offset = find_sample(p, entries, sample, &weight);
        if (offset >= 0)
            sum = fmaf(weight, read_x(p, offset), sum);
    }
    write_y(p, ITEM, finish(p, ITEM, sum));
#else
    int offset = find_sample(p, entries, 0, 0);
    write_y(p, ITEM,
            finish(p, ITEM,
                   offset >= 0   ? read_x(p, offset)
                   : p->has_fill ? read_fill(p, 0)
                                 : 0));
#endif
}
