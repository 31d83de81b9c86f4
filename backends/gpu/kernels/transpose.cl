/* Transposes each matrix through a shared tile, so that both reads and writes are contiguous. */
#define TILE 32

KERNEL void transpose(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED y_value tile[TILE][TILE + 1];
    int matrix = GROUP;
    int first_column = take(&matrix, p->column_tiles) * TILE;
    int first_row = take(&matrix, p->row_tiles) * TILE;
    int start = matrix * p->rows * p->columns;
    int fast = THREAD % TILE;

    for (int slow = THREAD / TILE; slow < TILE; slow += GROUP_SIZE / TILE) {
        int row = first_row + slow, column = first_column + fast;
        if (row < p->rows && column < p->columns)
            tile[slow][fast] = read_x(p, start + row * p->columns + column);
    }
    synchronize();
    for (int slow = THREAD / TILE; slow < TILE; slow += GROUP_SIZE / TILE) {
        int row = first_row + fast, column = first_column + slow;
        if (row < p->rows && column < p->columns)
            write_y(p, start + column * p->rows + row, tile[fast][slow]);
    }
}
