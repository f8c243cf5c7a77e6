/* A trial's first launch: ungated, since it may load code, and with its output checked in full. */
#include <math.h>

#include "tuner/check/tolerance.h"
#include "tuner/worker/inspection.h"
#include "tuner/worker/judgement.h"
#include "tuner/worker/requests.h"

/* Restores the buffers, and learns what must be unchanged afterwards. */
static bool stage(at_station *station, at_runnable *runnable, bool is_reference,
                  at_verdict *verdict)
{
    at_buffers *buffers = &station->buffers;
    if (!at_station_succeeded(
            station, at_station_stage(station, runnable, &station->lanes[0], false), verdict)) {
        return false;
    }
    if (!buffers->inputs_digested) {
        buffers->inputs_digested = at_station_digest(station, runnable, at_inspect_inputs,
                                                     &buffers->input_digest, verdict);
    }
    /* A reference is about to write the copies. */
    if (!buffers->copies_digested && !is_reference) {
        buffers->copies_digested = at_station_digest(station, runnable, at_inspect_copies,
                                                     &buffers->copies_digest, verdict);
    }
    runnable->input_digest = buffers->input_digest;
    return verdict->status == AT_CONFIG_OK;
}

static cudaError_t enqueue_inspection(at_station *station, const at_runnable *runnable,
                                      at_lane *lane)
{
    AT_CUDA_TRY(
        at_inspect_outputs(runnable, &station->stream, &station->buffers, station->findings));
    AT_CUDA_TRY(at_inspect_inputs(&runnable->sent.plan, &station->stream, &station->buffers,
                                  station->findings));
    return at_station_publish(station, runnable, lane);
}

static cudaError_t enqueue_launch(at_station *station, const at_runnable *runnable,
                                  bool is_reference, at_lane *lane)
{
    AT_CUDA_TRY(at_station_time(station, runnable, lane));
    if (is_reference) {
        /* It is then compared with itself, which finds NaN and what it left unwritten. */
        AT_CUDA_TRY(
            at_buffers_keep_as_expected(&station->buffers, &station->stream, &runnable->sent.plan));
    }
    return enqueue_inspection(station, runnable, lane);
}

/* Sets the absolute tolerances. Returns whether a test failed that a wider one may now pass. */
static bool learn_tolerances(const at_station *station, at_runnable *runnable,
                             const at_findings *findings)
{
    bool worth_again = false;
    for (size_t test = 0; test < at_test_count(runnable); test++) {
        const double atol = at_absolute_tolerance(
            &runnable->sent.plan, at_test_precision(runnable, &station->buffers, test),
            &findings->tests[test]);
        worth_again |= findings->tests[test].failures > 0 && atol > runnable->atols[test];
        runnable->atols[test] = atol;
    }
    return worth_again;
}

static void launch_and_judge(at_station *station, at_runnable *runnable, bool is_reference,
                             double timeout_s, at_check *check)
{
    at_verdict *verdict = &check->verdict;
    at_lane *lane = &station->lanes[0];
    const at_findings *findings = &lane->published->findings;
    /* The data's scale is not known before the first look, which is therefore the strictest. */
    learn_tolerances(station, runnable, &(at_findings){0});
    if (!stage(station, runnable, is_reference, verdict) ||
        !at_station_succeeded(station, enqueue_launch(station, runnable, is_reference, lane),
                              verdict) ||
        !at_station_await_launch(station, lane, timeout_s, verdict) ||
        !at_station_await_findings(station, lane, verdict)) {
        return;
    }
    check->time_us = fmax(at_lane_time_us(lane), 0);
    if (learn_tolerances(station, runnable, findings) &&
        (!at_station_succeeded(station, enqueue_inspection(station, runnable, lane), verdict) ||
         !at_station_await_findings(station, lane, verdict))) {
        return;
    }
    at_judge(runnable, &station->buffers, findings, true, verdict);
    /* A stray write may have reached more than the guard. */
    station->spent |= findings->guard_complement != 0;
    runnable->output_digest = findings->output_digest;
}

at_status at_station_check(at_station *station, at_runnable *runnable, bool is_reference,
                           double timeout_s, at_check *check, at_error *error)
{
    at_verdict *verdict = &check->verdict;
    runnable->verified = false;
    const cudaError_t placed =
        at_buffers_place(&station->buffers, &station->stream, &runnable->sent.plan);
    if (placed == cudaErrorAlreadyMapped) {
        station->misplaced = station->spent = true;
        at_verdict_set(verdict, AT_CONFIG_LAUNCH_FAILED,
                       "its memory cannot be restored, since the driver has other uses for the "
                       "addresses that it had in the program");
    }
    if (verdict->status != AT_CONFIG_OK || !at_station_succeeded(station, placed, verdict)) {
        return AT_OK;
    }
    const cudaError_t code = at_runnable_load(runnable, &station->stream, station->modules.items,
                                              &station->arena, check);
    if (!at_station_succeeded(station, code, verdict) || verdict->status != AT_CONFIG_OK) {
        return AT_OK;
    }
    AT_TRY(at_buffers_reserve(&station->buffers, &runnable->sent.plan, is_reference,
                              &station->pulse, verdict, error));
    if (verdict->status != AT_CONFIG_OK) {
        return AT_OK;
    }
    launch_and_judge(station, runnable, is_reference, timeout_s, check);
    runnable->verified = verdict->status == AT_CONFIG_OK;
    if (!runnable->verified) {
        /* Launches before the one that was refused may still be running, for nobody knows how long.
         */
        station->spent |=
            verdict->status == AT_CONFIG_LAUNCH_FAILED && runnable->sent.plan.launch_count > 1;
        at_station_recover(station, runnable);
    }
    return AT_OK;
}

at_status at_station_ensure_checked(at_station *station, at_runnable *runnable, double timeout_s,
                                    at_verdict *verdict, at_error *error)
{
    if (runnable->verified) {
        /* Another plan that did not fit may have freed a buffer. */
        return at_buffers_reserve(&station->buffers, &runnable->sent.plan, false, &station->pulse,
                                  verdict, error);
    }
    at_check check = {0};
    at_pulse_send(&station->pulse);
    AT_TRY(at_station_check(station, runnable, false, timeout_s, &check, error));
    *verdict = check.verdict;
    return AT_OK;
}
