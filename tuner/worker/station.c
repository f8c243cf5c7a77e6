/* Sets up and takes down what the worker holds. */
#include "tuner/worker/station.h"

#include <string.h>

#include "base/clock.h"
#include "metrics/device.h"

at_status at_station_describe(at_station *station, at_error *error)
{
    if (station->device_count > 0) {
        return AT_OK;
    }
    const double start_s = at_now_s();
    int count = 0;
    AT_TRY(at_device_describe(station->device, &station->stream.gpu, &count, error));
    at_trace_since("driver", start_s);
    station->device_count = count;
    return AT_OK;
}

static cudaError_t create_context(at_station *station)
{
    const double start_s = at_now_s();
    AT_CUDA_TRY(cudaSetDevice(station->device));
    at_trace_since("context", start_s);
    AT_CUDA_TRY(cudaStreamCreateWithFlags(&station->stream.handle, cudaStreamNonBlocking));
    void *memory = NULL;
    AT_CUDA_TRY(cudaMalloc(&memory, sizeof *station->findings));
    station->findings = memory;
    AT_CUDA_TRY(cudaMemsetAsync(memory, 0, sizeof *station->findings, station->stream.handle));
    /* With unified addressing, mapped memory has the same address on the device. */
    AT_CUDA_TRY(cudaHostAlloc(&memory, AT_LANES * sizeof(at_published), cudaHostAllocMapped));
    memset(memory, 0, AT_LANES * sizeof(at_published));
    for (size_t i = 0; i < AT_LANES; i++) {
        at_lane *lane = &station->lanes[i];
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

static cudaError_t load_helpers(at_station *station)
{
    at_stream *stream = &station->stream;
    AT_CUDA_TRY(at_stream_load_helpers(stream));
    AT_CUDA_TRY(at_stream_flush(stream));
    return at_gate_create(&station->gate, &stream->driver, stream->handle, flush, stream);
}

at_status at_station_wake(at_station *station, at_error *error)
{
    if (station->has_context) {
        return AT_OK;
    }
    AT_TRY(at_station_describe(station, error));
    AT_TRY(at_driver_load(&station->stream.driver, error));
    if (at_cuda_status(create_context(station), "create a context on the GPU", error) != AT_OK) {
        return at_fail(error, AT_NO_GPU,
                       "%s. nvidia-smi shows whether other processes hold the GPU or its memory.",
                       error->message);
    }
    station->monitor = at_monitor_start(station->stream.gpu.uuid);
    AT_TRY(at_cuda_status(load_helpers(station), "set up the checking kernels", error));
    station->has_context = true;
    return AT_OK;
}

at_status at_station_begin(at_station *station, const at_request *request, at_error *error)
{
    AT_TRY(at_station_wake(station, error));
    station->buffers.seed = request->seed;
    station->warm_cache = request->warm_cache;
    return AT_OK;
}

void at_station_end(at_station *station)
{
    for (size_t i = 0; i < station->modules.count; i++) {
        if (station->modules.items[i].handle) {
            station->stream.driver.cuModuleUnload(station->modules.items[i].handle);
        }
    }
    at_buffers_free(&station->buffers, &station->stream);
    at_arena_free(&station->arena);
    station->modules.count = 0;
    station->runnables.count = 0;
    station->inputs_were_damaged = false;
}
