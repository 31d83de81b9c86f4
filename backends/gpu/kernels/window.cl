/* The window behind one pixel of the output. x may be in either layout. */
typedef struct {
    int start;       /* Of its image in x. */
    int first[AXES]; /* Where its first tap lies. */
} window;

/* Takes the pixel from *number, and leaves the rest. */
DEVICE window take_window(const arguments *p, int *number) {
    window found = {0};
    UNROLL
    for (int axis = AXES - 1; axis >= 0; axis--) {
        int at = take(number, p->y_sizes[axis]);
        found.first[axis] =
            IS_TRANSPOSED ? at + p->pads[axis] : at * p->steps[axis].value - p->pads[axis];
    }
    return found;
}

/* For the element at `index` in y's memory. */
DEVICE window find_window(const arguments *p, int index, int *out_channel) {
    *out_channel = take(&index, p->inner_channels);
    window found = take_window(p, &index);
    *out_channel += take(&index, p->outer_channels);
    found.start = index * p->x_batch_stride;
    return found;
}

/* Where a tap lies in x, at channel 0. It is -1 in the padding. */
DEVICE int find_tap(const arguments *p, window w, int tap) {
    u32 offset = (u32)w.start; /* Unsigned, since it may wrap around in the padding. */
    int is_inside = 1;
    UNROLL
    for (int axis = AXES - 1; axis >= 0; axis--) {
        int reach = (axis > 0 ? take(&tap, p->taps[axis]) : tap) * p->dilations[axis];
#if IS_TRANSPOSED
        int at = max(w.first[axis] - reach, 0);
        is_inside &= (w.first[axis] >= reach) & (take(&at, p->steps[axis]) == 0);
#else
        int at = w.first[axis] + reach;
#endif
        is_inside &= is_within(at, p->x_sizes[axis]);
        offset += (u32)at * (u32)p->x_strides[axis];
    }
    return is_inside ? (int)offset : -1;
}
