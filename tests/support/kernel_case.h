/* A test of kernels as data, for every device. docs/kernel-tests.md lists its keys. */
#ifndef MD_TESTS_SUPPORT_KERNEL_CASE_H
#define MD_TESTS_SUPPORT_KERNEL_CASE_H

#include "backends/session.h"
#include "base/yaml.h"

/* One draw of a case. All of it ends with the arena. */
typedef struct kernel_case {
    const md_yaml *test;
    md_str drawn; /* "N=3, mode='reflect'" */
    md_model *model;
    md_object *inputs;
    /* Other values of the same shapes, which are run first, so that what is left over shows. */
    md_object *earlier_inputs;
} kernel_case;

/* With this many seeds in a row from 0, each item of each list in `draw` comes up. */
size_t kernel_case_least_seeds(const md_yaml *test);
/* `is_finite` keeps NaN and infinity out of the inputs. `drawn` is set even on failure. */
MD_MUST_USE md_status kernel_case_draw(md_arena *arena, const md_yaml *test, uint64_t seed,
                                       bool is_finite, kernel_case *out_case);

/* Whether a key such as `devices` names the device, its back end, or "all". */
bool kernel_case_names(const md_yaml *names, const md_device *device);

/* Runs it on a device, checks how it was planned, and compares with `expected`. The outputs end
 * with `arena`. */
MD_MUST_USE md_status kernel_case_check(md_arena *arena, const kernel_case *drawn,
                                        md_devices *devices, md_str device,
                                        const md_object *expected, md_object **out_outputs);

#endif
