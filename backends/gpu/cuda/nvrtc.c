/* Compiles kernels for the card at hand. */
#include "backends/gpu/cuda/cuda.h"
#include "base/number.h"

/* Products and sums are fused only where a kernel says so, as on OpenCL. */
static const char arithmetic_option[] = "--fmad=false";

#define SYMBOL(name) MD_SYMBOL(md_nvrtc_api, name)
static const md_symbol symbols[] = {
    SYMBOL(nvrtcVersion),
    SYMBOL(nvrtcGetErrorString),
    SYMBOL(nvrtcGetNumSupportedArchs),
    SYMBOL(nvrtcGetSupportedArchs),
    SYMBOL(nvrtcCreateProgram),
    SYMBOL(nvrtcDestroyProgram),
    SYMBOL(nvrtcCompileProgram),
    SYMBOL(nvrtcGetProgramLogSize),
    SYMBOL(nvrtcGetProgramLog),
    SYMBOL(nvrtcGetCUBINSize),
    SYMBOL(nvrtcGetCUBIN),
    SYMBOL(nvrtcGetPTXSize),
    SYMBOL(nvrtcGetPTX),
    {0},
};
_Static_assert((MD_COUNT_OF(symbols) - 1) * sizeof(void *) == sizeof(md_nvrtc_api), "all bound");

static md_status check(const md_cuda *cuda, unsigned code, const char *function) {
    return code ? md_error(MD_ERR_IO, "%s: %s", function, cuda->nvrtc.nvrtcGetErrorString(code))
                : MD_OK;
}

/* A card that is newer than the compiler gets PTX, which its driver compiles. */
static md_status choose_target(md_cuda *cuda) {
    int count, best = 0, *known;
    MD_TRY(check(cuda, cuda->nvrtc.nvrtcGetNumSupportedArchs(&count), "nvrtcGetNumSupportedArchs"));
    MD_NEW(cuda->arena, known, (size_t)count);
    MD_TRY(check(cuda, cuda->nvrtc.nvrtcGetSupportedArchs(known), "nvrtcGetSupportedArchs"));
    for (int i = 0; i < count; i++)
        if (known[i] <= cuda->architecture && known[i] > best)
            best = known[i];
    if (best == 0)
        return md_error(MD_ERR_NOT_FOUND, "sm_%d is too old for the NVRTC that is installed",
                        cuda->architecture);
    cuda->targets_ptx = best != cuda->architecture;
    md_format(cuda->target_option, sizeof cuda->target_option, "--gpu-architecture=%s_%d",
              cuda->targets_ptx ? "compute" : "sm", best);
    return MD_OK;
}

md_status md_nvrtc_open(md_cuda *cuda) {
    static const md_symbol none[] = {{0}};
    md_str folder, builtins;
    int major, minor;
    MD_TRY_IN(md_cuda_load_library(cuda, "nvrtc", symbols, &cuda->nvrtc, &folder),
              "NVRTC is missing");
    MD_TRY(check(cuda, cuda->nvrtc.nvrtcVersion(&major, &minor), "nvrtcVersion"));
    /* NVRTC asks for this by its bare name, which finds it once it is loaded. */
    MD_TRY(md_str_format(cuda->arena, &builtins, "%slibnvrtc-builtins.so.%d.%d", folder.data, major,
                         minor));
    MD_TRY(md_status_forgive(md_library_load(builtins.data, none, NULL)));
    MD_TRY(choose_target(cuda));
    return md_str_format(cuda->arena, &cuda->identity, "NVRTC %d.%d %s %s", major, minor,
                         cuda->target_option, arithmetic_option);
}

static md_status explain(const md_cuda *cuda, md_arena *arena, md_nvrtc_program program,
                         unsigned code) {
    size_t size = 0;
    char *log;
    cuda->nvrtc.nvrtcGetProgramLogSize(program, &size);
    MD_NEW(arena, log, size + 1);
    if (size > 0)
        cuda->nvrtc.nvrtcGetProgramLog(program, log);
    return md_error(MD_ERR_IO, "%s: %.*s", cuda->nvrtc.nvrtcGetErrorString(code),
                    MD_STR_ARG(md_str_trim(md_str_of(log))));
}

static md_status build(const md_cuda *cuda, md_arena *arena, md_nvrtc_program program,
                       md_str *out_binary) {
    const md_nvrtc_api *nvrtc = &cuda->nvrtc;
    const char *const options[] = {cuda->target_option, arithmetic_option};
    unsigned code = nvrtc->nvrtcCompileProgram(program, MD_COUNT_OF(options), options);
    if (code)
        return explain(cuda, arena, program, code);
    size_t size; /* That of PTX counts its NUL. */
    char *binary;
    code = (cuda->targets_ptx ? nvrtc->nvrtcGetPTXSize : nvrtc->nvrtcGetCUBINSize)(program, &size);
    MD_TRY(check(cuda, code, "measuring the binary"));
    MD_NEW(arena, binary, size);
    *out_binary = (md_str){binary, size};
    code = (cuda->targets_ptx ? nvrtc->nvrtcGetPTX : nvrtc->nvrtcGetCUBIN)(program, binary);
    return check(cuda, code, "reading the binary");
}

md_status md_nvrtc_compile(void *state, md_arena *arena, md_str source, md_str *out_binary) {
    const md_cuda *cuda = state;
    md_nvrtc_program program;
    MD_TRY(check(cuda,
                 cuda->nvrtc.nvrtcCreateProgram(&program, source.data, "kernel.cu", 0, NULL, NULL),
                 "nvrtcCreateProgram"));
    md_status status = build(cuda, arena, program, out_binary);
    cuda->nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
