/* ArgMax and ArgMin, for which NaN beats every number. A place is exact in a float. */
KERNEL void extreme(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float room[2 * GROUP_SIZE];
    seat s = find_seat(p);
    float best = -INFINITY, place = -INFINITY;
    for (int i = s.first; i < s.end; i += p->lanes)
        best = greatest(best, p->direction * read_x(p, place_in_x(p, s, i)));
    best = combine_lanes(p, s, room, GREATEST, best);

    for (int i = s.first; i < s.end; i += p->lanes) {
        float x = p->direction * read_x(p, place_in_x(p, s, i));
        if (x == best || is_nan(x))
            place = fmaxf(place, p->preference * (float)i);
    }
    place = combine_lanes(p, s, room, GREATEST, place);
    if (s.lane == 0 && s.number < p->line_count)
        write_y(p, s.number, finish(p, s.number, (i64)fabsf(place)));
}
