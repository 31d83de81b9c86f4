/* Softmax and LogSoftmax. y lies as x does, and may be x. */
KERNEL void softmax(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float room[2 * GROUP_SIZE];
    seat s = find_seat(p);
    float largest = -INFINITY, total = 0;
    for (int i = s.first; i < s.end; i += p->lanes)
        largest = greatest(largest, read_x(p, place_in_x(p, s, i)));
    largest = combine_lanes(p, s, room, GREATEST, largest);
    for (int i = s.first; i < s.end; i += p->lanes)
        total += expf(read_x(p, place_in_x(p, s, i)) - largest);
    total = combine_lanes(p, s, room, SUM, total);

    for (int i = s.first; i < s.end; i += p->lanes) {
        int place = place_in_x(p, s, i);
        float x = read_x(p, place) - largest;
        write_y(p, place, finish(p, place, IS_LOGARITHM ? x - logf(total) : expf(x) / total));
    }
}
