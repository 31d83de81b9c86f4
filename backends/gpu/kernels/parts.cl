/* Completes a product that was computed in parts, or by the driver's library. */
KERNEL void add_parts(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    float sum = 0;
    for (int part = 0; part < p->part_count; part++)
        sum += read_parts(p, part * p->count + ITEM);
    write_y(p, ITEM, complete(p, ITEM, sum));
}
