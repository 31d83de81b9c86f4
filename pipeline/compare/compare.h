/* Finds where two runs of a model part, and which node is to blame. docs/comparing.md gives the
 * measures. Side A is taken for the truth. */
#ifndef MD_PIPELINE_COMPARE_COMPARE_H
#define MD_PIPELINE_COMPARE_COMPARE_H

#include "pipeline/run.h"

enum { MD_SIDE_A, MD_SIDE_B, MD_SIDE_COUNT };

typedef struct md_triage_options {
    /* The two may be the same. With `against`, B's is NULL. */
    md_model *models[MD_SIDE_COUNT];
    md_session_options sessions[MD_SIDE_COUNT];
    md_devices *devices;
    md_str against;                    /* Empty, or the folder of tensors that is side B. */
    md_run_files files;                /* Without any, inputs are made up. */
    const md_convert_options *samples; /* For the seed and the ranges of those. */
    double tolerance;                  /* 0 for what the sides' types call for. */
    size_t worst_count;
} md_triage_options;

/* How far apart the two sides' results are. */
typedef struct md_gap {
    double cosine, max_abs_error; /* Over the elements that are finite on both sides. */
    /* The largest |a - b| / (|a| + the root mean square of a), or infinity. */
    double relative;
    size_t count;
    size_t lost_counts[MD_SIDE_COUNT]; /* Finite on the other side alone. */
    /* Too large for float16 on the other side, and infinite or clipped on this one. */
    size_t overflow_counts[MD_SIDE_COUNT];
    double largest;  /* The largest finite size on either side. */
    md_str mismatch; /* Empty, or why they cannot be compared element by element. */
} md_gap;

/* How one side ran a node. All is zero for one that needed no kernel. */
typedef struct md_placement {
    const md_device *device;
    const char *kernel;
    md_dtype input, output, accumulator; /* As the device holds them. */
    double declared_error;
} md_placement;

typedef enum md_overflow {
    MD_OVERFLOW_NONE,
    MD_OVERFLOW_INHERITED, /* It reads what has overflowed before. */
    MD_OVERFLOW_RESULT,
    MD_OVERFLOW_INPUT,  /* An input or a constant that no node has lost yet is too large. */
    MD_OVERFLOW_INSIDE, /* Inputs and results fit, and something between them does not. */
} md_overflow;

typedef struct md_triage_row {
    const md_node *node;
    const md_value *value; /* Its worst output. */
    md_gap gap;
    double input_error; /* The largest relative error of what it reads. */
    md_placement placements[MD_SIDE_COUNT];

    md_overflow overflow;
    int overflow_side;
    const md_value *large_input; /* Of MD_OVERFLOW_INPUT, with its largest size. */
    double large_input_size;

    bool is_rerun;
    md_gap made;           /* When both sides have the same inputs. */
    size_t rerun_count;    /* Of nodes: more than one where its inputs have no counterpart. */
    md_str rerun_obstacle; /* Empty, or why `made` is not known. */
} md_triage_row;

typedef struct md_triage_output {
    md_str name;
    md_gap gap;
} md_triage_output;

typedef struct md_triage {
    md_str devices[MD_SIDE_COUNT]; /* As they were resolved. Empty for a folder. */
    bool is_simulated[MD_SIDE_COUNT];
    size_t fallback_counts[MD_SIDE_COUNT];
    md_str sample; /* Empty if the inputs were given, and otherwise what was made up. */
    double tolerance;
    MD_VEC(md_triage_row *) rows;     /* In order of execution. */
    size_t unmatched_count;           /* Of nodes whose results the other side lacks. */
    md_strs unused_files;             /* In the folder. */
    MD_VEC(md_triage_output) outputs; /* From runs that were not watched, and so were fused. */
    bool differs;
    const md_triage_row *first; /* NULL, or the first that passes the tolerance. */
    /* NULL, or the first to overflow, or else the one that makes the most error. */
    const md_triage_row *guilty;
    struct md_triage_work *work;
} md_triage;

/* The result lives in `arena`, which the devices and the models must outlive. */
MD_MUST_USE md_status md_triage_run(md_arena *arena, const md_triage_options *options,
                                    md_triage *out_triage);

/* Of a row that was rerun: whether it makes alone at least half of the error that it shows. */
bool md_triage_makes_its_error(const md_triage_row *row);

/* Refuses, before any work is done, a folder that md_triage_dump would refuse. */
MD_MUST_USE md_status md_triage_check_dump(md_arena *arena, const char *folder);
/* Writes a row's node as model.onnx, beside test_data_set_0 with the inputs of its rerun and the
 * other side's results. It cuts the model down to that node, so it must come last. */
MD_MUST_USE md_status md_triage_dump(md_arena *arena, const md_triage *triage,
                                     const md_triage_row *row, const char *folder);

#endif
