/* Stands in front of the real OpenVINO, and passes its CPU off as an NPU that has only float16.
 * The function that FAILING names is made to fail in OpenVINO's own way. */
#include "backends/npu/openvino/api.h"

#include <dlfcn.h>
#include <stdlib.h>

ov_status_e ov_core_get_property(const ov_core_t *core, const char *device, const char *key,
                                 char **value);
ov_status_e ov_core_compile_model(const ov_core_t *core, const ov_model_t *model,
                                  const char *device, size_t property_count,
                                  ov_compiled_model_t **compiled, ...);
ov_status_e ov_infer_request_infer(ov_infer_request_t *request);

static bool fails(const char *function) {
    return md_str_is(md_str_of(getenv("FAILING")), function);
}

ov_status_e ov_core_get_property(const ov_core_t *core, const char *device, const char *key,
                                 char **value) {
    md_openvino_api real = {.core_get_property = dlsym(RTLD_NEXT, __func__)};
    /* The NPU's plugin gives these even where there is no NPU. */
    bool is_own = strcmp(key, "OPTIMIZATION_CAPABILITIES") == 0;
    return real.core_get_property(core, is_own ? device : "CPU", key, value);
}

ov_status_e ov_core_compile_model(const ov_core_t *core, const ov_model_t *model,
                                  const char *device, size_t property_count,
                                  ov_compiled_model_t **compiled, ...) {
    md_openvino_api real = {.core_compile_model = dlsym(RTLD_NEXT, __func__)};
    return real.core_compile_model(core, model, fails("compile") ? "BROKEN" : "CPU", 0, compiled);
}

ov_status_e ov_infer_request_infer(ov_infer_request_t *request) {
    md_openvino_api real = {.infer_request_infer = dlsym(RTLD_NEXT, __func__)};
    return real.infer_request_infer(fails("infer") ? NULL : request);
}
