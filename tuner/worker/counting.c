/* Reads hardware counters for trials, in launches of their own that are never timed. */
#include <stdlib.h>

#include "tuner/worker/requests.h"

typedef struct {
    at_rig *rig;
    at_runnable *const *runnables;
    size_t count;
    size_t *positions; /* of each trial's first kernel, among all that a run launches */
    size_t launch_count;
} counted_run;

static cudaError_t run_all(void *context)
{
    counted_run *run = context;
    at_rig *rig = run->rig;
    const size_t first = rig->stream.launch_count;
    for (size_t i = 0; i < run->count; i++) {
        AT_CUDA_TRY(at_rig_stage(rig, run->runnables[i], NULL, true));
        run->positions[i] = rig->stream.launch_count - first;
        AT_CUDA_TRY(at_runnable_launch(run->runnables[i], &rig->stream, &rig->buffers));
        at_pulse_send(&rig->pulse);
    }
    run->launch_count = rig->stream.launch_count - first;
    return cudaStreamSynchronize(rig->stream.handle);
}

/* Refilling depends on what ran before, so every pass must follow the last trial. A rehearsal
 * then finds how many launches a pass makes. */
static cudaError_t rehearse(counted_run *run)
{
    at_rig *rig = run->rig;
    AT_CUDA_TRY(at_buffers_restore(&rig->buffers, &rig->stream,
                                   &run->runnables[run->count - 1]->sent.plan, false));
    return run_all(run);
}

at_status at_rig_count(at_rig *rig, at_runnable *const *runnables, const at_request *request,
                       double *values, at_error *error)
{
    AT_TRY(at_rig_wake(rig, error));
    for (size_t i = 0; i < request->trial_count; i++) {
        at_verdict verdict = {0};
        AT_TRY(at_rig_ensure_checked(rig, runnables[i], request->timeout_s, &verdict, error));
        if (verdict.status != AT_CONFIG_OK) {
            return at_fail(error, AT_NO_RESULT, "a configuration failed when launched for them: %s",
                           verdict.reason);
        }
    }
    if (!rig->profiler) {
        AT_TRY(at_profiler_open(&rig->stream.driver, rig->device, &rig->profiler, error));
    }
    counted_run run = {rig, runnables, request->trial_count,
                       at_allocate(request->trial_count, sizeof *run.positions), 0};
    at_status status = AT_NO_RESULT;
    if (run.count == 0 || at_cuda_status(rehearse(&run), "launch for them", error) == AT_OK) {
        const at_workload workload = {run_all, &run, run.launch_count, run.positions, run.count};
        status = at_profiler_read(rig->profiler, request->metrics, request->metric_count, &workload,
                                  values, error);
    }
    free(run.positions);
    return status;
}
