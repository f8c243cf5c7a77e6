/* Sets up and takes down what the worker holds. */
#include "tuner/worker/bench.h"

#include <string.h>

#include "metrics/device.h"

at_status at_bench_describe(at_bench *bench, int *device_count, at_error *error)
{
    return at_device_describe(bench->device, &bench->stream.gpu, device_count, error);
}

static cudaError_t create_context(at_bench *bench)
{
    AT_CUDA_TRY(cudaSetDevice(bench->device));
    AT_CUDA_TRY(cudaStreamCreateWithFlags(&bench->stream.handle, cudaStreamNonBlocking));
    void *memory = NULL;
    AT_CUDA_TRY(cudaMalloc(&memory, sizeof *bench->findings));
    bench->findings = memory;
    AT_CUDA_TRY(cudaMemsetAsync(memory, 0, sizeof *bench->findings, bench->stream.handle));
    /* With unified addressing, mapped memory has the same address on the device. */
    AT_CUDA_TRY(cudaHostAlloc(&memory, AT_LANES * sizeof(at_published), cudaHostAllocMapped));
    memset(memory, 0, AT_LANES * sizeof(at_published));
    for (size_t i = 0; i < AT_LANES; i++) {
        at_lane *lane = &bench->lanes[i];
        lane->published = (at_published *)memory + i;
        AT_CUDA_TRY(cudaEventCreateWithFlags(&lane->ready, cudaEventDisableTiming));
        AT_CUDA_TRY(cudaEventCreate(&lane->start));
        AT_CUDA_TRY(cudaEventCreate(&lane->stop));
    }
    return cudaSuccess;
}

static cudaError_t flush(void *stream)
{
    return at_stream_flush(stream);
}

static cudaError_t load_helpers(at_bench *bench)
{
    at_stream *stream = &bench->stream;
    AT_CUDA_TRY(at_stream_load_helpers(stream));
    AT_CUDA_TRY(at_stream_flush(stream));
    return at_gate_create(&bench->gate, &stream->driver, stream->handle, flush, stream);
}

at_status at_bench_wake(at_bench *bench, at_error *error)
{
    if (bench->has_context) {
        return AT_OK;
    }
    int device_count = 0;
    AT_TRY(at_bench_describe(bench, &device_count, error));
    AT_TRY(at_driver_load(&bench->stream.driver, error));
    if (at_cuda_status(create_context(bench), "create a context on the GPU", error) != AT_OK) {
        return at_fail(error, AT_NO_GPU,
                       "%s. nvidia-smi shows whether other processes hold the GPU or its memory.",
                       error->message);
    }
    bench->monitor = at_monitor_start(bench->stream.gpu.uuid);
    AT_TRY(at_cuda_status(load_helpers(bench), "set up the checking kernels", error));
    bench->has_context = true;
    return AT_OK;
}

at_status at_bench_begin(at_bench *bench, const at_request *request, at_error *error)
{
    AT_TRY(at_bench_wake(bench, error));
    bench->buffers.seed = request->seed;
    bench->warm_cache = request->warm_cache;
    return AT_OK;
}

void at_bench_end(at_bench *bench)
{
    for (size_t i = 0; i < bench->modules.count; i++) {
        if (bench->modules.items[i].handle) {
            bench->stream.driver.cuModuleUnload(bench->modules.items[i].handle);
        }
    }
    at_buffers_free(&bench->buffers);
    at_arena_free(&bench->arena);
    bench->modules.count = 0;
    bench->runnables.count = 0;
    bench->inputs_were_damaged = false;
}
