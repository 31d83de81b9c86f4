/* The CPU's tables of kernels. Each stands beside its kernels, and is listed in cpu.c. */
#ifndef MD_BACKENDS_CPU_KERNELS_H
#define MD_BACKENDS_CPU_KERNELS_H

#include "backends/cpu/cpu.h"

/* Products and convolutions. */

/* All the rest. */

#endif
