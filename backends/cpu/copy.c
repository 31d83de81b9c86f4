#include "backends/cpu/copy.h"

#include "backends/cpu/loops/move.h"

#include <stdlib.h>

enum { PART_BYTES = 16384, LEAST_PART_ROWS = 16, WIDEST_ELEMENT_BYTES = 16 };

typedef struct md_box_axis box_axis;

/* A plane for each index along the outer axes. Threads share it out in parts of planes. */
typedef struct md_copy {
    const md_move_loops *move;
    const md_access *target, *source;
    int64_t target_bytes, source_bytes;
    md_plane plane;
    size_t part_rows, part_columns, parts_down, parts_across, part_count;
    int outer_rank;
    const box_axis *outer; /* From the innermost, with strides in bytes. */
} md_copy;

void md_box_add_axis(md_box *box, int64_t size, int64_t target_stride, int64_t source_stride) {
    if (size != 1)
        box->axes[box->rank++] = (box_axis){size, target_stride, source_stride};
}

static int compare_targets(const void *a, const void *b) {
    int64_t first = ((const box_axis *)a)->target, second = ((const box_axis *)b)->target;
    return (first > second) - (first < second);
}

static box_axis remove_axis(md_box *box, int axis) {
    if (axis >= box->rank)
        return (box_axis){1, 1, 1};
    box_axis removed = box->axes[axis];
    box->rank--;
    memmove(&box->axes[axis], &box->axes[axis + 1], (size_t)(box->rank - axis) * sizeof removed);
    return removed;
}

static void merge_axes(md_box *box) {
    qsort(box->axes, (size_t)box->rank, sizeof *box->axes, compare_targets);
    for (int i = box->rank - 2; i >= 0; i--) {
        box_axis *inner = &box->axes[i];
        if (inner[1].target == inner->target * inner->size &&
            inner[1].source == inner->source * inner->size)
            inner->size *= remove_axis(box, i + 1).size;
    }
}

/* A short run that moves as a whole becomes one element. Gives how many went into it. */
static int64_t widen_elements(md_box *box, size_t element_bytes) {
    box_axis run = box->axes[0];
    bool widens = box->rank > 2 && run.target == 1 && run.source == 1 &&
                  WIDEST_ELEMENT_BYTES % (run.size * (int64_t)element_bytes) == 0;
    for (int i = 1; widens && i < box->rank; i++)
        widens = box->axes[i].target % run.size == 0 && box->axes[i].source % run.size == 0;
    if (!widens)
        return 1;
    remove_axis(box, 0);
    for (int i = 0; i < box->rank; i++) {
        box->axes[i].target /= run.size;
        box->axes[i].source /= run.size;
    }
    return run.size;
}

/* The source's own inner axis, so that a transposition reads runs; or else a long one. */
static int choose_rows(const md_box *box, box_axis columns) {
    enum { SHORT = 4 };
    for (int i = 0; columns.source != 1 && i < box->rank; i++)
        if (box->axes[i].source == 1 && box->axes[i].size >= SHORT)
            return i;
    return box->rank > 1 && box->axes[0].size < SHORT && box->axes[1].size > SHORT;
}

static void choose_parts(md_copy *copy) {
    const md_plane *plane = &copy->plane;
    size_t part_count = PART_BYTES / plane->element_bytes;
    size_t least_rows = plane->source_column == 1 ? 1 : md_least(plane->rows, LEAST_PART_ROWS);
    copy->parts_across = md_ceil_div(plane->columns, part_count / least_rows);
    copy->part_columns = md_round_up(md_ceil_div(plane->columns, copy->parts_across), 16);
    copy->parts_across = md_ceil_div(plane->columns, copy->part_columns);
    size_t rows = part_count / md_least(copy->part_columns, plane->columns);
    copy->part_rows = md_round_up(md_most(rows, 1), least_rows);
    copy->parts_down = md_ceil_div(plane->rows, copy->part_rows);
    copy->part_count = copy->parts_across * copy->parts_down;
    for (int i = 0; i < copy->outer_rank; i++)
        copy->part_count *= (size_t)copy->outer[i].size;
}

