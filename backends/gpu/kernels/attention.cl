/* A group takes 16 queries of one head through all the keys, 32 at a time, with a running softmax.
 * The scores never leave shared memory. Sixteen threads share each query. A head that is wider than
 * WIDTH is read in pieces, and each piece of its result has a group of its own. */
#define QUERIES 16
#define KEYS 32
#define LANES 16
#define KEYS_EACH (KEYS / LANES)
#define COLUMNS_EACH (WIDTH / LANES)
#define PITCH (WIDTH + 1)

/* Where a matrix starts, and its strides along rows and columns. */
typedef struct {
    int start, row, column;
} matrix;

DEVICE matrix find_matrix(const arguments *p, int batch, const int *batch_strides,
                          const int *strides) {
    matrix found = {offset_of(batch, p->batch_sizes, batch_strides, BATCH_RANK), strides[0],
                    strides[1]};
    return found;
}

DEVICE int place_in(matrix m, int row, int column) {
    return m.start + row * m.row + column * m.column;
}

/* The three operands have one type. What lies past an edge becomes zero. */
DEVICE void fill_tile(const arguments *p, LOCAL float *tile, int operand, matrix m, int height,
                      int first_row, int rows, int first_column, int columns) {
    UNROLL_ON_CARDS
    for (int i = 0; i < height * WIDTH / GROUP_SIZE; i++) {
        int item = i * GROUP_SIZE + THREAD;
        int row = m.column == 1 ? item / WIDTH : item % height;
        int column = m.column == 1 ? item % WIDTH : item / height;
        float value = 0;
        if (first_row + row < rows && first_column + column < columns) {
            int place = place_in(m, first_row + row, first_column + column);
            value = operand == 0   ? read_q(p, place)
                    : operand == 1 ? read_k(p, place)
                                   : read_v(p, place);
        }
        tile[row * PITCH + column] = value;
    }
}

DEVICE int find_extra(const arguments *p, int batch, const int *batch_strides, const int *strides,
                      int query, int key) {
    return place_in(find_matrix(p, batch, batch_strides, strides), query, key);
}

/* ONNX's operator hides a score by adding minus infinity, so a NaN shows through. */
DEVICE float score_of(const arguments *p, int batch, int query, int key, float product) {
    if (key >= p->keys)
        return -INFINITY;
    float score = product * p->scale, bias = 0;
    if (p->has_bias)
        bias = read_bias(p, find_extra(p, batch, p->bias_batch, p->bias_strides, query, key));
    float hidden = p->hides_by_adding ? score + bias - INFINITY : -INFINITY;
    if (p->is_causal && key > query)
        return hidden;
    if (!p->has_mask || read_mask(p, find_extra(p, batch, p->mask_batch, p->mask_strides, query,
                                                key)) != p->mask_hides)
        return score + bias;
    if (p->has_fill)
        hidden = read_fill(p, find_extra(p, batch, p->fill_batch, p->fill_strides, query, key));
    return p->masks_after_bias ? hidden : hidden + bias;
}

/* Zero, unless one of these values is infinite or NaN. */
DEVICE float weigh_by_zero(const arguments *p, matrix v, int first_key, int key_step, int column) {
    float sum = 0;
    for (int key = first_key; column < p->columns && key < p->keys; key += key_step)
        sum = fmaf(0.0f, read_v(p, place_in(v, key, column)), sum);
    return sum;
}

KERNEL void attention(PARAMETERS) {
    const arguments all = ARGUMENTS, *p = &all;
    SHARED float queries[QUERIES * PITCH];
    SHARED float tile[KEYS * PITCH]; /* Keys, and then values. */
    SHARED float scores[QUERIES][KEYS + 1];
    SHARED float weights[QUERIES][KEYS + 1];
    int batch = GROUP;
    int first_column = take(&batch, p->column_tiles) * WIDTH;
    int first_query = take(&batch, p->query_tiles) * QUERIES;
    int row = THREAD / LANES, lane = THREAD % LANES;
    int query = min(first_query + row, p->queries - 1);
    int key_end =
        p->is_causal && !p->hides_by_adding ? min(first_query + QUERIES, p->keys) : p->keys;
    matrix q = find_matrix(p, batch, p->q_batch, p->q_strides);
    matrix k = find_matrix(p, batch, p->k_batch, p->k_strides);
    matrix v = find_matrix(p, batch, p->v_batch, p->v_strides);
    float largest = -INFINITY, total = 0, sums[COLUMNS_EACH] = {0};

    int first_key = 0;
    do {
        float products[KEYS_EACH] = {0};
        int first = 0;
        do {
            if (first_key == 0 || p->depth > WIDTH)
                fill_tile(p, queries, 0, q, QUERIES, first_query, p->queries, first, p->depth);
            fill_tile(p, tile, 1, k, KEYS, first_key, p->keys, first, p->depth);
            synchronize();
            for (int d = 0; d < min(p->depth - first, WIDTH); d++) {
                UNROLL
                for (int i = 0; i < KEYS_EACH; i++)
                    products[i] = fmaf(queries[row * PITCH + d],
                                       tile[(lane + i * LANES) * PITCH + d], products[i]);
            }
            synchronize();
            first += WIDTH;
        } while (IS_DEEP && first < p->depth);

        UNROLL_ON_CARDS
        for (int i = 0; i < KEYS_EACH; i++)
            scores[row][lane + i * LANES] =
                score_of(p, batch, query, first_key + lane + i * LANES, products[i]);
        fill_tile(p, tile, 2, v, KEYS, first_key, p->keys, first_column, p->columns);
        synchronize();

        float earlier = largest;
        for (int key = 0; key < KEYS; key++)
            largest = fmaxf(largest, scores[row][key]);
        float shift = largest == -INFINITY ? 0 : largest;
        float decay = expf(earlier - shift);
        for (int key = lane; key < KEYS; key += LANES)
            weights[row][key] = expf(scores[row][key] - shift);
        synchronize();

        total *= decay;
        UNROLL
        for (int i = 0; i < COLUMNS_EACH; i++)
            sums[i] *= decay;
        for (int key = 0; key < KEYS; key++) {
            total += weights[row][key];
            UNROLL
            for (int i = 0; i < COLUMNS_EACH; i++)
                sums[i] = fmaf(weights[row][key], tile[key * PITCH + lane + i * LANES], sums[i]);
        }
        synchronize();
        first_key += KEYS;
    } while (first_key < key_end);

    /* The keys that are ahead of every query were skipped. The rows share their values out. */
    for (int column = lane; column < WIDTH; column += LANES)
        tile[row * PITCH + column] =
            weigh_by_zero(p, v, first_key + row, QUERIES, first_column + column);
    synchronize();

    /* A row that is wholly hidden has a total of 0, and so weights that are NaN. */
    int is_guarded = p->guards_nan && !(total > 0);
    matrix y = find_matrix(p, batch, p->y_batch, p->y_strides);
    UNROLL_ON_CARDS
    for (int i = 0; i < COLUMNS_EACH; i++) {
        int column = first_column + lane + i * LANES;
        float result = is_guarded ? weigh_by_zero(p, v, 0, 1, column) : sums[i] / total;
        for (int other = 0; first_key < p->keys && other < QUERIES; other++)
            result += tile[other * PITCH + lane + i * LANES];
        if (first_query + row < p->queries && column < p->columns)
            write_y(p, place_in(y, query, column), result);
    }
}
