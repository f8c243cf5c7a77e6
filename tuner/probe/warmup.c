/* The warmup experiment: what a process's first launch pays that later ones do not. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tuner/probe/compiler.h"
#include "tuner/probe/rig.h"

enum { PROCESSES = 3, LATER_LOADS = 4, LATER_LAUNCHES = 50, READS = 10 };

/* The series are "KEY/first/us" and "KEY/later/us". */
typedef struct {
    const char *key;
    const char *name;
    bool always_paid; /* also by a program that ships machine code */
} stage;

static const stage stages[] = {{"driver", "driver start", true},
                               {"context", "context", true},
                               {"compile", "compile with NVRTC", false},
                               {"jit", "JIT from PTX", false},
                               {"load", "module load", true},
                               {"launch", "empty launch, to its end", true},
                               {"cache", "reading L2/4: cold, warm", false}};

static cudaError_t time_jit(at_rig *rig, const char *ptx, const char *when)
{
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    const double start_s = at_now_s();
    AT_CUDA_TRY(rig->driver.cuModuleLoadData(&module, ptx));
    AT_CUDA_TRY(rig->driver.cuModuleGetFunction(&kernel, module, AT_PROBE_COMPILED_KERNEL));
    at_readings_add(rig->readings, (at_now_s() - start_s) * 1e6, "jit/%s/us", when);
    return (cudaError_t)rig->driver.cuModuleUnload(module);
}

/* A machine may lack NVRTC or the JIT, which leaves their rows empty and the others standing. */
static void time_compilers(at_rig *rig, const char *when)
{
    at_probe_compilation compilation;
    at_error ignored;
    if (at_probe_compile(&rig->gpu, &compilation, &ignored) == AT_OK) {
        at_readings_add(rig->readings, compilation.time_us, "compile/%s/us", when);
        (void)time_jit(rig, compilation.ptx, when);
    }
    free(compilation.ptx);
}

static cudaError_t time_later(at_rig *rig)
{
    double time_us = 0;
    for (int i = 0; i < LATER_LAUNCHES; i++) {
        AT_CUDA_TRY(at_rig_round_trip(rig, &time_us));
        at_readings_add(rig->readings, time_us, "launch/later/us");
    }
    for (int i = 0; i < LATER_LOADS; i++) {
        CUmodule module = NULL;
        CUfunction kernels[AT_WORK_KERNELS];
        AT_CUDA_TRY(at_rig_load(rig, &module, kernels, &time_us));
        AT_CUDA_TRY(rig->driver.cuModuleUnload(module));
        at_readings_add(rig->readings, time_us, "load/later/us");
    }
    return cudaSuccess;
}

/* Reading twice its size from elsewhere empties L2, and leaves no dirty lines to pay for. */
static cudaError_t time_cache(at_rig *rig)
{
    const unsigned tiles = (unsigned)AT_MAX(rig->gpu.l2_bytes / 4 / AT_PROBE_TILE_BYTES, 1);
    const size_t size_bytes = (size_t)tiles * AT_PROBE_TILE_BYTES;
    void *memory = NULL;
    AT_CUDA_TRY(at_rig_allocate(rig, 9 * size_bytes, &memory));
    const at_work read = at_work_read(memory, tiles, 1);
    const at_work flush = at_work_read((char *)memory + size_bytes, 8 * tiles, 1);
    AT_CUDA_TRY(at_rig_sample(rig, &read, &flush, READS, "cache/first"));
    AT_CUDA_TRY(at_rig_sample(rig, &read, &read, READS, "cache/later"));
    return cudaFree(memory);
}

static at_status measure(at_rig *rig, at_error *error)
{
    at_readings_add(rig->readings, rig->first.driver_us, "driver/first/us");
    at_readings_add(rig->readings, rig->first.context_us, "context/first/us");
    at_readings_add(rig->readings, rig->first.load_us, "load/first/us");
    at_readings_add(rig->readings, rig->first.launch_us, "launch/first/us");
    AT_TRY(at_cuda_status(time_later(rig), "time later launches", error));
    AT_TRY(at_cuda_status(time_cache(rig), "time a cold cache", error));
    time_compilers(rig, "first");
    time_compilers(rig, "later");
    return AT_OK;
}

static void conclude_start(const json_t *readings, at_sheet *sheet)
{
    double total_us = 0;
    double largest_us = 0;
    const char *largest = "";
    for (size_t i = 0; i < AT_COUNT(stages); i++) {
        const double time_us = at_readings_figure(readings, "%s/first/us", stages[i].key).value;
        total_us += stages[i].always_paid ? time_us : 0;
        if (stages[i].always_paid && time_us > largest_us) {
            largest_us = time_us;
            largest = stages[i].name;
        }
    }
    at_sheet_find(sheet, "first_launch_ms", total_us / 1e3,
                  "With compiled code the first launch ends after %.0f ms, of which the %s takes "
                  "%.0f%%; a later one after %.1f µs.",
                  total_us / 1e3, largest, 100 * largest_us / total_us,
                  at_readings_figure(readings, "launch/later/us").value);
}

static void conclude_compilers(const json_t *readings, at_sheet *sheet)
{
    const double compile_ms = at_readings_figure(readings, "compile/first/us").value / 1e3;
    const double jit_ms = at_readings_figure(readings, "jit/first/us").value / 1e3;
    if (isnan(compile_ms)) {
        at_sheet_find(sheet, "jit_ms", NAN,
                      "Compiling and JIT were not timed: NVRTC is missing or does not know this "
                      "GPU. Set CUDA_HOME to a toolkit that has it.");
    } else if (isnan(jit_ms)) {
        at_sheet_find(
            sheet, "jit_ms", NAN,
            "The JIT was not timed: the driver refused NVRTC's PTX, as one older than the "
            "toolkit does.");
    } else {
        at_sheet_find(sheet, "jit_ms", jit_ms,
                      "A small kernel shipped as source adds %.0f ms; as PTX, %.1f ms.", compile_ms,
                      jit_ms);
    }
}

static void conclude_cache(const json_t *readings, at_sheet *sheet)
{
    const at_figure cold = at_readings_figure(readings, "cache/first/us");
    const at_figure warm = at_readings_figure(readings, "cache/later/us");
    if (cold.low > warm.high) {
        at_sheet_find(sheet, "cold_cache_us", cold.value - warm.value,
                      "A cold cache adds %.1f µs to the read's %.1f.", cold.value - warm.value,
                      warm.value);
    } else {
        at_sheet_find(sheet, "cold_cache_us", NAN, "The data show no cost of a cold cache.");
    }
}

static void interpret(const json_t *readings, const at_gpu *gpu, at_sheet *sheet)
{
    (void)gpu;
    static const at_sheet_column columns[] = {
        {"stage", "stage", 0}, {"first_us", "first µs", 1}, {"later_us", "later µs", 1}, {0}};
    at_sheet_begin(
        sheet, "stages",
        at_sheet_format(sheet, "In %d fresh processes, with the compilers' caches off", PROCESSES),
        columns);
    for (size_t i = 0; i < AT_COUNT(stages); i++) {
        at_sheet_text(sheet, stages[i].name);
        at_sheet_figure(sheet, at_readings_figure(readings, "%s/first/us", stages[i].key));
        at_sheet_figure(sheet, at_readings_figure(readings, "%s/later/us", stages[i].key));
    }
    conclude_start(readings, sheet);
    conclude_compilers(readings, sheet);
    conclude_cache(readings, sheet);
}

const at_experiment at_warmup_experiment = {"warmup", "the first launch against later ones",
                                            PROCESSES, measure, interpret};
