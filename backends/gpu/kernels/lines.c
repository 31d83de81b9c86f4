#include "backends/gpu/kernels/lines.h"

extern const char md_gpu_lines_source[];

enum { GROUP_SHIFT = 8, ELEMENTS_FOR_A_LANE = 4 };
_Static_assert(1 << GROUP_SHIFT == MD_GPU_GROUP_SIZE, "a shift of the group's size");

static int64_t count_lines(const md_gpu_lines *lines) {
    return md_gpu_walk_count(&lines->kept) * lines->part_count;
}

static int64_t measure_part(const md_gpu_lines *lines) {
    return md_gpu_divide_up(md_gpu_walk_count(&lines->along), lines->part_count);
}

static bool is_contiguous(const md_gpu_lines *lines) {
    return lines->along.rank == 0 || lines->along.strides[0][lines->along.rank - 1] == 1;
}

/* The logarithm of how many threads share a line. Where it is the lines that lie side by side, a
 * group takes as many as it can while every unit still has work. */
static int choose_lanes(const md_step *step, const md_gpu_lines *lines) {
    int shift = 0;
    while (shift < GROUP_SHIFT && ELEMENTS_FOR_A_LANE << shift < measure_part(lines))
        shift++;
    while (shift > 0 && !is_contiguous(lines) &&
           count_lines(lines) >> (GROUP_SHIFT - shift + 1) >= md_step_gpu(step)->unit_count)
        shift--;
    return shift;
}

int64_t md_gpu_count_line_groups(const md_step *step, const md_gpu_lines *lines) {
    return md_gpu_divide_up(count_lines(lines), MD_GPU_GROUP_SIZE >> choose_lanes(step, lines));
}

md_status md_gpu_call_lines(md_gpu_call *call, const md_step *step, const md_gpu_lines *lines,
                            const char *source) {
    int shift = choose_lanes(step, lines);
    md_gpu_add_walk(call, &lines->kept, "kept", 0,
                    (const char *[]){"x_kept", "scale_kept", "bias_kept"});
    md_gpu_add_walk(call, &lines->along, "along", 0,
                    (const char *[]){"x_along", "scale_along", "bias_along"});
    md_gpu_add_int(call, "line_count", count_lines(lines));
    md_gpu_add_int(call, "line_length", md_gpu_walk_count(&lines->along));
    md_gpu_add_divisor(call, "part_count", lines->part_count);
    md_gpu_add_int(call, "part_length", measure_part(lines));
    md_gpu_add_int(call, "lanes", 1 << shift);
    md_gpu_add_int(call, "lane_shift", is_contiguous(lines) ? 0 : GROUP_SHIFT - shift);
    md_gpu_add_int(call, "line_shift", is_contiguous(lines) ? shift : 0);
    md_gpu_add_int(call, "lines_each", MD_GPU_GROUP_SIZE >> shift);
    md_text_add(md_gpu_source(call), md_gpu_lines_source);
    return md_gpu_call_finish(call, source, md_gpu_count_line_groups(step, lines));
}
