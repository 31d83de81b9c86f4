/* One result for each line. A long line's parts go to the scratch, which a second launch reduces.
 */
enum { AS_IT_IS, MAGNITUDE, SQUARE, ROOT, LOGARITHM };

DEVICE float apply(int function, float x) {
    return function == MAGNITUDE   ? fabsf(x)
           : function == SQUARE    ? x * x
           : function == ROOT      ? sqrtf(x)
           : function == LOGARITHM ? logf(x)
                                   : x;
}

KERNEL void reduce(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float room[2 * GROUP_SIZE];
    seat s = find_seat(p);
    float total = neutral(HOW);
    for (int i = s.first; i < s.end; i += p->lanes)
        total = combine(HOW, total, apply(BEFORE, read_x(p, place_in_x(p, s, i))));
    total = combine_lanes(p, s, room, HOW, total);
    if (s.lane != 0 || s.number >= p->line_count)
        return;
#if IS_PARTIAL
    write_y(p, s.number, total);
#else
    write_y(p, s.number, finish(p, s.number, apply(AFTER, total / p->denominator)));
#endif
}
