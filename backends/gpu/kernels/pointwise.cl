/* A fusion group. The host generates `finish`. */
KERNEL void pointwise(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM < p->count)
        write_y(p, ITEM, finish(p, ITEM, 0));
}
