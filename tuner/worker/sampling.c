/* Times a batch of launches, each behind the gate, and checks the output of every one. */
#include <math.h>

#include "tuner/worker/inspection.h"
#include "tuner/worker/judgement.h"
#include "tuner/worker/requests.h"

/* Inputs up to this size are looked at after every launch. Larger ones, which would cost as much as
 * the launch, only at the end of a batch, until they are once found damaged. */
#define SMALL_INPUT_BYTES (32u << 20)

typedef struct {
    at_station *station;
    at_runnable *const *runnables;
    size_t count;
    double timeout_s;
    bool watch_inputs;
} batch_run;

static bool inspects_inputs(const batch_run *run, size_t entry)
{
    return run->watch_inputs || entry + 1 == run->count;
}

static cudaError_t enqueue_behind_gate(const batch_run *run, size_t entry)
{
    at_station *station = run->station;
    const at_runnable *runnable = run->runnables[entry];
    at_lane *lane = &station->lanes[entry % AT_LANES];
    AT_CUDA_TRY(at_gate_close(&station->gate));
    AT_CUDA_TRY(at_station_stage(station, runnable, lane, true));
    AT_CUDA_TRY(at_station_time(station, runnable, lane));
    AT_CUDA_TRY(
        at_inspect_outputs(runnable, &station->stream, &station->buffers, station->findings));
    if (inspects_inputs(run, entry)) {
        AT_CUDA_TRY(at_inspect_inputs(&runnable->sent.plan, &station->stream, &station->buffers,
                                      station->findings));
    }
    return at_station_publish(station, runnable, lane);
}

static bool await_entry(const batch_run *run, size_t entry, at_verdict *verdict)
{
    const at_lane *lane = &run->station->lanes[entry % AT_LANES];
    return at_station_await_launch(run->station, lane, run->timeout_s, verdict) &&
           at_station_await_findings(run->station, lane, verdict);
}

/* Runs the entries until one fails. Returns how many were enqueued. */
static size_t run_until_failure(const batch_run *run, double *times_us, at_batch *batch)
{
    at_station *station = run->station;
    at_verdict *verdict = &batch->verdict;
    size_t enqueued = 0;
    cudaError_t code = cudaSuccess;
    for (size_t entry = 0; entry < run->count && verdict->status == AT_CONFIG_OK; entry++) {
        while (code == cudaSuccess && enqueued < AT_MIN(entry + AT_LANES, run->count)) {
            code = enqueue_behind_gate(run, enqueued);
            at_gate_open(&station->gate);
            enqueued += code == cudaSuccess;
        }
        batch->culprit = entry;
        /* An error while enqueueing may be an earlier entry's fault, so those are heard first. */
        if (entry == enqueued) {
            at_station_succeeded(station, code, verdict);
            station->spent = true;
        } else if (await_entry(run, entry, verdict)) {
            const at_lane *lane = &station->lanes[entry % AT_LANES];
            const at_findings *findings = &lane->published->findings;
            at_judge(run->runnables[entry], &station->buffers, findings,
                     inspects_inputs(run, entry), verdict);
            station->spent |= findings->guard_complement != 0;
            times_us[entry] = at_lane_time_us(lane);
            batch->timed +=
                verdict->status == AT_CONFIG_OK && batch->timed == entry && !isnan(times_us[entry]);
        }
        at_pulse_send(&station->pulse);
    }
    return enqueued;
}

/* After a wrong result: lets what is still in flight finish, and says whether the inputs are whole.
 */
static bool inputs_survived(const batch_run *run, size_t culprit, size_t enqueued)
{
    at_station *station = run->station;
    at_verdict ignored = {0};
    for (size_t entry = culprit + 1; entry < enqueued && !station->spent; entry++) {
        await_entry(run, entry, &ignored);
    }
    const at_runnable *last = run->runnables[enqueued - 1];
    at_u64 digest = 0;
    return station->spent ||
           (at_station_digest(station, last, at_inspect_inputs, &digest, &ignored) &&
            digest == last->input_digest);
}

static bool has_small_inputs(const at_plan *plan)
{
    size_t total_bytes = 0;
    for (size_t i = 0; i < plan->buffer_count; i++) {
        total_bytes += plan->buffers[i].role == AT_ROLE_IN ? at_buffer_bytes(&plan->buffers[i]) : 0;
    }
    return total_bytes <= SMALL_INPUT_BYTES;
}

at_status at_station_sample(at_station *station, at_runnable *const *runnables, size_t count,
                            double timeout_s, double *times_us, at_batch *batch, at_error *error)
{
    for (size_t i = 0; i < count; i++) {
        AT_TRY(at_station_ensure_checked(station, runnables[i], timeout_s, &batch->verdict, error));
        if (batch->verdict.status != AT_CONFIG_OK) {
            batch->culprit = i;
            return AT_OK;
        }
    }
    for (;;) {
        const batch_run run = {station, runnables, count, timeout_s,
                               count == 1 || station->inputs_were_damaged ||
                                   has_small_inputs(&runnables[0]->sent.plan)};
        *batch = (at_batch){0};
        const size_t enqueued = run_until_failure(&run, times_us, batch);
        if (batch->verdict.status == AT_CONFIG_OK) {
            return AT_OK;
        }
        const bool survived = station->spent || inputs_survived(&run, batch->culprit, enqueued);
        at_station_recover(station, runnables[batch->culprit]);
        if (survived || run.watch_inputs) {
            return AT_OK;
        }
        /* Any earlier entry may have damaged them, so nobody is blamed until it happens in view. */
        station->inputs_were_damaged = true;
    }
}
