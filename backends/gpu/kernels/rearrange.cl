/* A copy along any strides. */
KERNEL void rearrange(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM < p->count)
        write_y(p, ITEM,
                finish(p, ITEM, read_x(p, offset_of(ITEM, p->y_sizes, p->x_strides, Y_RANK))));
}
