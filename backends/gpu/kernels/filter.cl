/* One or two image filters in one pass. A group reads the window behind its tile into shared
 * memory, filters that into a smaller window, and filters that into the tile. */
#define TILE_WIDTH 32
#define TILE_HEIGHT 8
#define PITCH (TILE_WIDTH + 2 * MOST_REACH)
#define ROWS (TILE_HEIGHT + 2 * MOST_REACH)

enum { CONSTANT, REFLECT, REPLICATE }; /* As md_border. */

/* The pixel that stands for `index`, or -1 for zero. */
DEVICE int through_border(int index, int size, int border) {
    if (is_within(index, size))
        return index;
    if (border == CONSTANT)
        return -1;
    if (border == REPLICATE || size == 1)
        return index < 0 ? 0 : size - 1;
    int period = 2 * (size - 1), phase = max(index, -index) % period;
    return phase < size ? phase : period - phase;
}

DEVICE float filter_at(const arguments *p, LOCAL const float *corner, int size, int weights) {
    float sum = 0;
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++)
            sum = fmaf(corner[row * PITCH + column], read_weights(p, weights + row * size + column),
                       sum);
    return sum;
}

KERNEL void filter(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float picture[ROWS * PITCH];
    SHARED float between[ROWS * PITCH];
    int image = GROUP;
    int channel = take(&image, p->channels);
    int left = take(&image, p->column_tiles) * TILE_WIDTH;
    int top = take(&image, p->row_tiles) * TILE_HEIGHT;
    int own_row = THREAD / TILE_WIDTH, own_column = THREAD % TILE_WIDTH;
    /* The smaller window, in the first filter's result. */
    int window_top = top - p->pads[1], window_left = left - p->pads[1];
    int height = TILE_HEIGHT + p->sizes[1] - 1, width = TILE_WIDTH + p->sizes[1] - 1;

    int start = image * p->x_strides[0] + channel * p->x_strides[1];
    for (int row = own_row; row < height + p->sizes[0] - 1; row += TILE_HEIGHT) {
        int y = through_border(window_top - p->pads[0] + row, p->heights[0], p->borders[0]);
        for (int column = own_column; column < width + p->sizes[0] - 1; column += TILE_WIDTH) {
            int x = through_border(window_left - p->pads[0] + column, p->widths[0], p->borders[0]);
            picture[row * PITCH + column] =
                x < 0 || y < 0 ? 0 : read_x(p, start + y * p->x_strides[2] + x * p->x_strides[3]);
        }
    }
    synchronize();

    /* The second border repeats results of the first filter. Those that any pixel of the output
     * needs lie within the window. */
    for (int row = own_row; row < height; row += TILE_HEIGHT) {
        int y = through_border(window_top + row, p->heights[1], p->borders[1]);
        for (int column = own_column; column < width; column += TILE_WIDTH) {
            int x = through_border(window_left + column, p->widths[1], p->borders[1]);
            int is_needed = x >= 0 && y >= 0 && is_within(y - window_top, height) &&
                            is_within(x - window_left, width);
            between[row * PITCH + column] =
                is_needed ? filter_at(p, picture + (y - window_top) * PITCH + x - window_left,
                                      p->sizes[0], 0)
                          : 0;
        }
    }
    synchronize();

    int y = top + own_row, x = left + own_column;
    if (y >= p->heights[2] || x >= p->widths[2])
        return;
    int place = image * p->y_strides[0] + channel * p->y_strides[1] + y * p->y_strides[2] +
                x * p->y_strides[3];
    write_y(p, place,
            finish(p, place,
                   filter_at(p, between + own_row * PITCH + own_column, p->sizes[1],
                             p->sizes[0] * p->sizes[0])));
}
