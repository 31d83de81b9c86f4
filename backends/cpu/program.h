/* Pointwise programs as the CPU runs them: alone, or as another kernel's epilogue. */
#ifndef MD_BACKENDS_CPU_PROGRAM_H
#define MD_BACKENDS_CPU_PROGRAM_H

#include "backends/cpu/cpu.h"

typedef struct md_cpu_program md_cpu_program;

/* These three do nothing, and give NULL, for a step without a program. */

/* For `accept`: declines a program that the CPU cannot run. */
MD_MUST_USE md_status md_cpu_program_accept(const md_step *step);
/* For `arrange`, once the first output has its layout: chooses those of the loads. */
void md_cpu_program_arrange(md_step *step);
/* For `prepare`. The program ends with the step. */
MD_MUST_USE md_status md_cpu_program_compile(md_step *step, const md_cpu_program **out_program);

/* A part of the step's output: the elements at first + row * stride + column in its memory. */
typedef struct md_cpu_tile {
    size_t first, rows, columns, stride;
    /* Of an epilogue: the anchor's value is at row * anchor_stride + column. It may be the output's
     * own memory. */
    const float *anchor;
    size_t anchor_stride;
} md_cpu_tile;

/* Writes the tile, in the output's own type. Threads may call it at once. It costs least on tiles
 * of some hundreds of elements or more. */
void md_cpu_program_run(const md_cpu_program *program, const md_cpu_tile *tile);
/* About what one element costs. */
double md_cpu_program_cycles(const md_cpu_program *program);

#endif
