/* Cuts a program's output into blocks, in which each load has two strides, and runs its strips. */
#include "backends/cpu/order.h"
#include "backends/cpu/program_code.h"

enum { TRANSPOSED_BLOCK_ROWS = 16 };

md_status md_cpu_program_accept(const md_step *step) {
    md_cpu_program program = {0};
    return step->pointwise
               ? md_cpu_program_lower(step->pointwise, md_step_cpu(step)->isa, NULL, &program)
               : MD_OK;
}

void md_cpu_program_arrange(md_step *step) {
    for (int i = 0; step->pointwise && i < step->pointwise->load_count; i++) {
        const md_pointwise_load *load = &step->pointwise->loads[i];
        md_access *access = &step->inputs[load->input];
        md_cpu_unblock(access);
        if (load->is_plain && load->array->is_constant)
            access->layout = step->outputs[0].layout;
    }
}

/* Appends an axis outside the others, or merges it with the last. */
static void add_axis(md_cpu_program *program, size_t size, const int64_t *strides) {
    int last = program->rank - 1;
    bool merges = last >= 0;
    for (int i = 0; merges && i < program->load_count; i++)
        merges = strides[i] == program->loads[i].strides[last] * (int64_t)program->sizes[last];
    if (merges) {
        program->sizes[last] *= size;
        return;
    }
    for (int i = 0; i < program->load_count; i++)
        program->loads[i].strides[program->rank] = strides[i];
    program->sizes[program->rank++] = size;
}

static void lay_out(md_cpu_program *program, const md_step *step) {
    const md_pointwise *source = step->pointwise;
    const md_tensor *result = &source->result->tensor;
    int64_t strides[MD_MOST_LOADS][MD_MOST_POINTWISE_RANK];
    for (int i = 0; i < program->load_count; i++) {
        md_strip_load *load = &program->loads[i];
        load->access = &step->inputs[source->loads[i].input];
        load->element_bytes = md_cpu_element_bytes(load->access);
        load->offset =
            md_pointwise_strides(source, &source->loads[i], load->access->layout, strides[i]);
    }
    for (int place = result->rank - 1; place >= 0; place--) {
        int axis = md_cpu_axis_at(program->output->layout, result->rank, place);
        int64_t along[MD_MOST_LOADS];
        for (int i = 0; i < program->load_count; i++)
            along[i] = strides[i][axis];
        if (result->dims[axis] != 1)
            add_axis(program, (size_t)result->dims[axis], along);
    }
    if (program->rank == 0)
        add_axis(program, 1, (int64_t[MD_MOST_LOADS]){0});
    for (int axis = program->rank; axis < MD_MOST_POINTWISE_RANK; axis++)
        program->sizes[axis] = 1;
}

md_status md_cpu_program_compile(md_step *step, const md_cpu_program **out_program) {
    md_cpu_program *program = NULL;
    *out_program = NULL;
    if (!step->pointwise)
        return MD_OK;
    md_isa isa = md_step_cpu(step)->isa;
    MD_NEW(step->arena, program, 1);
    MD_TRY(md_cpu_program_lower(step->pointwise, isa, step->arena, program));
    program->move = MD_LOOPS(isa, md_move);
    program->output = &step->outputs[0];
    program->output_element_bytes = md_cpu_element_bytes(program->output);
    program->load_count = step->pointwise->load_count;
    MD_NEW(step->arena, program->loads, (size_t)program->load_count);
    lay_out(program, step);
    program->block_columns = program->block_count;
    for (int i = 0; i < program->load_count; i++)
        if (program->loads[i].strides[1] == 1 && program->loads[i].strides[0] > 1)
            program->block_columns =
                md_round_up(program->block_count / TRANSPOSED_BLOCK_ROWS, MD_MOST_LANES);
    *out_program = program;
    return MD_OK;
}

double md_cpu_program_cycles(const md_cpu_program *program) {
    return program->cycles;
}

/* Where the rows and columns of a rectangle lie in one array. The strides count elements. */
typedef struct view {
    char *data;
    ptrdiff_t row, column;
} view;

