/* Gather, GatherElements and GatherND: each result is found by a TUPLE of indices, and by its own
 * place along the other axes. */
KERNEL void gather(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int place = offset_of(ITEM, p->y_sizes, p->x_strides, Y_RANK);
    int tuple = offset_of(ITEM, p->y_sizes, p->index_strides, Y_RANK);
    UNROLL
    for (int i = 0; i < TUPLE; i++) {
        int size = p->picked_sizes[i];
        place += check_index(p, read_indices(p, tuple + i), -size, size) * p->picked_strides[i];
    }
    write_y(p, ITEM, finish(p, ITEM, read_x(p, place)));
}
