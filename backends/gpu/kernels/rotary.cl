/* A rotary embedding, with a thread for each result. What lies past the pairs is copied. */
DEVICE int find_row(const arguments *p, int row, const int *strides) {
    return offset_of(row, p->row_sizes, strides, ROW_RANK);
}

KERNEL void rotary(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int row = ITEM;
    int column = take(&row, p->width);
    int x = find_row(p, row, p->x_strides);
    float value = read_x(p, x + column * p->x_step);
    if (column < 2 * p->pairs) {
        int is_second = p->is_interleaved ? column % 2 : column >= p->pairs;
        int gap = p->is_interleaved ? 1 : p->pairs;
        int pair = p->is_interleaved ? column / 2 : column - is_second * p->pairs;
        int entry = p->is_per_element ? column : pair;
        int cosine = find_row(p, row, p->cosine_strides) + entry * p->cosine_step;
        int sine = find_row(p, row, p->sine_strides) + entry * p->sine_step;
#if HAS_POSITIONS
        int position = check_index(p, read_positions(p, find_row(p, row, p->position_strides)),
                                   p->lowest_position, p->position_count);
        cosine += position * p->table_width;
        sine += position * p->table_width;
#endif
        float other = read_x(p, x + (is_second ? column - gap : column + gap) * p->x_step);
        value =
            value * read_cosines(p, cosine) + (is_second ? other : -other) * read_sines(p, sine);
    }
    write_y(p, find_row(p, row, p->y_strides) + column, value);
}
