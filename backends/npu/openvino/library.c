/* Finds OpenVINO's C library, and binds its functions. docs/devices.md lists the places. */
#include "base/library.h"
#include "backends/npu/openvino/api.h"
#include "base/file.h"
#include "base/path.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char variable[] = "MDCONVERT_OPENVINO";
static const char library_name[] = "libopenvino_c.so";

/* Where the library lies under a folder of libraries, a Python environment, or a toolkit. */
static const char *const subfolders[] = {
    "",     "libs/",  "openvino/libs/",   "lib*/python3*/*-packages/openvino/libs/",
    "lib/", "lib64/", "lib/*-linux-gnu/", "runtime/lib/*/",
};

/* A folder's name is no pattern. */
static md_status escape(md_arena *arena, md_str folder, md_str *out_pattern) {
    char *pattern;
    MD_NEW(arena, pattern, 2 * folder.size + 1);
    *out_pattern = (md_str){pattern, 0};
    for (size_t i = 0; i < folder.size; i++) {
        if (strchr("*?[\\", folder.data[i]))
            pattern[out_pattern->size++] = '\\';
        pattern[out_pattern->size++] = folder.data[i];
    }
    return MD_OK;
}

/* Leaves *path alone if it is set, or if there is no library under `root`. */
static md_status look_under(md_arena *arena, md_str root, md_str *path) {
    MD_TRY(escape(arena, root, &root));
    for (size_t i = 0; i < MD_COUNT_OF(subfolders) && !path->size; i++) {
        md_str pattern;
        MD_TRY(md_str_format(arena, &pattern, "%s/%s%s*", root.data, subfolders[i], library_name));
        glob_t found;
        if (glob(pattern.data, 0, NULL, &found) != 0)
            continue;
        md_status status = md_str_copy(arena, md_str_of(found.gl_pathv[found.gl_pathc - 1]), path);
        globfree(&found);
        MD_TRY(status);
    }
    return MD_OK;
}

static md_str setting(const char *name) {
    return md_str_of(secure_getenv(name));
}

static md_status add_joined(md_arena *arena, md_str folder, const char *name, md_strs *roots) {
    md_str root;
    MD_TRY(md_str_join(arena, folder, "/", md_str_of(name), &root));
    if (folder.size)
        MD_PUSH(arena, roots, root);
    return MD_OK;
}

/* The environment of a Python script that runs us, which need not have been activated. */
static md_status add_caller(md_arena *arena, md_strs *roots) {
    char *command;
    md_str path;
    MD_NEW(arena, command, PATH_MAX);
    MD_TRY(md_str_format(arena, &path, "/proc/%d/cmdline", (int)getppid()));
    FILE *file = fopen(path.data, "re");
    if (!file)
        return MD_OK;
    md_str program = md_str_of(fgets(command, PATH_MAX, file));
    fclose(file);
    if (md_str_starts_with(md_path_name(program), "python"))
        MD_PUSH(arena, roots, md_path_folder(md_path_folder(program)));
    return MD_OK;
}

static md_status list_roots(md_arena *arena, md_strs *roots) {
    static const char *const environments[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "INTEL_OPENVINO_DIR"};
    for (size_t i = 0; i < MD_COUNT_OF(environments); i++)
        MD_PUSH(arena, roots, setting(environments[i]));
    for (md_str rest = setting("LD_LIBRARY_PATH"); rest.size;)
        MD_PUSH(arena, roots, md_str_cut(&rest, ':'));
    MD_TRY(add_caller(arena, roots));
    md_str program = {0};
    MD_TRY(md_status_forgive(md_file_real_path(arena, "/proc/self/exe", &program)));
    md_str prefix = md_path_folder(md_path_folder(program));
    MD_PUSH(arena, roots, prefix);
    /* A checkout's own environment, beside build/. In /tmp, say, it could be anyone's. */
    md_str marker;
    MD_TRY(md_path_join(arena, prefix, MD_STR("tests/requirements.txt"), &marker));
    if (md_file_kind_of(marker.data) == MD_FILE_REGULAR)
        MD_TRY(add_joined(arena, prefix, ".venv", roots));
    for (md_str rest = setting("PATH"); rest.size;) {
        md_str folder = md_str_cut(&rest, ':');
        if (md_str_is(md_path_name(folder), "bin"))
            MD_PUSH(arena, roots, md_path_folder(folder));
    }
    MD_TRY(add_joined(arena, setting("HOME"), ".local", roots));
    MD_PUSH(arena, roots, MD_STR("/usr/local"));
    MD_PUSH(arena, roots, MD_STR("/usr"));
    MD_PUSH(arena, roots, MD_STR("/opt/intel/openvino"));
    return MD_OK;
}

