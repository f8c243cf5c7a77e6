/* Reads counters for the timed configurations: the winner and the baselines, then the fastest.
 * Only the winner and the baselines get the diagnostic ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tuner/engine/run.h"

#define AUTOMATIC_LIMIT_S 5.0
#define CHUNK_S 1.5
enum { LONGEST_CHUNK = 128 };
enum { WINNER, BASELINE, OTHER };

/* Some of the run's counters, which are read together. */
typedef struct {
    size_t first;
    size_t count;
    /* What they cost for one configuration: a fixed part, and a multiple of its time. */
    double fixed_s;
    double launches;
} counter_set;

static double expected_cost_s(counter_set set, const at_entry *entry)
{
    return set.fixed_s + set.launches * 1e-6 * entry->config.estimate.time_us;
}

static int rank(const at_entry *entry, const at_entry *best)
{
    if (entry == best) {
        return WINNER;
    }
    return entry->config.is_default || entry->config.is_suggestion ? BASELINE : OTHER;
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

static void keep_values(at_tuning *tuning, at_entry *entry, counter_set set, const double *values)
{
    const size_t count = tuning->run->result->counter_count;
    double *all = at_arena_allocate(&tuning->arena, count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i] = at_config_counter(&entry->config, i);
    }
    memcpy(all + set.first, values, set.count * sizeof *values);
    entry->config.counters = all;
}

static at_status count_chunk(at_tuning *tuning, counter_set set, at_entry *const *entries,
                             size_t count, at_error *error)
{
    const at_run *run = tuning->run;
    const at_trial *trials[LONGEST_CHUNK];
    at_entry *counted[LONGEST_CHUNK];
    size_t length = 0;
    double slowest_s = 0;
    for (size_t i = 0; i < count; i++) {
        AT_TRY(at_entry_compile(tuning, entries[i], error));
        if (at_entry_is_usable(entries[i])) {
            trials[length] = &entries[i]->trial;
            counted[length++] = entries[i];
            slowest_s = fmax(slowest_s, expected_cost_s(set, entries[i]));
        }
    }
    double *values = at_arena_allocate(&tuning->arena, length * set.count, sizeof *values);
    AT_TRY(run->backend.type->count(run->backend.state, trials, length, run->counters + set.first,
                                    set.count, at_tuning_timeout_s(tuning) + slowest_s, values,
                                    error));
    for (size_t i = 0; i < length; i++) {
        keep_values(tuning, counted[i], set, values + i * set.count);
    }
    return AT_OK;
}

static at_status count_in_order(at_tuning *tuning, counter_set set, const at_entries *timed,
                                double deadline_s, at_error *error)
{
    for (size_t done = 0; done < timed->count;) {
        AT_TRY(at_tuning_report(tuning, AT_STAGE_COUNTING, done, timed->count, error));
        const double left_s = deadline_s - at_now_s();
        size_t count = 0;
        for (double cost_s = 0; count < LONGEST_CHUNK && done + count < timed->count; count++) {
            cost_s += expected_cost_s(set, timed->items[done + count]);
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
        AT_TRY(count_chunk(tuning, set, timed->items + done, count, error));
        done += count;
    }
    return AT_OK;
}

static at_status count_both_sets(at_tuning *tuning, const at_entries *timed, at_error *error)
{
    const at_run *run = tuning->run;
    /* Two passes, one of them instrumented; and some thirty more. */
    counter_set ordinary = {0, run->result->counter_count, 0.01, 12};
    while (ordinary.count > 0 && at_counter_is_diagnostic(run->counters[ordinary.count - 1].key)) {
        ordinary.count--;
    }
    const counter_set diagnostic = {ordinary.count, run->result->counter_count - ordinary.count,
                                    0.06, 45};

    const bool limited = run->pool && run->job->counters == AT_COUNTERS_AUTO;
    const double allowed_s =
        limited ? fmin(AUTOMATIC_LIMIT_S, tuning->deadline_s - at_now_s()) : INFINITY;
    /* They may take up to half of the time, which is set aside for them. */
    size_t explained = 0;
    double reserved_s = 0;
    while (diagnostic.count > 0 && explained < timed->count &&
           rank(timed->items[explained], tuning->best) < OTHER &&
           reserved_s + expected_cost_s(diagnostic, timed->items[explained]) <= allowed_s / 2) {
        reserved_s += expected_cost_s(diagnostic, timed->items[explained++]);
    }
    if (ordinary.count > 0) {
        AT_TRY(count_in_order(tuning, ordinary, timed, at_now_s() + allowed_s - reserved_s, error));
    }
    if (explained == 0) {
        return diagnostic.count == 0
                   ? AT_OK
                   : at_fail(error, AT_NO_RESULT,
                             "the diagnostic ones would take longer than the time allowed; "
                             "--counters all reads them anyway.");
    }
    return count_chunk(tuning, diagnostic, timed->items, explained, error);
}

/* Counters and resources leave these out, and a report has to say so. */
static void note_later_launches(at_tuning *tuning)
{
    for (size_t i = 0; i < tuning->entries.count; i++) {
        at_entry *entry = tuning->entries.items[i];
        if (entry->plan.launch_count > 1) {
            entry->config.later_launches = (uint32_t)entry->plan.launch_count - 1;
        }
    }
}

at_status at_count(at_tuning *tuning, at_error *error)
{
    at_result *result = tuning->run->result;
    note_later_launches(tuning);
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
    const at_status status = count_both_sets(tuning, &timed, error);
    free(timed.items);
    if (status == AT_OK || status == AT_INTERRUPTED) {
        return status;
    }
    /* The pick does not depend on counters, so nothing that befalls them may cost it. */
    result->counters_missing = at_arena_text(&result->arena, error->message);
    return AT_OK;
}
