/* Gather, GatherElements and GatherND: each result is found by a TUPLE of indices, and by its own
 * place along the other axes. */

/* The first index that is out of range is kept for the host, which then fails the run. */
DEVICE int check_index(const arguments *p, i64 index, int size) {
    if (index >= -size && index < size)
        return (int)(index < 0 ? index + size : index);
    if (compare_and_swap(p->fault, 0, p->indexer) == 0) {
        p->fault[1] = size;
        p->fault[2] = (int)(u32)index;
        p->fault[3] = (int)(u32)((u64)index >> 32);
    }
    return 0;
}

KERNEL void gather(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int place = offset_of(ITEM, p->y_sizes, p->x_strides, Y_RANK);
    int tuple = offset_of(ITEM, p->y_sizes, p->index_strides, Y_RANK);
    UNROLL
    for (int i = 0; i < TUPLE; i++)
        place +=
            check_index(p, read_indices(p, tuple + i), p->picked_sizes[i]) * p->picked_strides[i];
    write_y(p, ITEM, finish(p, ITEM, read_x(p, place)));
}
