/* The operands of tiles.cl for a convolution, whose matrix of windows is never stored. A batch is a
 * group, a row is a pixel, and the depth runs over taps and then channels. */
typedef window left_row;

DEVICE left_row find_left_row(const arguments *p, int group, int pixel) {
    window found = take_window(p, &pixel);
    found.start = pixel * p->x_batch_stride + group * p->inputs.value * p->x_channel_stride;
    return found;
}

DEVICE float read_left(const arguments *p, left_row row, int k) {
    int channel = take(&k, p->inputs);
    int offset = find_tap(p, row, k);
    return offset < 0 ? 0 : read_x(p, offset + channel * p->x_channel_stride);
}

DEVICE int find_right_column(const arguments *p, int group, int output) {
    return group * p->w_group_stride + output * p->w_output_stride;
}

DEVICE float read_right(const arguments *p, int column, int k) {
    int channel = take(&k, p->inputs);
    return read_w(p, column + k * p->w_tap_stride + channel * p->w_input_stride);
}
