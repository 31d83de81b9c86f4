/* Joins up to four inputs, whose rows have these widths, into some of the columns of y. */
KERNEL void concat(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int row = ITEM;
    int column = take(&row, p->width);
    int in_b = column - p->widths[0], in_c = in_b - p->widths[1], in_d = in_c - p->widths[2];
    write_y(p, row * p->y_width + p->first_column + column,
            in_b < 0   ? read_a(p, row * p->widths[0] + column)
            : in_c < 0 ? read_b(p, row * p->widths[1] + in_b)
            : in_d < 0 ? read_c(p, row * p->widths[2] + in_c)
                       : read_d(p, row * p->widths[3] + in_d));
}
