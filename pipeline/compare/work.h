/* What the steps of a comparison share.
 *
 * One side is the record: its values are kept, by name. The other is the subject, whose nodes are
 * the rows, and are rerun on the record's values. The record is side A, unless it is a folder. */
#ifndef MD_PIPELINE_COMPARE_WORK_H
#define MD_PIPELINE_COMPARE_WORK_H

#include "pipeline/compare/compare.h"

#define MD_LARGEST_FLOAT16 65504.0

typedef struct md_triage_work {
    md_arena *arena;
    const md_triage_options *options;
    md_triage *triage;
    int subject;
    const md_graph *graph;            /* The subject's. */
    md_object *inputs[MD_SIDE_COUNT]; /* One for each of that side's graph's. */
    md_map record;                    /* Objects, by the subject's name for them. */
    md_word_map shared; /* By the subject's value: the record's, in the subject's type and shape. */
    md_word_map rows;   /* By node. */
    md_map placements[MD_SIDE_COUNT]; /* By the name of a node's output. */
} md_triage_work;

/* gap.c */

MD_MUST_USE md_status md_gap_measure(md_arena *arena, md_object a, md_object b, md_gap *out_gap);
/* The largest finite size in it, but for the numbers that fill masks. */
MD_MUST_USE md_status md_object_largest(md_arena *arena, md_object object, double *out_size);
/* Gives a tensor of floats another float type. Anything else stays as it is. */
MD_MUST_USE md_status md_object_retype(md_arena *arena, md_dtype dtype, md_object *object);

/* folder.c */

/* Enters into the record each .npy file that is named after one of the subject's values. */
MD_MUST_USE md_status md_triage_read_folder(md_triage_work *work);
/* Gives a dumped tensor the shape of `like`, if it is the same but flat, NHWC or NC1HWC0. */
MD_MUST_USE md_status md_triage_unblock(md_arena *arena, const md_tensor *like, md_object *dumped);

/* inputs.c */

MD_MUST_USE md_status md_triage_gather_inputs(md_triage_work *work);

/* rerun.c */

/* What a node needs to run on the record's values. */
typedef struct md_isolation {
    md_values given, wanted;
    MD_VEC(md_object) inputs; /* One for each given value. */
    size_t node_count;
} md_isolation;

MD_MUST_USE md_status md_triage_isolate(md_arena *arena, const md_triage_work *work,
                                        const md_node *node, md_isolation *out_isolation);
MD_MUST_USE md_status md_triage_rerun_worst(md_triage_work *work);
/* The gap between the subject's result for a value and the record's. */
MD_MUST_USE md_status md_triage_measure(md_arena *scratch, const md_triage_work *work,
                                        const md_value *value, md_object result, md_gap *out_gap);

/* blame.c */

/* Sets each row's `input_error` and overflow. */
MD_MUST_USE md_status md_triage_trace_overflow(md_triage_work *work);
/* Sets the verdict, once the worst have been rerun. */
void md_triage_blame(md_triage *triage);

#endif
