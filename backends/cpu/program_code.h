/* What a pointwise program is compiled to. It runs on blocks small enough for the first cache. */
#ifndef MD_BACKENDS_CPU_PROGRAM_CODE_H
#define MD_BACKENDS_CPU_PROGRAM_CODE_H

#include "backends/cpu/loops/move.h"
#include "backends/cpu/loops/strips.h"
#include "backends/cpu/program.h"

enum {
    MD_MOST_CODES = 4 * MD_MOST_INSTRUCTIONS,
    MD_REGISTER_FILE_BYTES = 24 * 1024,
};

typedef enum md_code_kind {
    MD_CODE_FETCH,
    MD_CODE_CONSTANT,
    MD_CODE_ANCHOR,
    MD_CODE_OP
} md_code_kind;

typedef enum md_holding { MD_AS_FLOAT, MD_AS_INTEGER, MD_AS_DOUBLE } md_holding;

/* It makes one value. The last is an operation, and writes the output. */
typedef struct md_strip_code {
    md_code_kind kind;
    int load;
    int operands[3];       /* Earlier codes. Those that it lacks repeat the first. */
    uint32_t offset_bytes; /* Of its register. */
    md_holding holding;
    bool is_of_floats; /* Whether its result and its operands all have four bytes. */
    union {
        md_strip_op op;
        double number; /* A constant, until it has lanes. */
        void *lanes;   /* A constant, MD_MOST_LANES times. */
    };
} md_strip_code;

/* Axes run from the innermost of the output's memory outward, merged where all loads allow. */
typedef struct md_strip_load {
    const md_access *access;
    size_t element_bytes;
    int64_t offset;
    int64_t strides[MD_MOST_POINTWISE_RANK];
} md_strip_load;

struct md_cpu_program {
    const md_move_loops *move;
    const md_access *output;
    size_t output_element_bytes;
    int rank, load_count, code_count;
    md_strip_code *codes;
    md_strip_load *loads;
    size_t held_bytes;    /* What a register gives each element. */
    size_t block_count;   /* The elements that a register holds. */
    size_t block_columns; /* The widest that a block may be. */
    double cycles;
    size_t sizes[MD_MOST_POINTWISE_RANK];
};

/* Sets the codes, the block's count and the cycles. With no arena it only checks. */
MD_MUST_USE md_status md_cpu_program_lower(const md_pointwise *source, md_isa isa, md_arena *arena,
                                           md_cpu_program *program);
/* The end of that. It changes `codes`, and keeps a copy. */
MD_MUST_USE md_status md_cpu_program_set_codes(md_cpu_program *program, md_strip_code *codes,
                                               int count, md_arena *arena);

#endif
