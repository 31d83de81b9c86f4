/* Divides each line, less its mean if it IS_CENTRED, by a guarded root of its squares. y lies as x
 * does, and may be x. */
KERNEL void normalize_lines(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float room[2 * GROUP_SIZE];
    seat s = find_seat(p);
    float origin = 0, mean = 0, squares = 0;
#if IS_CENTRED
    /* Measuring from the first element keeps the digits of a line that lies far from zero. */
    origin = read_x(p, s.start);
    for (int i = s.first; i < s.end; i += p->lanes)
        mean += read_x(p, place_in_x(p, s, i)) - origin;
    mean = combine_lanes(p, s, room, SUM, mean) / (float)p->line_length;
#endif
    for (int i = s.first; i < s.end; i += p->lanes) {
        float x = read_x(p, place_in_x(p, s, i)) - origin - mean;
        squares = fmaf(x, x, squares);
    }
    squares = combine_lanes(p, s, room, SUM, squares) / p->denominator;
    float norm = sqrtf(greatest(squares, p->least_square) + p->square_addend);
    norm = greatest(norm, p->least_norm) + p->norm_addend;

    int scale = offset_of(s.line, p->kept_sizes, p->scale_kept, KEPT_RANK);
    int bias = offset_of(s.line, p->kept_sizes, p->bias_kept, KEPT_RANK);
    for (int i = s.first; i < s.end; i += p->lanes) {
        int place = place_in_x(p, s, i);
        float y = p->keeps_zero && norm == 0 ? 0 : (read_x(p, place) - origin - mean) / norm;
        if (p->has_scale)
            y *= read_scale(p, scale + offset_of(i, p->along_sizes, p->scale_along, ALONG_RANK));
        if (p->has_bias)
            y += read_bias(p, bias + offset_of(i, p->along_sizes, p->bias_along, ALONG_RANK));
        write_y(p, place, finish(p, place, y));
    }
}
