/* Opens one of OpenVINO's devices. Its memory is a staging area on the host, which OpenVINO reads
 * and writes in place if it can. */
#include "backends/npu/openvino/openvino.h"
#include "base/number.h"
#include "base/text.h"

static void close_core(void *state) {
    md_openvino *openvino = state;
    openvino->api.core_free(openvino->core);
}

static md_status open_core(md_arena *arena, md_openvino **out_openvino) {
    MD_NEW(arena, *out_openvino, 1);
    md_openvino *openvino = *out_openvino;
    MD_TRY(md_openvino_load(arena, &openvino->api));
    MD_TRY(md_openvino_check(&openvino->api, openvino->api.core_create(&openvino->core), "start"));
    return md_arena_defer(arena, close_core, openvino);
}

static md_status copy_names(md_arena *arena, ov_available_devices_t list, md_strs *names) {
    for (size_t i = 0; i < list.size; i++) {
        md_str name;
        MD_TRY(md_str_copy(arena, md_str_of(list.devices[i]), &name));
        MD_PUSH(arena, names, name);
    }
    return MD_OK;
}

static md_status list_present(md_arena *arena, const md_openvino *openvino, md_strs *names) {
    const md_openvino_api *api = &openvino->api;
    ov_available_devices_t list;
    MD_TRY(md_openvino_check(api, api->core_get_available_devices(openvino->core, &list),
                             "list its devices"));
    md_status status = copy_names(arena, list, names);
    api->available_devices_free(&list);
    return status;
}

static md_status list_variants(md_arena *arena, md_strs *out_names) {
    md_openvino *openvino;
    MD_TRY(open_core(arena, &openvino));
    MD_TRY(list_present(arena, openvino, out_names));
    for (size_t i = 0; i < out_names->count; i++)
        if (md_str_starts_with(out_names->items[i], "NPU"))
            return MD_OK;
    MD_PUSH(arena, out_names, MD_STR("NPU")); /* So that the list says why there is none. */
    return MD_OK;
}

static md_status refuse_absent(md_arena *arena, const md_openvino *openvino) {
    md_strs present = {0};
    md_text *text;
    MD_TRY(list_present(arena, openvino, &present));
    MD_TRY(md_text_create(arena, &text));
    for (size_t i = 0; i < present.count; i++)
        md_text_format(text, "%sopenvino:%s", i ? ", " : "", present.items[i].data);
    MD_TRY(md_text_status(text));
    return md_error(MD_ERR_NOT_FOUND,
                    "OpenVINO finds no device '%s', or no driver for it; it has %s",
                    openvino->target, present.count ? md_text_str(text).data : "none");
}

/* *out_value has no data if the device lacks that property. */
static md_status get_property(md_arena *arena, const md_openvino *openvino, const char *key,
                              md_str *out_value) {
    char *value;
    *out_value = (md_str){0};
    if (openvino->api.core_get_property(openvino->core, openvino->target, key, &value) != 0)
        return MD_OK;
    md_status status = md_str_copy(arena, md_str_trim(md_str_of(value)), out_value);
    openvino->api.free(value);
    return status;
}

static md_status set_property(const md_openvino *openvino, const char *key, const char *value) {
    const md_openvino_api *api = &openvino->api;
    MD_TRY_IN(
        md_openvino_check(api, api->core_set_property(openvino->core, openvino->target, key, value),
                          "set it"),
        "%s", key);
    return MD_OK;
}

static md_status configure(md_device *device, const md_openvino *openvino) {
    md_str capabilities;
    MD_TRY(get_property(device->arena, openvino, "OPTIMIZATION_CAPABILITIES", &capabilities));
    if (md_str_find(capabilities, MD_STR("FP32")) == MD_STR_NOT_FOUND) {
        device->computes_in = MD_FLOAT16;
        return MD_OK;
    }
    /* Left alone, it takes bfloat16 or float16 where the processor has them, and may quantise. */
    MD_TRY(set_property(openvino, "EXECUTION_MODE_HINT", "ACCURACY"));
    MD_TRY(set_property(openvino, "INFERENCE_PRECISION_HINT", "f32"));
    if (!md_str_starts_with(md_str_of(openvino->target), "CPU"))
        return MD_OK;
    /* Processes that run side by side would all pin themselves to the first cores. */
    MD_TRY(set_property(openvino, "ENABLE_CPU_PINNING", "NO"));
    md_digits threads;
    md_format(threads.text, sizeof threads.text, "%d", device->options.threads);
    return set_property(openvino, "INFERENCE_NUM_THREADS", threads.text);
}

static md_status describe(md_device *device, const md_openvino *openvino, md_str hardware) {
    const md_openvino_api *api = &openvino->api;
    ov_version_t version;
    MD_TRY(md_openvino_check(api, api->get_openvino_version(&version), "tell its version"));
    md_str build = md_str_of(version.buildNumber);
    md_str release = md_str_cut(&build, '-');
    md_status status =
        md_str_format(device->arena, &device->description, "%s, through OpenVINO %.*s",
                      hardware.data, MD_STR_ARG(release));
    api->version_free(&version);
    return status;
}

static md_status allocate(md_device *device, size_t size_bytes, void **out_memory) {
    MD_NEED(*out_memory = md_allocate(device->arena->allocator, size_bytes ? size_bytes : 1));
    return MD_OK;
}

static void release(md_device *device, void *memory) {
    md_release(device->arena->allocator, memory);
}

static md_dtype stored_as(const md_device *device, md_dtype dtype) {
    return md_openvino_type(dtype);
}

static md_status transfer(const md_step *step) {
    md_tensor source = step->inputs[0].array->tensor;
    md_tensor target = source;
    source.data = md_access_data(&step->inputs[0]);
    target.data = md_access_data(&step->outputs[0]);
    md_tensor *staged = step->kernel == step->device->upload ? &target : &source;
    staged->dtype = md_openvino_type(staged->dtype);
    md_openvino_convert(&target, &source);
    return MD_OK;
}

static md_status open_device(md_device *device, md_str variant) {
    static const md_kernel *const tables[] = {md_openvino_kernels, NULL};
    static const md_kernel upload = {"upload", .launch = transfer};
    static const md_kernel download = {"download", .launch = transfer};
    md_openvino *openvino;
    MD_TRY(open_core(device->arena, &openvino));
    MD_TRY(md_str_copy(device->arena, variant.size ? variant : MD_STR("NPU"), &variant));
    openvino->target = variant.data;
    /* AUTO and HETERO have a name and no list. They would hide what computes, and in what type. */
    md_str hardware;
    md_str instances;
    MD_TRY(get_property(device->arena, openvino, "FULL_DEVICE_NAME", &hardware));
    MD_TRY(get_property(device->arena, openvino, "AVAILABLE_DEVICES", &instances));
    if (!hardware.data || !instances.data)
        return refuse_absent(device->arena, openvino);
    MD_TRY(configure(device, openvino));
    MD_TRY(describe(device, openvino, hardware));

    MD_TRY(md_str_format(device->arena, &device->name, "openvino:%s", openvino->target));
    device->state = openvino;
    device->kernel_tables = tables;
    device->subgraph = &md_openvino_subgraph;
    device->stream_count = 1;
    device->allocate = allocate;
    device->release = release;
    device->upload = &upload;
    device->download = &download;
    device->stored_as = stored_as;
    return MD_OK;
}

const md_backend md_openvino_backend = {
    .name = "openvino",
    .kind = "npu",
    .open = open_device,
    .variants = list_variants,
};
