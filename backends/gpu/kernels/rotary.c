#include "backends/gpu/kernels/walk.h"

extern const char md_gpu_rotary_source[];

static md_gpu_view view_table(const md_step *step, size_t index) {
    md_gpu_view table = md_gpu_view_input(step, index);
    if (md_task_attr_is(step->root, "tables", "per_token") && table.rank > 0)
        md_gpu_view_insert(&table, 1, 1, 0);
    return table;
}

static md_status gather(md_step *step) {
    return md_gpu_take_transpose(step, 0);
}

static md_status accept(md_step *step) {
    MD_TRY(md_gpu_accept(step));
    md_gpu_view entries = md_gpu_view_input(step, 0);
    bool fits = !md_task_input(step->root, 3) && md_gpu_view_size(&entries, -1) % 2 == 0;
    if (!md_task_attr_is(step->root, "tables", "per_element"))
        entries.dims[entries.rank - 1] /= 2;
    for (size_t i = 1; i <= 2; i++) {
        md_gpu_view table = view_table(step, i);
        fits = fits && md_gpu_view_broadcasts(&table, entries.rank, entries.dims);
    }
    return fits ? MD_OK : md_decline("its kernel takes only tables that broadcast to the pairs");
}

static md_status prepare(md_step *step) {
    md_gpu_view x = md_gpu_view_input(step, 0);
    md_gpu_view cosines = view_table(step, 1), sines = view_table(step, 2);
    md_gpu_walk rows = {3};
    for (int axis = -x.rank; axis < -1; axis++)
        md_gpu_walk_add(&rows, md_gpu_view_size(&x, axis),
                        (int64_t[]){md_gpu_view_stride(&x, axis),
                                    md_gpu_view_stride(&cosines, axis),
                                    md_gpu_view_stride(&sines, axis)});
    md_gpu_call *call;
    MD_TRY(md_gpu_call_create(step, "rotary", &call));
    md_gpu_read(call, "x", x.access);
    md_gpu_read(call, "cosines", cosines.access);
    md_gpu_read(call, "sines", sines.access);
    md_gpu_write(call, "y", &step->outputs[0]);
    md_gpu_add_walk(call, &rows, "row", 0,
                    (const char *[]){"x_strides", "cosine_strides", "sine_strides"});
    md_gpu_add_divisor(call, "width", md_gpu_view_size(&x, -1));
    md_gpu_add_int(call, "x_step", md_gpu_view_stride(&x, -1));
    md_gpu_add_int(call, "cosine_step", md_gpu_view_stride(&cosines, -1));
    md_gpu_add_int(call, "sine_step", md_gpu_view_stride(&sines, -1));
    md_gpu_add_int(call, "is_interleaved", md_task_int(step->root, "interleaved") != 0);
    md_gpu_add_int(call, "is_per_element", md_task_attr_is(step->root, "tables", "per_element"));
    return md_gpu_call_each(call, md_gpu_rotary_source, md_gpu_result(step)->count);
}

const md_kernel md_gpu_rotary_kernels[] = {
    {"rotary", "nn.RotaryEmbedding", MD_GPU_FLOATS, .gather = gather, accept, NULL, prepare,
     md_gpu_launch},
    {0},
};
