/* Prints the GFLOPS that one core reaches on multiply-adds alone. bench/product.py builds it. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
enum { LANES = 16, CHAINS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, CHAINS = 12 };
#else
enum { LANES = 4, CHAINS = 12 };
#endif
enum { STEPS = 1000000, TRIES = 40 };

typedef float vector __attribute__((vector_size(4 * LANES)));

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double try_once(void) {
    static volatile vector unknown;
    vector factor = unknown + 0.5F, addend = unknown + 1.0F, sums[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        sums[i] = unknown;
    double started = seconds_now();
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 32
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + addend;
    }
    for (int i = 0; i < CHAINS; i++)
        unknown = sums[i];
    return 2e-9 * LANES * CHAINS * STEPS / (seconds_now() - started);
}

int main(void) {
    double best = 0;
    for (int i = 0; i < TRIES; i++) {
        double gflops = try_once();
        best = gflops > best ? gflops : best;
    }
    printf("%.1f\n", best);
    return 0;
}
