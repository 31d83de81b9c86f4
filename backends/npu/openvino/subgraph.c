/* Compiles a stretch of tasks with OpenVINO, and runs it. */
#include "backends/npu/openvino/openvino.h"
#include "base/file.h"
#include "base/path.h"

#include <inttypes.h>

typedef struct port {
    const md_access *access;
    const char *name;
    ov_element_type_e type;
    void *bound; /* The address that the request has for it. */
} port;

/* An input that picks elements of another. OpenVINO gives zeros for an index that is out of range,
 * where ONNX wants an error. */
typedef struct index_check {
    const md_task *task;
    const md_access *indices;
    const int64_t *sizes; /* Of the axes that the indices pick along, in turn. */
    size_t size_count;
} index_check;

typedef struct program {
    const md_openvino_api *api;
    ov_model_t *model;
    ov_compiled_model_t *compiled;
    ov_infer_request_t *request;
    MD_VEC(port) ports;
    MD_VEC(index_check) checks;
} program;

static md_status accept(md_step *step) {
    for (size_t i = 0; i < step->tasks.count; i++)
        md_openvino_declare(step, step->tasks.items[i]);
    return MD_OK;
}

static md_status arrange(md_step *step) {
    for (size_t i = 0; i < step->input_count; i++) {
        md_access *input = &step->inputs[i];
        input->layout = MD_ROW_MAJOR;
        input->is_packed = input->array && input->array->is_constant;
    }
    return accept(step);
}

static void close_program(void *state) {
    program *program = state;
    if (program->request)
        program->api->infer_request_free(program->request);
    if (program->compiled)
        program->api->compiled_model_free(program->compiled);
    if (program->model)
        program->api->model_free(program->model);
}

static md_status check_indices(const index_check *check, const md_tensor *indices) {
    for (size_t i = 0; i < indices->count; i++) {
        int64_t index = md_tensor_int(indices, i);
        int64_t size = check->sizes[i % check->size_count];
        if (index < -size || index >= size)
            return md_error(MD_ERR_INVALID,
                            "node '%.*s' (%.*s): index %" PRId64 " is outside an axis of %" PRId64,
                            MD_STR_ARG(check->task->origin->id), MD_STR_ARG(check->task->op), index,
                            size);
    }
    return MD_OK;
}

/* No task that makes integers is accepted, so all indices are constants or inputs of the step. */
static md_status add_check(md_step *step, program *program, const md_task *task) {
    bool is_tuples = md_task_is(task, "onnx.GatherND");
    if (!is_tuples && !md_task_is(task, "onnx.Gather") && !md_task_is(task, "onnx.GatherElements"))
        return MD_OK;
    const md_tensor *data = &task->inputs[0]->tensor;
    const md_array *indices = task->inputs[1];
    int64_t axis = md_task_int(task, is_tuples ? "batch_dims" : "axis");
    index_check check = {task, md_step_find_input(step, indices),
                         &data->dims[axis < 0 ? axis + data->rank : axis],
                         is_tuples ? (size_t)indices->tensor.dims[indices->tensor.rank - 1] : 1};
    if (indices->is_constant)
        return check_indices(&check, &indices->tensor);
    MD_PUSH(step->arena, &program->checks, check);
    return MD_OK;
}

/* Takes the element type from the tensor that the request starts with. */
static md_status add_port(md_step *step, program *program, const md_access *access, md_str name) {
    const md_openvino_api *api = program->api;
    ov_tensor_t *tensor;
    MD_TRY(md_str_copy(step->arena, name, &name));
    MD_TRY(md_openvino_check(
        api, api->infer_request_get_tensor(program->request, name.data, &tensor), "find a port"));
    port port = {access, name.data};
    size_t size_bytes = 0;
    ov_status_e code = api->tensor_get_element_type(tensor, &port.type);
    if (code == 0)
        code = api->tensor_get_byte_size(tensor, &size_bytes);
    api->tensor_free(tensor);
    MD_TRY(md_openvino_check(api, code, "describe a port"));
    size_t wanted_bytes = md_device_size_of(step->device, access->array, MD_ROW_MAJOR);
    if (size_bytes != wanted_bytes)
        return md_error(MD_ERR_MISMATCH, "OpenVINO takes a value of %zu bytes for one of %zu",
                        wanted_bytes, size_bytes);
    MD_PUSH(step->arena, &program->ports, port);
    return MD_OK;
}

