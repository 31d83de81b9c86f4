/* The part of OpenVINO's C API that we call. It is declared here so that building needs no
 * OpenVINO, and tests/python/test_openvino.py holds it to the real headers. The numbers of element
 * types are left out on purpose, since they differ between releases. */
#ifndef MD_BACKENDS_NPU_OPENVINO_API_H
#define MD_BACKENDS_NPU_OPENVINO_API_H

#include "base/str.h"

#ifndef OPENVINO_C_API
typedef int ov_status_e; /* 0 is success. */
typedef unsigned ov_element_type_e;
typedef struct ov_core ov_core_t;
typedef struct ov_model ov_model_t;
typedef struct ov_compiled_model ov_compiled_model_t;
typedef struct ov_infer_request ov_infer_request_t;
typedef struct ov_tensor ov_tensor_t;

typedef struct {
    const char *buildNumber;
    const char *description;
} ov_version_t;

typedef struct {
    char **devices;
    size_t size;
} ov_available_devices_t;

typedef struct {
    int64_t rank;
    int64_t *dims;
} ov_shape_t;
#endif

/* Each is called ov_NAME in the library. */
typedef struct md_openvino_api {
    const char *(*get_last_err_msg)(void);
    void (*free)(const char *text);
    ov_status_e (*get_openvino_version)(ov_version_t *version);
    void (*version_free)(ov_version_t *version);
    ov_status_e (*core_create)(ov_core_t **core);
    void (*core_free)(ov_core_t *core);
    ov_status_e (*core_get_available_devices)(const ov_core_t *core, ov_available_devices_t *list);
    void (*available_devices_free)(ov_available_devices_t *list);
    ov_status_e (*core_get_property)(const ov_core_t *core, const char *device, const char *key,
                                     char **value);
    /* It reads one key and one value. */
    ov_status_e (*core_set_property)(const ov_core_t *core, const char *device, ...);
    ov_status_e (*core_read_model)(const ov_core_t *core, const char *path, const char *bin_path,
                                   ov_model_t **model);
    void (*model_free)(ov_model_t *model);
    ov_status_e (*core_compile_model)(const ov_core_t *core, const ov_model_t *model,
                                      const char *device, size_t property_count,
                                      ov_compiled_model_t **compiled, ...);
    void (*compiled_model_free)(ov_compiled_model_t *compiled);
    ov_status_e (*compiled_model_create_infer_request)(const ov_compiled_model_t *compiled,
                                                       ov_infer_request_t **request);
    void (*infer_request_free)(ov_infer_request_t *request);
    ov_status_e (*infer_request_get_tensor)(const ov_infer_request_t *request, const char *name,
                                            ov_tensor_t **tensor);
    ov_status_e (*infer_request_set_tensor)(ov_infer_request_t *request, const char *name,
                                            const ov_tensor_t *tensor);
    ov_status_e (*infer_request_infer)(ov_infer_request_t *request);
    ov_status_e (*tensor_get_element_type)(const ov_tensor_t *tensor, ov_element_type_e *type);
    ov_status_e (*tensor_get_byte_size)(const ov_tensor_t *tensor, size_t *size_bytes);
    ov_status_e (*tensor_create_from_host_ptr)(ov_element_type_e type, ov_shape_t shape, void *data,
                                               ov_tensor_t **tensor);
    void (*tensor_free)(ov_tensor_t *tensor);
} md_openvino_api;

/* Finds and loads the library, which then stays: its threads outlive any one device.
 * MD_ERR_NOT_FOUND says how to get it. */
MD_MUST_USE md_status md_openvino_load(md_arena *arena, md_openvino_api *out_api);

/* MD_OK for a call that succeeded, and otherwise "OpenVINO could not `what`: its reason". */
MD_MUST_USE md_status md_openvino_check(const md_openvino_api *api, ov_status_e code,
                                        const char *what);

#endif
