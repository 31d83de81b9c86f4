/* What the double compiles before a kernel. A group's threads are coroutines, which take turns from
 * one barrier to the next. */
#ifndef MD_TESTS_CUDA_DOUBLE_DIALECT_H
#define MD_TESTS_CUDA_DOUBLE_DIALECT_H

#include <math.h>
#include <stdint.h>
#include <ucontext.h>

#define GROUP_SIZE 256
#define KERNEL
#define DEVICE static inline
#define GLOBAL
#define LOCAL
#define SHARED static
#define UNROLL
#define UNROLL_ON_CARDS

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

typedef union {
    float value;
    u32 bits;
} single_bits;

typedef union {
    _Float16 value;
    u16 bits;
} half_bits;

#define float_of_bits(given) ((single_bits){.bits = (given)}.value)
#define bits_of_float(given) ((single_bits){.value = (given)}.bits)
#define from_float16(given) ((float)(half_bits){.bits = (given)}.value)
#define to_float16(given) ((half_bits){.value = (_Float16)(given)}.bits)
#define multiply_high(a, b) ((u32)((u64)(a) * (b) >> 32))
#define compare_and_swap __sync_val_compare_and_swap

DEVICE int min(int a, int b) {
    return a < b ? a : b;
}

DEVICE int max(int a, int b) {
    return a > b ? a : b;
}

static int THREAD, GROUP;
static char **launched_buffers;
static const void *launched_values;
static ucontext_t scheduler, threads[GROUP_SIZE];
static char stacks[GROUP_SIZE][16384], has_ended[GROUP_SIZE];

static void run_thread(void);

static void synchronize(void) {
    swapcontext(&threads[THREAD], &scheduler);
}

static void run_group(void) {
    for (int i = 0; i < GROUP_SIZE; i++) {
        threads[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        threads[i].uc_link = &scheduler;
        makecontext(&threads[i], run_thread, 0);
        has_ended[i] = 0;
    }
    for (int ended = 0; ended < GROUP_SIZE;) {
        for (THREAD = ended = 0; THREAD < GROUP_SIZE; THREAD++) {
            swapcontext(&scheduler, &threads[THREAD]);
            ended += has_ended[THREAD];
        }
        if (ended % GROUP_SIZE != 0) /* Some threads wait at a barrier that others have passed. */
            __builtin_trap();
    }
}

void run_groups(unsigned group_count, char **buffers, const void *values) {
    launched_buffers = buffers;
    launched_values = values;
    for (int i = 0; i < GROUP_SIZE; i++)
        getcontext(&threads[i]);
    for (GROUP = 0; GROUP < (int)group_count; GROUP++)
        run_group();
}

#endif