static md_status compile(md_step *step, program *program, md_arena *scratch) {
    const md_openvino *openvino = step->device->state;
    const md_openvino_api *api = program->api;
    md_str path;
    md_str *names;
    MD_NEW(scratch, names, step->input_count + step->output_count);
    MD_TRY(md_folder_make_temporary(scratch, &path));
    MD_TRY(md_path_join(scratch, path, MD_STR("subgraph.onnx"), &path));
    MD_TRY(md_openvino_write_model(scratch, step, path.data, names));
    MD_TRY(md_openvino_check(
        api, api->core_read_model(openvino->core, path.data, NULL, &program->model), "read it"));
    MD_TRY(md_openvino_check(api,
                             api->core_compile_model(openvino->core, program->model,
                                                     openvino->target, 0, &program->compiled),
                             "compile it"));
    MD_TRY(md_openvino_check(
        api, api->compiled_model_create_infer_request(program->compiled, &program->request),
        "set it up"));
    for (size_t i = 0; i < step->input_count; i++)
        if (names[i].size && md_step_find_input(step, step->inputs[i].array) == &step->inputs[i])
            MD_TRY(add_port(step, program, &step->inputs[i], names[i]));
    for (size_t i = 0; i < step->output_count; i++)
        MD_TRY(add_port(step, program, &step->outputs[i], names[step->input_count + i]));
    return MD_OK;
}

static md_status prepare(md_step *step) {
    program *program;
    MD_NEW(step->arena, program, 1);
    program->api = &((const md_openvino *)step->device->state)->api;
    step->state = program;
    MD_TRY(md_arena_defer(step->arena, close_program, program));
    for (size_t i = 0; i < step->tasks.count; i++)
        MD_TRY(add_check(step, program, step->tasks.items[i]));
    md_arena scratch;
    md_arena_init(&scratch, step->arena->allocator);
    md_status status = compile(step, program, &scratch);
    md_arena_deinit(&scratch);
    MD_TRY_IN(status, "the subgraph from '%.*s' to '%.*s'",
              MD_STR_ARG(step->tasks.items[0]->origin->id),
              MD_STR_ARG(step->tasks.items[step->tasks.count - 1]->origin->id));
    return MD_OK;
}

static md_status bind_port(const program *program, port *port) {
    const md_openvino_api *api = program->api;
    void *data = md_access_data(port->access);
    if (data == port->bound)
        return MD_OK;
    const md_tensor *shape = &port->access->array->tensor;
    ov_tensor_t *tensor;
    MD_TRY(md_openvino_check(
        api,
        api->tensor_create_from_host_ptr(
            port->type, (ov_shape_t){shape->rank, (int64_t *)shape->dims}, data, &tensor),
        "take a buffer"));
    ov_status_e code = api->infer_request_set_tensor(program->request, port->name, tensor);
    api->tensor_free(tensor);
    port->bound = code == 0 ? data : NULL;
    return md_openvino_check(api, code, "take a buffer");
}

static md_status launch(const md_step *step) {
    program *program = step->state;
    for (size_t i = 0; i < program->checks.count; i++) {
        const index_check *check = &program->checks.items[i];
        md_tensor indices = check->indices->array->tensor;
        indices.data = md_access_data(check->indices);
        MD_TRY(check_indices(check, &indices));
    }
    for (size_t i = 0; i < program->ports.count; i++)
        MD_TRY(bind_port(program, &program->ports.items[i]));
    return md_openvino_check(program->api, program->api->infer_request_infer(program->request),
                             "run it");
}

const md_kernel md_openvino_subgraph = {
    "subgraph", "*", .accept = accept, .arrange = arrange, .prepare = prepare, .launch = launch,
};
