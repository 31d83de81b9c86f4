/* The kernels that are offered whole programs. */
#include "backends/cpu/copy.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/program.h"

#include <stdlib.h>

enum { ITEM_COUNT = 1024 }; /* Threads share out whole cache lines. */

/* How many elements are read across their layout, if the result has this one. */
static size_t count_crossings(const md_step *step, md_memory_layout layout) {
    const md_pointwise *program = step->pointwise;
    const md_tensor *result = &program->result->tensor;
    int place = result->rank - 1;
    while (place > 0 && result->dims[md_cpu_axis_at(layout, result->rank, place)] == 1)
        place--;
    int inner = md_cpu_axis_at(layout, result->rank, place);
    size_t count = 0;
    for (int i = 0; i < program->load_count; i++) {
        const md_pointwise_load *load = &program->loads[i];
        int64_t strides[MD_MOST_POINTWISE_RANK];
        md_pointwise_strides(program, load, step->inputs[load->input].layout, strides);
        bool crosses = false;
        for (int axis = 0; axis < result->rank; axis++)
            crosses |= result->dims[axis] > 1 && strides[axis] != 0 &&
                       llabs(strides[axis]) < llabs(strides[inner]);
        if (crosses && !load->array->is_constant)
            count += md_least(load->array->tensor.count, result->count);
    }
    return count;
}

/* The result lies as most of what it is made from does. */
static void choose_layout(md_step *step) {
    const md_pointwise *program = step->pointwise;
    bool has_nhwc = false;
    for (int i = 0; i < program->load_count; i++) {
        md_access *access = &step->inputs[program->loads[i].input];
        md_cpu_unblock(access);
        has_nhwc |= access->layout == MD_NHWC && md_cpu_layouts_differ(md_access_tensor(access));
    }
    if (has_nhwc && md_cpu_layouts_differ(&program->result->tensor) &&
        count_crossings(step, MD_NHWC) <= count_crossings(step, MD_ROW_MAJOR))
        step->outputs[0].layout = MD_NHWC;
}

static md_status accept_move(md_step *step) {
    const md_pointwise *program = step->pointwise;
    md_dtype dtype = program->result->tensor.dtype;
    if (program->instruction_count != 1 || program->load_count != 1)
        return md_decline("it computes");
    return md_dtype_bits(dtype) % 8 == 0
               ? MD_OK
               : md_decline("%s is packed within bytes", md_dtype_name(dtype));
}

static md_status arrange_move(md_step *step) {
    choose_layout(step);
    return MD_OK;
}

static md_status prepare_move(md_step *step) {
    const md_pointwise *program = step->pointwise;
    const md_tensor *result = &program->result->tensor;
    const md_access *source = &step->inputs[program->loads[0].input];
    int64_t from[MD_MOST_POINTWISE_RANK], to[MD_MOST_POINTWISE_RANK];
    md_box box = {0, md_pointwise_strides(program, &program->loads[0], source->layout, from)};
    md_cpu_strides(&step->outputs[0], to);
    for (int axis = 0; axis < result->rank; axis++)
        md_box_add_axis(&box, result->dims[axis], to[axis], from[axis]);
    return md_cpu_add_copy(step, source, &box);
}

static md_status accept_program(md_step *step) {
    return md_cpu_program_accept(step);
}

/* Each element must be read only for the result at its own place. */
static bool may_overwrite(const md_step *step, const md_access *access) {
    const md_pointwise *program = step->pointwise;
    const md_access *output = &step->outputs[0];
    bool may =
        md_cpu_element_bytes(access) == md_cpu_element_bytes(output) &&
        (access->layout == output->layout || !md_cpu_layouts_differ(md_access_tensor(access)));
    for (int i = 0; i < program->load_count; i++)
        may = may && (program->loads[i].array != access->array || program->loads[i].is_plain);
    return may;
}

static md_status arrange_program(md_step *step) {
    choose_layout(step);
    md_cpu_program_arrange(step);
    for (int i = 0; i < step->pointwise->load_count; i++) {
        md_access *access = &step->inputs[step->pointwise->loads[i].input];
        access->may_be_overwritten = may_overwrite(step, access);
    }
    return MD_OK;
}

typedef struct whole_program {
    const md_cpu_program *program;
    size_t count;
} whole_program;

static md_status prepare_program(md_step *step) {
    whole_program *whole;
    MD_NEW(step->arena, whole, 1);
    whole->count = step->pointwise->result->tensor.count;
    step->state = whole;
    return md_cpu_program_compile(step, &whole->program);
}

static void run_items(void *context, size_t first, size_t end, int thread) {
    const whole_program *whole = context;
    size_t count = md_least(end * ITEM_COUNT, whole->count) - first * ITEM_COUNT;
    md_cpu_program_run(whole->program, &(md_cpu_tile){first * ITEM_COUNT, 1, count, count});
}

static md_status launch_program(const md_step *step) {
    whole_program *whole = step->state;
    if (whole->count <= ITEM_COUNT)
        run_items(whole, 0, 1, 0);
    else
        md_cpu_parallel(md_step_cpu(step), md_ceil_div(whole->count, ITEM_COUNT),
                        ITEM_COUNT * md_cpu_program_cycles(whole->program), run_items, whole);
    return MD_OK;
}

const md_kernel md_cpu_pointwise_kernels[] = {
    {"strided_copy", .priority = 1, .accept = accept_move, .arrange = arrange_move,
     .prepare = prepare_move, .launch = md_cpu_launch_copies},
    {"pointwise", .accept = accept_program, .arrange = arrange_program, .prepare = prepare_program,
     .launch = launch_program},
    {0},
};