/* A part of the output that is a rectangle in every load too. */
typedef struct patch {
    size_t rows, columns;
    view output, anchor, loads[MD_MOST_LOADS];
} patch;

typedef struct block {
    size_t top, left, rows, columns;
    bool is_flat; /* Whether its rows are so short that the strips run on them joined. */
} block;

static char *corner(view view, const block *block, size_t element_bytes) {
    return view.data + ((ptrdiff_t)block->top * view.row + (ptrdiff_t)block->left * view.column) *
                           (ptrdiff_t)element_bytes;
}

/* Points at the elements where the strips can read them as they lie, and else copies them. */
static inline md_strip fetch(const md_cpu_program *program, const block *block, view view,
                             size_t element_bytes, char *spare) {
    char *source = corner(view, block, element_bytes);
    bool has_rows = !block->is_flat;
    if (view.column == 1 && (has_rows || block->rows == 1 || view.row == (ptrdiff_t)block->columns))
        return (md_strip){source, has_rows * view.row * (ptrdiff_t)element_bytes, 1};
    bool repeats = view.row == 0 && (has_rows || view.column == 0);
    bool is_uniform = view.column == 0 && (has_rows || repeats);
    size_t columns = is_uniform ? MD_MOST_LANES : block->columns;
    const md_plane plane = {repeats ? 1 : block->rows,
                            columns,
                            element_bytes,
                            (ptrdiff_t)columns,
                            1,
                            view.row,
                            view.column};
    program->move->plane(spare, source, &plane);
    return (md_strip){spare, has_rows && !repeats ? (ptrdiff_t)(columns * element_bytes) : 0,
                      !is_uniform};
}

/* Whether its rows follow one another, or it has one value throughout. */
static inline bool is_one_run(const md_strip *strip, size_t columns) {
    return strip->row_bytes == (ptrdiff_t)(strip->step * columns * sizeof(float));
}

/* Rows of floats that follow one another are run as one. */
static inline void run_op(const md_strip_code *code, const md_strip *y, const md_strip *values,
                          size_t rows, size_t columns) {
    const md_strip *a = &values[code->operands[0]], *b = &values[code->operands[1]],
                   *c = &values[code->operands[2]];
    if (rows > 1 && code->is_of_floats && is_one_run(y, columns) && is_one_run(a, columns) &&
        is_one_run(b, columns) && is_one_run(c, columns))
        code->op(y, a, b, c, 1, rows * columns);
    else
        code->op(y, a, b, c, rows, columns);
}

static void run_block(const md_cpu_program *program, const patch *patch, const block *block) {
    _Alignas(64) char registers[MD_REGISTER_FILE_BYTES];
    md_strip values[MD_MOST_CODES];
    size_t rows = block->is_flat ? 1 : block->rows;
    size_t columns = block->is_flat ? block->rows * block->columns : block->columns;
    const md_strip_code *code = program->codes, *last = code + program->code_count - 1;
    for (md_strip *value = values; code < last; code++, value++) {
        char *own = registers + code->offset_bytes;
        if (code->kind == MD_CODE_OP) {
            const md_strip *a = &values[code->operands[0]], *b = &values[code->operands[1]],
                           *c = &values[code->operands[2]];
            /* What is the same along rows or columns is computed once. */
            bool has_rows = (a->row_bytes | b->row_bytes | c->row_bytes) != 0;
            size_t step = a->step | b->step | c->step;
            size_t width = step ? columns : MD_MOST_LANES;
            *value = (md_strip){own, (ptrdiff_t)(has_rows * width * program->held_bytes), step};
            run_op(code, value, values, has_rows ? rows : 1, width);
        } else if (code->kind == MD_CODE_FETCH) {
            *value = fetch(program, block, patch->loads[code->load],
                           program->loads[code->load].element_bytes, own);
        } else if (code->kind == MD_CODE_CONSTANT) {
            *value = (md_strip){code->lanes, 0, 0};
        } else {
            *value = fetch(program, block, patch->anchor, sizeof(float), own);
        }
    }
    size_t element_bytes = program->output_element_bytes;
    const md_strip output = {corner(patch->output, block, element_bytes),
                             patch->output.row * (ptrdiff_t)element_bytes, 1};
    run_op(last, &output, values, rows, columns);
}

