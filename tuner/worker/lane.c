/* One launch in flight: enqueueing its steps, and waiting for them without ever blocking. */
#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "tuner/worker/inspection.h"
#include "tuner/worker/judgement.h"
#include "tuner/worker/station.h"

/* For our own kernels, which take as long as the data and the expectation make them. */
#define HELPER_TIMEOUT_S 120.0
#define SPINNING_S 0.003
#define NAP_S 0.0001

static cudaError_t restore(at_station *station, const at_runnable *runnable, bool poison)
{
    AT_CUDA_TRY(
        at_buffers_restore(&station->buffers, &station->stream, &runnable->sent.plan, poison));
    return at_runnable_set_symbols(runnable, &station->stream, &station->buffers);
}

cudaError_t at_station_stage(at_station *station, const at_runnable *runnable, at_lane *lane,
                             bool rehearse)
{
    AT_CUDA_TRY(restore(station, runnable, lane != NULL));
    if (lane) {
        AT_CUDA_TRY(cudaEventRecord(lane->ready, station->stream.handle));
    }
    if (!station->warm_cache) {
        return at_stream_flush(&station->stream);
    }
    if (!rehearse) {
        return cudaSuccess;
    }
    AT_CUDA_TRY(at_runnable_launch(runnable, &station->stream, &station->buffers));
    return restore(station, runnable, false);
}

cudaError_t at_station_time(at_station *station, const at_runnable *runnable, at_lane *lane)
{
    AT_CUDA_TRY(cudaEventRecord(lane->start, station->stream.handle));
    AT_CUDA_TRY(at_runnable_launch(runnable, &station->stream, &station->buffers));
    AT_CUDA_TRY(cudaEventRecord(lane->stop, station->stream.handle));
    return at_runnable_read_symbols(runnable, &station->stream, &station->buffers);
}

static bool has_findings(const at_lane *lane)
{
    const bool arrived = *(volatile const at_u64 *)&lane->published->serial == lane->serial;
    atomic_thread_fence(memory_order_acquire);
    return arrived;
}

/* The GPU has had all of the lane's work, and had not finished it by `seen_s`. Nothing else is
 * counted, so the timeline can understate the GPU's share but not the host's. */
static void note_busy(at_station *station, const at_lane *lane, double seen_s)
{
    at_monitor_mark_busy(station->monitor);
    at_period busy = {lane->handed_s, seen_s};
    while (station->busy.count > 0 &&
           busy.start_s <= station->busy.items[station->busy.count - 1].end_s) {
        busy.start_s = fmin(busy.start_s, station->busy.items[--station->busy.count].start_s);
    }
    AT_APPEND(station->busy, busy);
}

cudaError_t at_station_publish(at_station *station, const at_runnable *runnable, at_lane *lane)
{
    at_u64 size_bytes =
        offsetof(at_findings, tests) + at_test_count(runnable) * sizeof(at_test_findings);
    lane->serial = ++station->serial;
    const cudaError_t code =
        at_stream_run(&station->stream, station->stream.helpers[AT_HELPER_PUBLISH], 1, 1,
                      (void *[]){&station->findings, &size_bytes, &lane->published, &lane->serial});
    lane->handed_s = at_now_s();
    if (station->newest && station->newest != lane && !has_findings(station->newest)) {
        note_busy(station, station->newest, lane->handed_s);
    }
    station->newest = lane;
    return code;
}

/* Waits for the event, or for the findings if it is NULL. cudaErrorNotReady: time ran out. */
static cudaError_t await(at_station *station, const at_lane *lane, cudaEvent_t event,
                         double timeout_s)
{
    const double start_s = at_now_s();
    while (!has_findings(lane)) {
        const double waited_s = at_now_s() - start_s;
        const cudaError_t code =
            event ? cudaEventQuery(event) : cudaStreamQuery(station->stream.handle);
        if (has_findings(lane)) {
            return cudaSuccess;
        }
        if (code != cudaErrorNotReady || waited_s > timeout_s) {
            return code;
        }
        note_busy(station, lane, start_s + waited_s);
        at_pulse_send(&station->pulse);
        if (waited_s > SPINNING_S) {
            at_sleep_s(NAP_S);
        }
    }
    return cudaSuccess;
}

bool at_station_succeeded(at_station *station, cudaError_t code, at_verdict *verdict)
{
    if (code != cudaSuccess) {
        station->spent |= at_judge_error(code, verdict);
    }
    return code == cudaSuccess;
}

static bool await_helpers(at_station *station, const at_lane *lane, cudaEvent_t event,
                          at_verdict *verdict)
{
    const cudaError_t code = await(station, lane, event, HELPER_TIMEOUT_S);
    if (code == cudaErrorNotReady) {
        station->spent = true;
        at_verdict_set(verdict, AT_CONFIG_TIMED_OUT,
                       "checking its output took more than %.0f s; simplify 'expect', or use a "
                       "reference kernel",
                       HELPER_TIMEOUT_S);
    }
    return at_station_succeeded(station, code, verdict);
}

bool at_station_await_launch(at_station *station, const at_lane *lane, double timeout_s,
                             at_verdict *verdict)
{
    if (!await_helpers(station, lane, lane->ready, verdict)) {
        return false;
    }
    /* A warm cache's untimed launch comes before the start, and has the same time to finish. */
    cudaError_t code = await(station, lane, lane->start, timeout_s);
    if (code == cudaSuccess) {
        code = await(station, lane, lane->stop, timeout_s);
    }
    if (code == cudaErrorNotReady) {
        station->spent = true;
        at_verdict_set(verdict, AT_CONFIG_TIMED_OUT,
                       "it had not finished after %.3g s; if it is only slow, raise --timeout",
                       timeout_s);
    }
    return at_station_succeeded(station, code, verdict);
}

bool at_station_await_findings(at_station *station, const at_lane *lane, at_verdict *verdict)
{
    return await_helpers(station, lane, NULL, verdict);
}

bool at_station_digest(at_station *station, const at_runnable *runnable, at_digester *digester,
                       at_u64 *digest, at_verdict *verdict)
{
    at_lane *lane = &station->lanes[1];
    const cudaError_t code =
        digester(&runnable->sent.plan, &station->stream, &station->buffers, station->findings);
    if (!at_station_succeeded(station, code, verdict) ||
        !at_station_succeeded(station, at_station_publish(station, runnable, lane), verdict) ||
        !at_station_await_findings(station, lane, verdict)) {
        return false;
    }
    *digest = lane->published->findings.input_digest;
    return true;
}

void at_station_recover(at_station *station, const at_runnable *runnable)
{
    at_buffers *buffers = &station->buffers;
    at_verdict ignored = {0};
    at_u64 digest = 0;
    if (!station->spent && buffers->copies_digested) {
        station->spent =
            !at_station_digest(station, runnable, at_inspect_copies, &digest, &ignored) ||
            digest != buffers->copies_digest;
    }
    at_buffers_distrust(buffers);
}

double at_lane_time_us(const at_lane *lane)
{
    float time_ms = 0;
    if (cudaEventElapsedTime(&time_ms, lane->start, lane->stop) != cudaSuccess) {
        return NAN;
    }
    /* Events tick in steps of 32 ns, and the decisions need times above zero. */
    return fmax(1000.0 * time_ms, 0.032);
}
