/* nn.RotaryEmbedding, with a thread for each result. */
KERNEL void rotary(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int row = ITEM;
    int column = take(&row, p->width), pairs = p->width.value / 2;
    int is_second = p->is_interleaved ? column % 2 : column >= pairs;
    int gap = p->is_interleaved ? 1 : pairs;
    int pair = p->is_interleaved ? column / 2 : column - is_second * pairs;
    int entry = p->is_per_element ? column : pair;

    int x = offset_of(row, p->row_sizes, p->x_strides, ROW_RANK);
    float own = read_x(p, x + column * p->x_step);
    float other = read_x(p, x + (is_second ? column - gap : column + gap) * p->x_step);
    float cosine = read_cosines(p, offset_of(row, p->row_sizes, p->cosine_strides, ROW_RANK) +
                                       entry * p->cosine_step);
    float sine = read_sines(p, offset_of(row, p->row_sizes, p->sine_strides, ROW_RANK) +
                                   entry * p->sine_step);
    write_y(p, ITEM, own * cosine + (is_second ? other : -other) * sine);
}