static void run_patch(const md_cpu_program *program, const patch *patch) {
    bool is_narrow = patch->columns < MD_MOST_LANES;
    block block = {.is_flat = is_narrow && patch->output.row == (ptrdiff_t)patch->columns};
    size_t width =
        md_least(patch->columns, patch->rows > 1 ? program->block_columns : program->block_count);
    size_t room = is_narrow && !block.is_flat ? MD_MOST_LANES : width;
    size_t height =
        patch->rows * room <= program->block_count ? patch->rows : program->block_count / room;
    for (; block.top < patch->rows; block.top += height) {
        block.rows = md_least(height, patch->rows - block.top);
        for (block.left = 0; block.left < patch->columns; block.left += width) {
            block.columns = md_least(width, patch->columns - block.left);
            run_block(program, patch, &block);
        }
    }
}

/* Starts a patch at an element of the output, with its rows along the second axis. Gives that
 * element's index along each axis. */
static void start_patch(const md_cpu_program *program, size_t first, patch *patch, size_t *index) {
    patch->output =
        (view){(char *)md_access_data(program->output) + first * program->output_element_bytes,
               (ptrdiff_t)program->sizes[0], 1};
    int reached = 0;
    index[1] = 0;
    for (; first >= program->sizes[reached]; first /= program->sizes[reached++])
        index[reached] = first % program->sizes[reached];
    index[reached] = first;
    for (int i = 0; i < program->load_count; i++) {
        const md_strip_load *load = &program->loads[i];
        int64_t offset = load->offset;
        for (int axis = 0; axis <= reached; axis++)
            offset += (int64_t)index[axis] * load->strides[axis];
        patch->loads[i] =
            (view){(char *)md_access_data(load->access) + offset * (int64_t)load->element_bytes,
                   load->strides[1], load->strides[0]};
    }
}

static void run_range(const md_cpu_program *program, size_t first, size_t count,
                      const float *anchor) {
    size_t width = program->sizes[0], index[MD_MOST_POINTWISE_RANK];
    patch patch;
    for (size_t done = 0; done < count; done += patch.rows * patch.columns) {
        size_t left = count - done;
        start_patch(program, first + done, &patch, index);
        patch.columns = md_least(left, width - index[0]);
        patch.rows =
            index[0] || left <= width ? 1 : md_least(left / width, program->sizes[1] - index[1]);
        patch.anchor = (view){anchor ? (char *)(anchor + done) : NULL, (ptrdiff_t)width, 1};
        run_patch(program, &patch);
    }
}

void md_cpu_program_run(const md_cpu_program *program, const md_cpu_tile *tile) {
    bool is_range =
        tile->stride == tile->columns && (!tile->anchor || tile->anchor_stride == tile->columns);
    if (is_range || tile->rows == 1) {
        run_range(program, tile->first, tile->rows * tile->columns, tile->anchor);
        return;
    }
    size_t width = program->sizes[0], index[MD_MOST_POINTWISE_RANK];
    patch patch;
    for (size_t row = 0; row < tile->rows; row += patch.rows) {
        size_t first = tile->first + row * tile->stride;
        const float *anchor = tile->anchor ? tile->anchor + row * tile->anchor_stride : NULL;
        start_patch(program, first, &patch, index);
        if (index[0] + tile->columns > width) {
            run_range(program, first, tile->columns, anchor);
            patch.rows = 1;
            continue;
        }
        size_t reach = program->sizes[1] - index[1];
        if (tile->stride != width) { /* Then its rows lie within the first axis. */
            reach = (width - index[0] - tile->columns) / tile->stride + 1;
            for (int i = 0; i < program->load_count; i++)
                patch.loads[i].row = patch.loads[i].column * (ptrdiff_t)tile->stride;
        }
        patch.rows = md_least(tile->rows - row, reach);
        patch.columns = tile->columns;
        patch.output.row = (ptrdiff_t)tile->stride;
        patch.anchor = (view){(char *)anchor, (ptrdiff_t)tile->anchor_stride, 1};
        run_patch(program, &patch);
    }
}