/* Code is never loaded from the current folder, where a downloaded model may lie. */
static bool is_searchable(md_str root) {
    return md_str_starts_with(root, "/") && !md_str_is(root, "/tmp");
}

static md_status find_library(md_arena *arena, md_str *out_path) {
    md_str chosen = setting(variable);
    *out_path = (md_str){0};
    if (chosen.size && md_file_kind_of(chosen.data) == MD_FILE_REGULAR)
        return md_file_real_path(arena, chosen.data, out_path);
    if (chosen.size) {
        MD_TRY(look_under(arena, chosen, out_path));
        return out_path->size ? MD_OK
                              : md_error(MD_ERR_NOT_FOUND, "%s is '%s', where there is no %s",
                                         variable, chosen.data, library_name);
    }
    md_strs roots = {0};
    MD_TRY(list_roots(arena, &roots));
    for (size_t i = 0; i < roots.count && !out_path->size; i++)
        if (is_searchable(roots.items[i]))
            MD_TRY(look_under(arena, roots.items[i], out_path));
    if (out_path->size)
        return MD_OK;
    return md_error(MD_ERR_NOT_FOUND,
                    "OpenVINO's %s was not found; run 'pip install openvino', and activate that "
                    "Python environment or set %s to its folder",
                    library_name, variable);
}

#define FUNCTION(name)                                                                             \
    { "ov_" #name, offsetof(md_openvino_api, name) }

static const md_symbol functions[] = {
    FUNCTION(get_last_err_msg),
    FUNCTION(free),
    FUNCTION(get_openvino_version),
    FUNCTION(version_free),
    FUNCTION(core_create),
    FUNCTION(core_free),
    FUNCTION(core_get_available_devices),
    FUNCTION(available_devices_free),
    FUNCTION(core_get_property),
    FUNCTION(core_set_property),
    FUNCTION(core_read_model),
    FUNCTION(model_free),
    FUNCTION(core_compile_model),
    FUNCTION(compiled_model_free),
    FUNCTION(compiled_model_create_infer_request),
    FUNCTION(infer_request_free),
    FUNCTION(infer_request_get_tensor),
    FUNCTION(infer_request_set_tensor),
    FUNCTION(infer_request_infer),
    FUNCTION(tensor_get_element_type),
    FUNCTION(tensor_get_byte_size),
    FUNCTION(tensor_create_from_host_ptr),
    FUNCTION(tensor_free),
    {0},
};
_Static_assert((MD_COUNT_OF(functions) - 1) * sizeof(void *) == sizeof(md_openvino_api),
               "all are bound");

md_status md_openvino_load(md_arena *arena, md_openvino_api *out_api) {
    md_str path;
    MD_TRY(find_library(arena, &path));
    void *library;
    MD_TRY_IN(md_library_open(path.data, &library), "OpenVINO's library cannot be loaded");
    const char *missing = md_library_bind(library, functions, out_api);
    if (missing)
        return md_error(MD_ERR_NOT_FOUND, "'%s' lacks %s: it is not OpenVINO, or is too old",
                        path.data, missing);
    return MD_OK;
}

/* A message starts with a line for each source file that the exception passed through. */
static md_str without_trace(md_str message) {
    message = md_str_trim(message);
    for (md_str rest = message; rest.size;) {
        md_str line = md_str_cut(&rest, '\n');
        if (!rest.size ||
            !(md_str_starts_with(line, "Exception from ") || md_str_starts_with(line, "Check '")))
            break;
        message = rest;
    }
    return message;
}

md_status md_openvino_check(const md_openvino_api *api, ov_status_e code, const char *what) {
    if (code == 0)
        return MD_OK;
    const char *message = api->get_last_err_msg();
    if (!message)
        return md_error(MD_ERR_IO, "OpenVINO could not %s: status %d", what, code);
    md_str reason = without_trace(md_str_of(message));
    md_status status = md_error(MD_ERR_IO, "OpenVINO could not %s: %.*s", what, MD_STR_ARG(reason));
    api->free(message);
    return status;
}
