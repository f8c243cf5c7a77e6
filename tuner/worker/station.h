/* All that the worker holds, and the steps that checking, sampling and counting share. */
#pragma once

#include "base/trace.h"
#include "metrics/gate.h"
#include "metrics/monitor.h"
#include "metrics/profiler.h"
#include "tuner/worker/runnable.h"

/* Samples in flight. Enough to keep the GPU busy; too few to fill the driver's queue. */
enum { AT_LANES = 8 };

/* The events and the findings of one launch in flight. */
typedef struct {
    cudaEvent_t ready; /* the user's kernels may run from here */
    cudaEvent_t start;
    cudaEvent_t stop;
    at_published *published; /* mapped host memory */
    at_u64 serial;           /* it holds this one's findings once it shows this */
    double handed_s;         /* when the last of its work was enqueued */
} at_lane;

typedef struct {
    int device;
    int device_count; /* 0 until the device is described */
    bool has_context;
    at_stream stream;
    at_gate gate;
    at_monitor *monitor;
    at_profiler *profiler;
    at_findings *findings; /* on the device */
    at_lane lanes[AT_LANES];
    const at_lane *newest; /* the last to be published */
    at_u64 serial;
    at_pulse pulse;
    AT_ARRAY(at_period) busy; /* when the GPU was seen to have work, during this request */
    bool misplaced;           /* a capture's addresses are taken in this process */
    bool spent;               /* the context is ruined or suspect */

    /* The session's. */
    at_arena arena;
    bool warm_cache;
    bool inputs_were_damaged;
    at_buffers buffers;
    AT_ARRAY(at_device_module) modules;
    AT_ARRAY(at_runnable *) runnables; /* by trial id; NULL for those not sent */
} at_station;

/* Each does only what has not been done yet. */
at_status at_station_describe(at_station *station, at_error *error);
at_status at_station_wake(at_station *station, at_error *error);
at_status at_station_begin(at_station *station, const at_request *request, at_error *error);
void at_station_end(at_station *station);

/* Enqueues restoring the buffers and setting the cache's state. For a warm cache that takes a
 * launch of the trial, which only `rehearse` allows. The lane may be NULL. */
cudaError_t at_station_stage(at_station *station, const at_runnable *runnable, at_lane *lane,
                             bool rehearse);
/* Enqueues the timed launch. */
cudaError_t at_station_time(at_station *station, const at_runnable *runnable, at_lane *lane);
/* Enqueues moving the findings to the lane. */
cudaError_t at_station_publish(at_station *station, const at_runnable *runnable, at_lane *lane);

/* Wait for the lane's timed launch, and for its findings. False, with a verdict, on a fault or a
 * timeout. A launch whose findings have arrived is never blamed for a later one's fault. */
bool at_station_await_launch(at_station *station, const at_lane *lane, double timeout_s,
                             at_verdict *verdict);
bool at_station_await_findings(at_station *station, const at_lane *lane, at_verdict *verdict);
/* Runs one of inspection.h's digests alone and waits for it, in lane 1, which must be free. */
typedef cudaError_t at_digester(const at_plan *plan, at_stream *stream, const at_buffers *buffers,
                                at_findings *findings);
bool at_station_digest(at_station *station, const at_runnable *runnable, at_digester *digester,
                       at_u64 *digest, at_verdict *verdict);
/* After a failure that left the context working: distrusts the buffers, and gives the worker up if
 * a stray write has reached the copies that every later configuration depends on. */
void at_station_recover(at_station *station, const at_runnable *runnable);
/* False, with a verdict, unless `code` is cudaSuccess. */
bool at_station_succeeded(at_station *station, cudaError_t code, at_verdict *verdict);
/* NaN once the context is ruined. */
double at_lane_time_us(const at_lane *lane);
