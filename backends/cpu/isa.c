#include "backends/cpu/isa.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int lanes;
} instruction_sets[MD_ISA_COUNT] = {
    [MD_ISA_PORTABLE] = {"portable", MD_PORTABLE_LANES},
    [MD_ISA_AVX2] = {"avx2", 8},
    [MD_ISA_AVX512] = {"avx512", 16},
};

const char *md_isa_name(md_isa isa) {
    return instruction_sets[isa].name;
}

int md_isa_lanes(md_isa isa) {
    return instruction_sets[isa].lanes;
}

md_isa md_isa_best(void) {
#if defined(__x86_64__)
    /* Every processor with AVX2 and FMA has F16C too. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi"))
        return MD_ISA_PORTABLE;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? MD_ISA_AVX512 : MD_ISA_AVX2;
#else
    return MD_ISA_PORTABLE;
#endif
}

md_status md_isa_choose(md_isa *out_isa) {
    const char *wanted = getenv("MDCONVERT_ISA");
    *out_isa = md_isa_best();
    if (!wanted || !*wanted)
        return MD_OK;
    for (md_isa isa = MD_ISA_PORTABLE; isa < MD_ISA_COUNT; isa++) {
        if (strcmp(wanted, md_isa_name(isa)))
            continue;
        if (isa > *out_isa)
            return md_error(MD_ERR_USAGE, "MDCONVERT_ISA is '%s', which this processor lacks",
                            wanted);
        *out_isa = isa;
        return MD_OK;
    }
    return md_error(MD_ERR_USAGE, "MDCONVERT_ISA is '%s', and may be portable, avx2 or avx512",
                    wanted);
}
