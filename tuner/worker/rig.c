/* Sets up and takes down what the worker holds. */
#include "tuner/worker/rig.h"

#include <string.h>

#include "metrics/device.h"

at_status at_rig_describe(at_rig *rig, int *device_count, at_error *error)
{
    return at_device_describe(rig->device, &rig->stream.gpu, device_count, error);
}

static cudaError_t create_context(at_rig *rig)
{
    AT_CUDA_TRY(cudaSetDevice(rig->device));
    AT_CUDA_TRY(cudaStreamCreateWithFlags(&rig->stream.handle, cudaStreamNonBlocking));
    void *memory = NULL;
    AT_CUDA_TRY(cudaMalloc(&memory, sizeof *rig->findings));
    rig->findings = memory;
    AT_CUDA_TRY(cudaMemsetAsync(memory, 0, sizeof *rig->findings, rig->stream.handle));
    /* With unified addressing, mapped memory has the same address on the device. */
    AT_CUDA_TRY(cudaHostAlloc(&memory, AT_LANES * sizeof(at_published), cudaHostAllocMapped));
    memset(memory, 0, AT_LANES * sizeof(at_published));
    for (size_t i = 0; i < AT_LANES; i++) {
        at_lane *lane = &rig->lanes[i];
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

static cudaError_t load_helpers(at_rig *rig)
{
    at_stream *stream = &rig->stream;
    AT_CUDA_TRY(at_stream_load_helpers(stream));
    AT_CUDA_TRY(at_stream_flush(stream));
    return at_gate_create(&rig->gate, &stream->driver, stream->handle, flush, stream);
}

at_status at_rig_wake(at_rig *rig, at_error *error)
{
    if (rig->has_context) {
        return AT_OK;
    }
    int device_count = 0;
    AT_TRY(at_rig_describe(rig, &device_count, error));
    AT_TRY(at_driver_load(&rig->stream.driver, error));
    if (at_cuda_status(create_context(rig), "create a context on the GPU", error) != AT_OK) {
        return at_fail(error, AT_NO_GPU,
                       "%s. nvidia-smi shows whether other processes hold the GPU or its memory.",
                       error->message);
    }
    rig->monitor = at_monitor_start(rig->stream.gpu.uuid);
    AT_TRY(at_cuda_status(load_helpers(rig), "set up the checking kernels", error));
    rig->has_context = true;
    return AT_OK;
}

at_status at_rig_begin(at_rig *rig, const at_request *request, at_error *error)
{
    AT_TRY(at_rig_wake(rig, error));
    rig->buffers.seed = request->seed;
    rig->warm_cache = request->warm_cache;
    return AT_OK;
}

void at_rig_end(at_rig *rig)
{
    for (size_t i = 0; i < rig->modules.count; i++) {
        if (rig->modules.items[i].handle) {
            rig->stream.driver.cuModuleUnload(rig->modules.items[i].handle);
        }
    }
    at_buffers_free(&rig->buffers, &rig->stream);
    at_arena_free(&rig->arena);
    rig->modules.count = 0;
    rig->runnables.count = 0;
    rig->inputs_were_damaged = false;
}
