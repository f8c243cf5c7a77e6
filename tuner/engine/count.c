/* Reads counters for the timed configurations: the winner and the baselines, then the fastest. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tuner/engine/run.h"

#define AUTOMATIC_LIMIT_S 5.0
#define CHUNK_S 1.5
enum { LONGEST_CHUNK = 128 };

/* Several passes, one of them instrumented, and a fixed cost for each. */
static double expected_cost_s(const at_entry *entry)
{
    return 0.01 + 12e-6 * entry->config.estimate.time_us;
}

static int rank(const at_entry *entry, const at_entry *best)
{
    if (entry == best) {
        return 0;
    }
    return entry->config.is_default || entry->config.is_suggestion ? 1 : 2;
}

static int by_interest(const void *left, const void *right, void *best)
{
    const at_entry *a = *(at_entry *const *)left;
    const at_entry *b = *(at_entry *const *)right;
    if (rank(a, best) != rank(b, best)) {
        return rank(a, best) - rank(b, best);
    }
    return (at_entry_rough_us(a) > at_entry_rough_us(b)) -
           (at_entry_rough_us(a) < at_entry_rough_us(b));
}

static at_status count_chunk(at_tuning *tuning, at_entry *const *entries, size_t count,
                             at_error *error)
{
    const at_run *run = tuning->run;
    const size_t counter_count = run->result->counter_count;
    const at_trial *trials[LONGEST_CHUNK];
    at_entry *counted[LONGEST_CHUNK];
    size_t length = 0;
    double slowest_s = 0;
    for (size_t i = 0; i < count; i++) {
        AT_TRY(at_entry_compile(tuning, entries[i], error));
        if (at_entry_is_usable(entries[i])) {
            trials[length] = &entries[i]->trial;
            counted[length++] = entries[i];
            slowest_s = fmax(slowest_s, expected_cost_s(entries[i]));
        }
    }
    double *values = at_arena_allocate(&tuning->arena, length * counter_count, sizeof *values);
    AT_TRY(run->backend.type->count(run->backend.state, trials, length, run->counters,
                                    counter_count, at_tuning_timeout_s(tuning) + slowest_s, values,
                                    error));
    for (size_t i = 0; i < length; i++) {
        counted[i]->config.counters = values + i * counter_count;
    }
    return AT_OK;
}

static at_status count_in_order(at_tuning *tuning, const at_entries *timed, at_error *error)
{
    const at_run *run = tuning->run;
    const bool limited = run->pool && run->job->counters == AT_COUNTERS_AUTO;
    const double deadline_s =
        limited ? fmin(at_now_s() + AUTOMATIC_LIMIT_S, tuning->deadline_s) : INFINITY;
    for (size_t done = 0; done < timed->count;) {
        AT_TRY(at_tuning_report(tuning, AT_STAGE_COUNTING, done, timed->count, error));
        const double left_s = deadline_s - at_now_s();
        size_t count = 0;
        for (double cost_s = 0; count < LONGEST_CHUNK && done + count < timed->count; count++) {
            cost_s += expected_cost_s(timed->items[done + count]);
            if (cost_s > left_s || (count > 0 && cost_s > CHUNK_S)) {
                break;
            }
        }
        if (count == 0) {
            return done > 0 ? AT_OK
                            : at_fail(error, AT_NO_RESULT,
                                      "reading them would take longer than the time allowed; "
                                      "--counters all reads them anyway.");
        }
        AT_TRY(count_chunk(tuning, timed->items + done, count, error));
        done += count;
    }
    return AT_OK;
}

at_status at_count(at_tuning *tuning, at_error *error)
{
    at_result *result = tuning->run->result;
    if (result->counter_count == 0 || !tuning->best) {
        return AT_OK;
    }
    at_entries timed = {0};
    for (size_t i = 0; i < tuning->entries.count; i++) {
        if (at_entry_is_timed(tuning->entries.items[i])) {
            AT_APPEND(timed, tuning->entries.items[i]);
        }
    }
    if (timed.count > 1) {
        qsort_r(timed.items, timed.count, sizeof *timed.items, by_interest, tuning->best);
    }
    const at_status status = count_in_order(tuning, &timed, error);
    free(timed.items);
    if (status == AT_OK || status == AT_INTERRUPTED) {
        return status;
    }
    /* The pick does not depend on counters, so nothing that befalls them may cost it. */
    result->counters_missing = at_arena_text(&result->arena, error->message);
    return AT_OK;
}
