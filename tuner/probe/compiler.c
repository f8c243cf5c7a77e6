/* Compiles one small kernel with NVRTC. The tuner's pool would time its own processes and cache. */
#include "tuner/probe/compiler.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/toolkit.h"

#define FUNCTIONS(X)       \
    X(nvrtcVersion)        \
    X(nvrtcGetErrorString) \
    X(nvrtcCreateProgram)  \
    X(nvrtcDestroyProgram) \
    X(nvrtcCompileProgram) \
    X(nvrtcGetPTXSize)     \
    X(nvrtcGetPTX)
#define POINTER(name) __typeof__(name) *(name);
#define ENTRY(name) {#name, offsetof(library, name)},

typedef struct {
    FUNCTIONS(POINTER)
    bool has_cache;
} library;

static const char source[] = "extern \"C\" __global__ void " AT_PROBE_COMPILED_KERNEL
                             "(float a, const float *x, float *y, unsigned n)\n"
                             "{\n"
                             "    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                             "    if (i < n) y[i] += a * x[i];\n"
                             "}\n";

static at_status load(library *nvrtc, at_error *error)
{
    static const at_library_function functions[] = {FUNCTIONS(ENTRY)};
    char name[64];
    snprintf(name, sizeof name, "libnvrtc.so.%d", CUDA_VERSION / 1000);
    AT_TRY(at_toolkit_load(name, functions, AT_COUNT(functions), nvrtc, error));
    int major = 0;
    int minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->has_cache = major > 12 || minor >= 9;
    /* NVRTC asks the loader for this by name, and the loader may not know the directory. */
    snprintf(name, sizeof name, "libnvrtc-builtins.so.%d.%d", major, minor);
    return at_toolkit_load(name, NULL, 0, NULL, error);
}

at_status at_probe_compile(const at_gpu *gpu, at_probe_compilation *compilation, at_error *error)
{
    *compilation = (at_probe_compilation){0};
    const double start_s = at_now_s();
    library nvrtc;
    AT_TRY(load(&nvrtc, error));
    char arch[32];
    snprintf(arch, sizeof arch, "-arch=sm_%d%d", gpu->major, gpu->minor);
    const char *const options[] = {arch, "--no-cache"};
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, source, NULL, 0, NULL, NULL);
    if (result == NVRTC_SUCCESS) {
        result = nvrtc.nvrtcCompileProgram(program, nvrtc.has_cache ? 2 : 1, options);
    }
    compilation->time_us = (at_now_s() - start_s) * 1e6;
    size_t size_bytes = 0;
    if (result == NVRTC_SUCCESS) {
        result = nvrtc.nvrtcGetPTXSize(program, &size_bytes);
    }
    if (result == NVRTC_SUCCESS) {
        compilation->ptx = at_allocate(size_bytes, 1);
        result = nvrtc.nvrtcGetPTX(program, compilation->ptx);
    }
    nvrtc.nvrtcDestroyProgram(&program);
    return result == NVRTC_SUCCESS
               ? AT_OK
               : at_fail(error, AT_SYSTEM, "NVRTC failed: %s", nvrtc.nvrtcGetErrorString(result));
}
