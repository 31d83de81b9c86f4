#include "backends/gpu/cuda/cuda.h"

extern const char md_cuda_dialect[];

md_status md_cuda_check(const md_cuda *cuda, unsigned code, const char *function) {
    const char *text = NULL;
    if (code == 0)
        return MD_OK;
    if (code == MD_CUDA_ERROR_OUT_OF_MEMORY)
        return md_error(MD_ERR_LIMIT, "the device is out of memory");
    cuda->api.cuGetErrorString(code, &text);
    return md_error(MD_ERR_IO, "%s: %s (CUDA's error %u)", function, text ? text : "unknown", code);
}

md_status md_cuda_enter(const md_cuda *cuda) {
    return md_cuda_check(cuda, cuda->api.cuCtxSetCurrent(cuda->context), "cuCtxSetCurrent");
}

static md_cu_address address_of(md_gpu_place place) {
    return (uintptr_t)place.block->memory + place.offset_bytes;
}

static md_status allocate(void *state, size_t size_bytes, void **out_memory) {
    const md_cuda *cuda = state;
    md_cu_address address;
    MD_TRY(md_cuda_enter(cuda));
    MD_TRY(md_cuda_check(cuda, cuda->api.cuMemAlloc_v2(&address, size_bytes), "cuMemAlloc"));
    *out_memory = (void *)(uintptr_t)address;
    return MD_OK;
}

/* After a failed run, work may still be queued. */
static void release(void *state, void *memory) {
    const md_cuda *cuda = state;
    cuda->api.cuCtxSetCurrent(cuda->context);
    cuda->api.cuStreamSynchronize(cuda->streams[0]);
    cuda->api.cuMemFree_v2((uintptr_t)memory);
}

static md_status wait_for_stream(void *state) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    return md_cuda_check(cuda, cuda->api.cuStreamSynchronize(cuda->streams[0]),
                         "waiting for the card");
}

static md_status write_bytes(void *state, md_gpu_place target, md_str bytes) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    unsigned code = cuda->api.cuMemcpyHtoDAsync_v2(address_of(target), bytes.data, bytes.size,
                                                   cuda->streams[0]);
    MD_TRY(md_cuda_check(cuda, code, "cuMemcpyHtoDAsync"));
    return wait_for_stream(state);
}

static md_status read_bytes(void *state, md_gpu_place source, void *bytes, size_t size_bytes) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    unsigned code =
        cuda->api.cuMemcpyDtoHAsync_v2(bytes, address_of(source), size_bytes, cuda->streams[0]);
    MD_TRY(md_cuda_check(cuda, code, "cuMemcpyDtoHAsync"));
    return wait_for_stream(state);
}

static md_status load(void *state, md_str binary, const char *name, void **out_function) {
    md_cuda *cuda = state;
    md_cu_module module;
    md_cu_function function;
    MD_TRY(md_cuda_enter(cuda));
    /* Room comes first, so that no module is lost. */
    MD_PUSH(cuda->arena, &cuda->modules, NULL);
    cuda->modules.count--;
    MD_TRY(
        md_cuda_check(cuda, cuda->api.cuModuleLoadData(&module, binary.data), "cuModuleLoadData"));
    cuda->modules.items[cuda->modules.count++] = module;
    MD_TRY(md_cuda_check(cuda, cuda->api.cuModuleGetFunction(&function, module, name),
                         "cuModuleGetFunction"));
    *out_function = function;
    return MD_OK;
}

static md_status launch(void *state, int stream, void *function, size_t group_count,
                        const md_gpu_arguments *arguments) {
    const md_cuda *cuda = state;
    void *parameters[MD_GPU_MOST_BUFFERS + 1];
    for (size_t i = 0; i < arguments->buffer_count; i++)
        parameters[i] = (void *)&arguments->buffers[i].block->memory;
    parameters[arguments->buffer_count] = (void *)arguments->values.data;
    MD_TRY(md_cuda_enter(cuda));
    unsigned code =
        cuda->api.cuLaunchKernel(function, (unsigned)group_count, 1, 1, MD_GPU_GROUP_SIZE, 1, 1, 0,
                                 cuda->streams[stream], parameters, NULL);
    return md_cuda_check(cuda, code, "cuLaunchKernel");
}

/* A stream that waits for an event keeps the mark that it had then, so one event serves again. */
static md_status mark(void *state, int stream, void **event) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    if (!*event) {
        md_cu_event made;
        MD_TRY(md_cuda_check(cuda, cuda->api.cuEventCreate(&made, MD_CU_EVENT_DISABLE_TIMING),
                             "cuEventCreate"));
        *event = made;
    }
    return md_cuda_check(cuda, cuda->api.cuEventRecord(*event, cuda->streams[stream]),
                         "cuEventRecord");
}

static md_status await(void *state, int stream, void *event) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    return md_cuda_check(cuda, cuda->api.cuStreamWaitEvent(cuda->streams[stream], event, 0),
                         "cuStreamWaitEvent");
}

static void release_event(void *state, void *event) {
    const md_cuda *cuda = state;
    cuda->api.cuCtxSetCurrent(cuda->context);
    cuda->api.cuEventDestroy_v2(event);
}

static md_status start_recording(void *state) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    unsigned code =
        cuda->api.cuStreamBeginCapture_v2(cuda->streams[0], MD_CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    return md_cuda_check(cuda, code, "cuStreamBeginCapture");
}

static md_status end_recording(void *state, void **out_recording) {
    const md_cuda *cuda = state;
    md_cu_graph graph;
    md_cu_graph_exec made;
    MD_TRY(md_cuda_check(cuda, cuda->api.cuStreamEndCapture(cuda->streams[0], &graph),
                         "cuStreamEndCapture"));
    unsigned code = cuda->api.cuGraphInstantiateWithFlags(&made, graph, 0);
    cuda->api.cuGraphDestroy(graph);
    MD_TRY(md_cuda_check(cuda, code, "cuGraphInstantiate"));
    *out_recording = made;
    return MD_OK;
}

static md_status replay(void *state, void *recording) {
    const md_cuda *cuda = state;
    MD_TRY(md_cuda_enter(cuda));
    return md_cuda_check(cuda, cuda->api.cuGraphLaunch(recording, cuda->streams[0]),
                         "cuGraphLaunch");
}

static void release_recording(void *state, void *recording) {
    const md_cuda *cuda = state;
    cuda->api.cuCtxSetCurrent(cuda->context);
    cuda->api.cuGraphExecDestroy(recording);
}

const md_gpu_driver md_cuda_driver = {
    .dialect = md_cuda_dialect,
    .stream_count = MD_GPU_STREAMS,
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .read = read_bytes,
    .wait = wait_for_stream,
    .compile = md_nvrtc_compile,
    .load = load,
    .launch = launch,
    .mark = mark,
    .await = await,
    .release_event = release_event,
    .start_recording = start_recording,
    .end_recording = end_recording,
    .replay = replay,
    .release_recording = release_recording,
    .open_products = md_cublas_open,
    .multiply = md_cublas_multiply,
};
