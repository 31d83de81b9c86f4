/* The third step: where float16 overflows, and which node is guilty. */
#include "ir/walk.h"
#include "pipeline/compare/work.h"

#include <math.h>

static bool uses_float16(const md_placement *placement) {
    return placement->input == MD_FLOAT16 || placement->output == MD_FLOAT16 ||
           placement->accumulator == MD_FLOAT16;
}

/* The side that computes the node in float16 and has lost values, or else any in float16; or -1. */
static int find_narrow_side(const md_triage_row *row) {
    int found = -1;
    for (int side = 0; side < MD_SIDE_COUNT; side++)
        if (uses_float16(&row->placements[side]) && (found < 0 || row->gap.lost_counts[side]))
            found = side;
    return found;
}

static md_status find_large_input(md_arena *scratch, const md_triage_work *work, md_values reads,
                                  md_triage_row *row) {
    for (size_t i = 0; i < reads.count && !row->large_input; i++) {
        const md_value *value = reads.items[i];
        const md_object *shared = md_word_map_get(&work->shared, md_word_of(value));
        const md_tensor *constant = value->fact.tensor ? value->fact.tensor : value->initializer;
        if (!shared && !constant)
            continue;
        MD_TRY(md_object_largest(scratch, shared ? *shared : md_object_of(constant),
                                 &row->large_input_size));
        if (isinf(md_dtype_round(MD_FLOAT16, row->large_input_size)))
            row->large_input = value;
    }
    return MD_OK;
}

/* What a value brings along, through any nodes that have no row. */
typedef struct heritage {
    double error;
    const md_triage_row *overflowed; /* NULL, or the row that it has an overflow from. */
} heritage;

static md_status classify(md_arena *scratch, const md_triage_work *work, md_values reads,
                          heritage heritage, md_triage_row *row) {
    const md_gap *gap = &row->gap;
    row->input_error = heritage.error;
    if (gap->relative <= work->triage->tolerance)
        return MD_OK;
    if (heritage.overflowed) {
        row->overflow = MD_OVERFLOW_INHERITED;
        row->overflow_side = heritage.overflowed->overflow_side;
        return MD_OK;
    }
    if (isinf(heritage.error))
        return MD_OK;
    int narrow = find_narrow_side(row);
    if (narrow >= 0)
        MD_TRY(find_large_input(scratch, work, reads, row));
    row->overflow_side = narrow;
    if (row->large_input) {
        row->overflow = MD_OVERFLOW_INPUT;
    } else if (gap->overflow_counts[MD_SIDE_A] || gap->overflow_counts[MD_SIDE_B]) {
        row->overflow = MD_OVERFLOW_RESULT;
        row->overflow_side = gap->overflow_counts[MD_SIDE_B] ? MD_SIDE_B : MD_SIDE_A;
    } else if (narrow >= 0 && gap->lost_counts[narrow] && row->placements[narrow].accumulator) {
        row->overflow = MD_OVERFLOW_INSIDE;
    }
    return MD_OK;
}

static md_status trace(md_arena *scratch, md_arena *lasting, md_triage_work *work) {
    md_nodes order;
    heritage *heritages;
    MD_TRY(md_graph_order(work->graph, lasting, &order));
    MD_NEW(lasting, heritages, work->graph->model->node_count);
    for (size_t i = 0; i < order.count; i++) {
        const md_node *node = order.items[i];
        heritage *own = &heritages[node->serial];
        md_values reads = {0};
        md_arena_reset(scratch);
        MD_TRY(md_node_collect_reads(node, scratch, &reads));
        for (size_t j = 0; j < reads.count; j++) {
            const md_node *producer = reads.items[j]->producer;
            heritage given = producer ? heritages[producer->serial] : (heritage){0};
            own->error = fmax(own->error, given.error);
            own->overflowed = own->overflowed ? own->overflowed : given.overflowed;
        }
        md_triage_row *row = md_word_map_get(&work->rows, md_word_of(node));
        if (!row)
            continue;
        MD_TRY(classify(scratch, work, reads, *own, row));
        *own = (heritage){row->gap.relative, row->overflow ? row : NULL};
    }
    return MD_OK;
}

md_status md_triage_trace_overflow(md_triage_work *work) {
    md_arena scratch;
    md_arena_init(&scratch, work->arena->allocator);
    md_status status = trace(&scratch, work->arena, work);
    md_arena_deinit(&scratch);
    return status;
}

bool md_triage_makes_its_error(const md_triage_row *row) {
    return row->overflow != MD_OVERFLOW_INHERITED && row->made.relative >= row->gap.relative / 2;
}

static double guilt_of(const md_triage_row *row) {
    /* Its rerun reads values that are already too large, or already lost. */
    if (!row->is_rerun || row->overflow == MD_OVERFLOW_INHERITED)
        return 0;
    if (row->rerun_obstacle.size)
        return isinf(row->input_error) ? 0 : row->gap.relative - row->input_error;
    return row->made.relative;
}

void md_triage_blame(md_triage *triage) {
    double most = 0;
    for (size_t i = 0; i < triage->rows.count; i++) {
        const md_triage_row *row = triage->rows.items[i];
        if (!triage->first && row->gap.relative > triage->tolerance)
            triage->first = row;
        double guilt = row->overflow > MD_OVERFLOW_INHERITED ? INFINITY : guilt_of(row);
        if (guilt > most) {
            most = guilt;
            triage->guilty = row;
        }
    }
    triage->differs = triage->first != NULL;
    for (size_t i = 0; i < triage->outputs.count; i++)
        triage->differs |= triage->outputs.items[i].gap.relative > triage->tolerance;
}
