/* Each line is shared by `lanes` threads of one group, which takes as many lines as then fit. The
 * host makes neighbouring threads read neighbouring elements. */
enum { SUM, PRODUCT, LEAST, GREATEST };

typedef struct {
    int number; /* Of its line, counting each part as one. */
    int line, lane;
    int start;      /* Of the line in x. */
    int first, end; /* Its own elements, `lanes` apart. Past the last line there are none. */
} seat;

DEVICE seat find_seat(const arguments *p) {
    seat s;
    s.number = GROUP * p->lines_each + (THREAD >> p->line_shift & (p->lines_each - 1));
    s.lane = THREAD >> p->lane_shift & (p->lanes - 1);
    s.line = min(s.number, p->line_count - 1);
    int first = take(&s.line, p->part_count) * p->part_length;
    s.start = offset_of(s.line, p->kept_sizes, p->x_kept, KEPT_RANK);
    s.first = first + s.lane;
    s.end = s.number < p->line_count ? min(first + p->part_length, p->line_length) : 0;
    return s;
}

DEVICE int place_in_x(const arguments *p, seat s, int index) {
    return s.start + offset_of(index, p->along_sizes, p->x_along, ALONG_RANK);
}

/* Adding to -0 keeps the sign of a zero. */
DEVICE float neutral(int how) {
    return how == SUM ? -0.0f : how == PRODUCT ? 1 : how == LEAST ? INFINITY : -INFINITY;
}

DEVICE float combine(int how, float a, float b) {
    return how == SUM       ? a + b
           : how == PRODUCT ? a * b
           : how == LEAST   ? least(a, b)
                            : greatest(a, b);
}

/* Gives each lane the combination of all its line's values. The whole group must call it, with
 * room for two floats a thread. It needs no barrier after it. */
DEVICE float combine_lanes(const arguments *p, seat s, LOCAL float *room, int how, float value) {
    LOCAL float *values = room + THREAD - (s.lane << p->lane_shift);
    LOCAL float *subtotals = values + GROUP_SIZE;
    int subtotal_count = min(p->lanes, 16);
    room[THREAD] = value;
    synchronize();
    if (s.lane < subtotal_count) {
        for (int lane = s.lane + subtotal_count; lane < p->lanes; lane += subtotal_count)
            value = combine(how, value, values[lane << p->lane_shift]);
        subtotals[s.lane << p->lane_shift] = value;
    }
    synchronize();
    value = subtotals[0];
    for (int lane = 1; lane < subtotal_count; lane++)
        value = combine(how, value, subtotals[lane << p->lane_shift]);
    return value;
}
