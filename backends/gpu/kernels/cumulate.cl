/* CumSum, with a thread for each line. Integers wrap around. */
KERNEL void cumulate(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    if (ITEM >= p->count)
        return;
    int outer = ITEM;
    int inner = take(&outer, p->stride);
    int start = outer * p->line_length * p->stride.value + inner;
    total_type total = 0;
    for (int i = 0; i < p->line_length; i++) {
        int place = start + (p->is_reversed ? p->line_length - 1 - i : i) * p->stride.value;
        total_type before = total;
        total += (total_type)read_x(p, place);
        write_y(p, place, (y_value)(p->is_exclusive ? before : total));
    }
}
