/* Trilu. */
KERNEL void triangle(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int rest = ITEM;
    int column = take(&rest, p->columns);
    int diagonal = column - take(&rest, p->rows);
    int is_kept = p->is_upper ? diagonal >= p->diagonal : diagonal <= p->diagonal;
    write_y(p, ITEM, is_kept ? read_x(p, ITEM) : 0);
}
