/* The options of the jobs that plan or run a model. */
#ifndef MD_PIPELINE_RUN_OPTIONS_H
#define MD_PIPELINE_RUN_OPTIONS_H

#include "pipeline/option.h"

/* Zeroed, each has its default. */
typedef struct md_run_options {
    int64_t threads;
    bool is_strict;
    double max_error;
    md_str accumulator;
    bool avoids_fusion;

    md_str device;
    int64_t repeat;
    bool profiles;
    bool draws_afresh; /* As in md_session_options. */
} md_run_options;

/* A table with offsets into md_run_options, for its first part. */
extern const md_option md_placing_options[];

#endif
