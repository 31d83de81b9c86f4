/* The operands of tiles.cl, for a batch of matrices. */
typedef int left_row;

DEVICE left_row find_left_row(const arguments *p, int batch, int row) {
    return offset_of(batch, p->batch_sizes, p->a_batch_strides, BATCH_RANK) + row * p->a_row_stride;
}

DEVICE float read_left(const arguments *p, left_row row, int k) {
    return read_a(p, row + k * p->a_depth_stride);
}

DEVICE int find_right_column(const arguments *p, int batch, int column) {
    return offset_of(batch, p->batch_sizes, p->b_batch_strides, BATCH_RANK) +
           column * p->b_column_stride;
}

DEVICE float read_right(const arguments *p, int column, int k) {
    return read_b(p, column + k * p->b_depth_stride);
}
