/* Takes samples in batches that are short enough to notice an interrupt or a deadline. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "tuner/engine/run.h"

#define BATCH_US 50000.0
enum { LONGEST_BATCH = 512 };

typedef struct {
    const at_trial *trials[LONGEST_BATCH];
    size_t positions[LONGEST_BATCH]; /* among the entries that were asked for */
    double times_us[LONGEST_BATCH];
    size_t count;
} batch;

/* The next entries from `first` on that still need a time. */
static void gather(batch *next, at_entry *const *entries, const double *times_us, size_t first,
                   size_t count)
{
    double total_us = 0;
    next->count = 0;
    for (size_t i = first; i < count && next->count < LONGEST_BATCH; i++) {
        if (!at_entry_is_usable(entries[i]) || !isnan(times_us[i])) {
            continue;
        }
        total_us += at_entry_rough_us(entries[i]);
        if (next->count > 0 && total_us > BATCH_US) {
            break;
        }
        next->trials[next->count] = &entries[i]->trial;
        next->positions[next->count++] = i;
    }
}

at_status at_tuning_sample(at_tuning *tuning, at_entry *const *entries, size_t count, bool record,
                           double deadline_s, double *times_us, at_error *error)
{
    const at_run *run = tuning->run;
    const at_session *session = &tuning->session;
    for (size_t i = 0; i < count; i++) {
        times_us[i] = NAN;
    }
    for (size_t i = 0; i < count; i++) {
        AT_TRY(at_entry_compile(tuning, entries[i], error));
    }
    batch next;
    for (gather(&next, entries, times_us, 0, count); next.count > 0;
         gather(&next, entries, times_us, next.positions[0], count)) {
        at_batch outcome = {0};
        AT_TRY(run->backend.type->sample(run->backend.state, next.trials, next.count,
                                         at_tuning_timeout_s(tuning), next.times_us, &outcome,
                                         error));
        for (size_t i = 0; i < outcome.timed; i++) {
            times_us[next.positions[i]] = next.times_us[i];
            if (record && run->job->recorder) {
                at_recorder_add(run->job->recorder, session->sizes, session->size_count,
                                next.trials[i]->params, session->parameter_count, next.times_us[i]);
            }
        }
        if (outcome.verdict.status != AT_CONFIG_OK) {
            at_entry *culprit = entries[next.positions[outcome.culprit]];
            at_entry_fail(tuning, culprit, outcome.verdict.status, outcome.verdict.reason);
            at_remember_entry(tuning, culprit);
        }
        if (at_interrupted()) {
            return at_fail(error, AT_INTERRUPTED, "interrupted");
        }
        if (at_now_s() > deadline_s) {
            break;
        }
    }
    return AT_OK;
}
