/* A group multiplies up to 64 rows by 64 columns, through shared tiles that are 16 deep. The source
 * before this says how the operands are read:
 *     left_row find_left_row(p, batch, row)        float read_left(p, left_row, k)
 *     int find_right_column(p, batch, column)      float read_right(p, right_column, k)
 *
 * A thread's rows and columns lie 16 apart, so a group's reads and writes are contiguous. In a tile
 * they lie side by side, so the thread gets four of them with one instruction. */
#define SIDE 16
#define COLUMNS_EACH 4

/* What one thread brings into the tiles. */
typedef struct {
    int left_k, left_slot, right_k, right_slot;
    left_row rows[ROWS_EACH];
    int columns[COLUMNS_EACH];
    float left[ROWS_EACH], right[COLUMNS_EACH];
} carrier;

/* Past the edge it repeats the last row or column, whose results are never written. */
DEVICE void assign(const arguments *p, carrier *c, int batch, int first_row, int first_column) {
    int fast = THREAD % SIDE, slow = THREAD / SIDE;
    c->left_k = p->is_left_deep ? fast : slow;
    c->left_slot = p->is_left_deep ? slow : fast;
    c->right_k = p->is_right_deep ? fast : slow;
    c->right_slot = p->is_right_deep ? slow : fast;
    UNROLL
    for (int i = 0; i < ROWS_EACH; i++)
        c->rows[i] = find_left_row(p, batch, min(first_row + c->left_slot + i * SIDE, p->rows - 1));
    UNROLL
    for (int i = 0; i < COLUMNS_EACH; i++)
        c->columns[i] = find_right_column(
            p, batch, min(first_column + c->right_slot + i * SIDE, p->columns - 1));
}

DEVICE void fetch(const arguments *p, carrier *c, int first, int end) {
    int left_k = first + c->left_k, right_k = first + c->right_k;
    UNROLL
    for (int i = 0; i < ROWS_EACH; i++)
        c->left[i] = left_k < end ? read_left(p, c->rows[i], left_k) : 0;
    UNROLL
    for (int i = 0; i < COLUMNS_EACH; i++)
        c->right[i] = right_k < end ? read_right(p, c->columns[i], right_k) : 0;
}

KERNEL void tiles(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float left[SIDE][SIDE * ROWS_EACH + 4];
    SHARED float right[SIDE][SIDE * COLUMNS_EACH + 4];
    int batch = GROUP;
    int first_column = take(&batch, p->column_tiles) * SIDE * COLUMNS_EACH;
    int first_row = take(&batch, p->row_tiles) * SIDE * ROWS_EACH;
    int part = take(&batch, p->part_count);
    int first = part * p->part_depth, end = min(first + p->part_depth, p->depth);
    int row_slot = THREAD / SIDE, column_slot = THREAD % SIDE;
    float sums[ROWS_EACH][COLUMNS_EACH] = {{0}};
    carrier c;
    assign(p, &c, batch, first_row, first_column);
    fetch(p, &c, first, end);

    do {
        UNROLL
        for (int i = 0; i < ROWS_EACH; i++)
            left[c.left_k][c.left_slot * ROWS_EACH + i] = c.left[i];
        UNROLL
        for (int i = 0; i < COLUMNS_EACH; i++)
            right[c.right_k][c.right_slot * COLUMNS_EACH + i] = c.right[i];
        synchronize();
        /* The next tiles travel while these are multiplied. */
        first += SIDE;
        fetch(p, &c, first, end);
        UNROLL_ON_CARDS
        for (int k = 0; k < SIDE; k++) {
            UNROLL
            for (int i = 0; i < ROWS_EACH; i++) {
                UNROLL
                for (int j = 0; j < COLUMNS_EACH; j++)
                    sums[i][j] = fmaf(left[k][row_slot * ROWS_EACH + i],
                                      right[k][column_slot * COLUMNS_EACH + j], sums[i][j]);
            }
        }
        synchronize();
    } while (first < end);

    /* All of an epilogue's reads come before any write, so that they can overlap. */
    y_value results[ROWS_EACH][COLUMNS_EACH];
    int start = part * p->part_stride + batch * p->y_batch_stride;
    UNROLL_ON_CARDS
    for (int i = 0; i < ROWS_EACH * COLUMNS_EACH; i++) {
        int row = min(first_row + row_slot + i / COLUMNS_EACH * SIDE, p->rows - 1);
        int column = min(first_column + column_slot + i % COLUMNS_EACH * SIDE, p->columns - 1);
        float sum = sums[i / COLUMNS_EACH][i % COLUMNS_EACH];
#if IS_SPLIT
        results[i / COLUMNS_EACH][i % COLUMNS_EACH] = sum;
#else
        results[i / COLUMNS_EACH][i % COLUMNS_EACH] =
            complete(p, start + row * p->y_row_stride + column, sum);
#endif
    }
    UNROLL_ON_CARDS
    for (int i = 0; i < ROWS_EACH * COLUMNS_EACH; i++) {
        int row = first_row + row_slot + i / COLUMNS_EACH * SIDE;
        int column = first_column + column_slot + i % COLUMNS_EACH * SIDE;
        if (row < p->rows && column < p->columns)
            write_y(p, start + row * p->y_row_stride + column,
                    results[i / COLUMNS_EACH][i % COLUMNS_EACH]);
    }
}
