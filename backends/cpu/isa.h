/* The instruction sets that each file in loops/ is compiled for.
 *
 * Such a file exports one constant table of functions, as MD_LOOPS_NAME(name). Its header declares
 * every build of the table with MD_DECLARE_LOOPS, and a kernel picks one with MD_LOOPS. */
#ifndef MD_BACKENDS_CPU_ISA_H
#define MD_BACKENDS_CPU_ISA_H

#include "base/status.h"

/* From the worst to the best. A processor that has one has all before it. */
typedef enum md_isa { MD_ISA_PORTABLE, MD_ISA_AVX2, MD_ISA_AVX512, MD_ISA_COUNT } md_isa;

/* The floats in the widest vector of any of them. */
enum { MD_MOST_LANES = 16 };

#ifndef MD_PORTABLE_LANES
#define MD_PORTABLE_LANES 4
#endif

const char *md_isa_name(md_isa isa);
int md_isa_lanes(md_isa isa);
md_isa md_isa_best(void); /* That this processor has. */
/* The best, or else the one that the environment's MDCONVERT_ISA names. */
MD_MUST_USE md_status md_isa_choose(md_isa *out_isa);

#if defined(__x86_64__)
#define MD_DECLARE_LOOPS(type, name) extern const type name##_portable, name##_avx2, name##_avx512
#define MD_LOOPS(isa, name)                                                                        \
    ((isa) == MD_ISA_AVX512 ? &name##_avx512                                                       \
     : (isa) == MD_ISA_AVX2 ? &name##_avx2                                                         \
                            : &name##_portable)
#else
#define MD_DECLARE_LOOPS(type, name) extern const type name##_portable
#define MD_LOOPS(isa, name) ((void)(isa), &name##_portable)
#endif

#endif
