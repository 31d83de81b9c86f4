#include "backends/task.h"

#include "base/number.h"

bool md_array_is_private(const md_array *array, const md_task *task) {
    for (size_t i = 0; i < array->readers.count; i++)
        if (array->readers.items[i] != task)
            return false;
    return !array->is_result;
}

const md_yaml *md_task_backend(const md_task *task, const char *kind) {
    return md_yaml_get(task->view->def->backend, kind);
}

static const char *precision_name(md_dtype dtype) {
    switch (dtype) {
    case MD_FLOAT64:
        return "fp64";
    case MD_FLOAT32:
        return "fp32";
    case MD_FLOAT16:
        return "fp16";
    case MD_BFLOAT16:
        return "bf16";
    default:
        return md_dtype_name(dtype);
    }
}

/* A profile is a bound such as "max_abs_error <= 1e-5", or a list of them. */
bool md_task_tolerance(const md_task *task, md_dtype dtype, double *out_error) {
    const md_yaml *bounds = md_yaml_get(task->view->def->precision_profile, precision_name(dtype));
    md_str bound = md_yaml_item_count(bounds) ? md_yaml_str(md_yaml_item(bounds, 0)) : MD_STR("");
    md_str_cut(&bound, '<');
    md_str figure = md_str_slice(bound, md_str_starts_with(bound, "="), bound.size);
    figure = md_str_trim(figure);
    return md_parse_double(md_str_cut(&figure, ' '), out_error);
}