md_status md_copies_add(const md_step *step, md_copies *copies, const md_access *target,
                        const md_access *source, const md_box *given) {
    md_box box = *given;
    for (int i = 0; i < box.rank; i++)
        if (box.axes[i].size <= 0)
            return MD_OK;
    int64_t size = (int64_t)md_cpu_element_bytes(target);
    md_copy copy = {MD_LOOPS(md_step_cpu(step)->isa, md_move), target, source,
                    box.target_offset * size, box.source_offset * size};
    merge_axes(&box);
    size *= widen_elements(&box, (size_t)size);
    box_axis columns = remove_axis(&box, 0);
    box_axis rows = remove_axis(&box, choose_rows(&box, columns));
    copy.plane = (md_plane){(size_t)rows.size, (size_t)columns.size, (size_t)size,  rows.target,
                            columns.target,    rows.source,          columns.source};
    for (int i = 0; i < box.rank; i++) {
        box.axes[i].target *= size;
        box.axes[i].source *= size;
    }
    copy.outer_rank = box.rank;
    MD_NEED(copy.outer = md_arena_copy(step->arena, box.axes, (size_t)box.rank, sizeof *box.axes));
    choose_parts(&copy);
    MD_PUSH(step->arena, copies, copy);
    return MD_OK;
}

static const char *source_of(const md_copy *copy) {
    static const char zero[WIDEST_ELEMENT_BYTES];
    return copy->source ? (const char *)md_access_data(copy->source) + copy->source_bytes : zero;
}

static char *target_of(const md_copy *copy) {
    return (char *)md_access_data(copy->target) + copy->target_bytes;
}

static void copy_parts(void *context, size_t first, size_t end, int thread) {
    const md_copy *copy = context;
    md_plane plane = copy->plane;
    ptrdiff_t size = (ptrdiff_t)plane.element_bytes;
    for (size_t part = first; part < end; part++) {
        size_t left = part % copy->parts_across * copy->part_columns;
        size_t rest = part / copy->parts_across;
        size_t top = rest % copy->parts_down * copy->part_rows;
        rest /= copy->parts_down;
        ptrdiff_t to =
            ((ptrdiff_t)top * plane.target_row + (ptrdiff_t)left * plane.target_column) * size;
        ptrdiff_t from =
            ((ptrdiff_t)top * plane.source_row + (ptrdiff_t)left * plane.source_column) * size;
        for (const box_axis *axis = copy->outer; rest > 0; rest /= (size_t)axis++->size) {
            to += (ptrdiff_t)(rest % (size_t)axis->size) * axis->target;
            from += (ptrdiff_t)(rest % (size_t)axis->size) * axis->source;
        }
        plane.rows = md_least(copy->part_rows, copy->plane.rows - top);
        plane.columns = md_least(copy->part_columns, copy->plane.columns - left);
        copy->move->plane(target_of(copy) + to, source_of(copy) + from, &plane);
    }
}

/* The planner may have had the source written where it belongs. */
static bool is_in_place(const md_copy *copy) {
    const md_plane *plane = &copy->plane;
    bool is_same = target_of(copy) == source_of(copy) && plane->target_row == plane->source_row &&
                   plane->target_column == plane->source_column;
    for (int i = 0; is_same && i < copy->outer_rank; i++)
        is_same = copy->outer[i].target == copy->outer[i].source;
    return is_same;
}

void md_copies_run(const md_step *step, const md_copies *copies) {
    for (size_t i = 0; i < copies->count; i++) {
        md_copy *copy = &copies->items[i];
        const md_plane *plane = &copy->plane;
        if (is_in_place(copy))
            continue;
        if (copy->part_count == 1) {
            copy->move->plane(target_of(copy), source_of(copy), plane);
            continue;
        }
        size_t count =
            md_least(copy->part_rows, plane->rows) * md_least(copy->part_columns, plane->columns);
        double cycles = plane->source_column == 1 ? (double)plane->element_bytes / 6 : 1;
        md_cpu_parallel(md_step_cpu(step), copy->part_count, cycles * (double)count, copy_parts,
                        copy);
    }
}

md_status md_cpu_add_copy(md_step *step, const md_access *source, const md_box *box) {
    if (!step->state)
        MD_NEED(step->state = md_arena_array(step->arena, 1, sizeof(md_copies)));
    return md_copies_add(step, step->state, &step->outputs[0], source, box);
}

md_status md_cpu_launch_copies(const md_step *step) {
    md_copies_run(step, step->state);
    return MD_OK;
}
