/* Tries the configurations that the strategy proposes: compiles ahead on every core, checks each
 * one's output, and in a long run gives each a rough time at once, so that the GPU works while the
 * compilers do and an interrupted run has something to show. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tuner/engine/run.h"

#define EXPLORING_SHARE 0.7 /* of a time limit; the race gets the rest */
#define COMPILE_POLL_S 0.05
enum { LOOKAHEAD = 256, SCREENED_AT_ONCE = 16, MOST_SCREENING_SAMPLES = 3 };

typedef struct {
    at_tuning *tuning;
    void *strategy;
    at_value *params; /* scratch */
    size_t checked;   /* entries before this one are checked */
    size_t screened;  /* and before this one, screened */
    size_t promised;  /* and before this one, checked however late it is */
} exploration;

/* The longer a launch, the less its time varies and the more another costs. */
static size_t screening_samples(const at_entry *entry)
{
    if (!at_entry_is_usable(entry) || at_entry_is_timed(entry) || entry->first_launch_us > 200000) {
        return 0;
    }
    return entry->first_launch_us > 5000 ? 1 : MOST_SCREENING_SAMPLES;
}

static at_status screen_some(at_tuning *tuning, at_entry *const *entries, size_t count,
                             at_error *error)
{
    at_entry *order[SCREENED_AT_ONCE * MOST_SCREENING_SAMPLES] = {0};
    double times_us[AT_COUNT(order)];
    size_t length = 0;
    for (size_t round = 0; round < MOST_SCREENING_SAMPLES; round++) {
        for (size_t i = 0; i < count; i++) {
            if (round < screening_samples(entries[i])) {
                order[length++] = entries[i];
            }
        }
    }
    AT_TRY(at_tuning_sample(tuning, order, length, true, INFINITY, times_us, error));
    for (size_t i = 0; i < count; i++) {
        at_entry *entry = entries[i];
        if (!at_entry_is_usable(entry) || at_entry_is_timed(entry)) {
            continue;
        }
        double own_us[MOST_SCREENING_SAMPLES] = {entry->first_launch_us};
        size_t samples = 0;
        for (size_t j = 0; j < length; j++) {
            if (order[j] == entry) {
                own_us[samples++] = times_us[j];
            }
        }
        entry->config.estimate = at_estimate_of(own_us, AT_MAX(samples, 1));
        tuning->fastest_us = fmin(tuning->fastest_us, entry->config.estimate.time_us);
        at_remember_entry(tuning, entry);
    }
    return AT_OK;
}

static at_status screen_if_long(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    /* A replay must not depend on the clock. */
    if (!tuning->run->pool || at_now_s() - tuning->start_s < AT_LONG_RUN_S) {
        return AT_OK;
    }
    while (self->screened < self->checked) {
        const size_t count = AT_MIN(self->checked - self->screened, SCREENED_AT_ONCE);
        AT_TRY(screen_some(tuning, tuning->entries.items + self->screened, count, error));
        self->screened += count;
    }
    return AT_OK;
}

/* Adds proposals until enough are compiling, the budget is spent or the strategy has no more. */
static at_status look_ahead(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    const at_job *job = tuning->run->job;
    const at_problem *problem = &job->problems[tuning->problem];
    at_config_id id = 0;
    while (tuning->entries.count < self->checked + LOOKAHEAD &&
           (job->budget == 0 || tuning->tried < job->budget) &&
           job->strategy->propose(self->strategy, &id, 1) == 1) {
        at_space_values(tuning->space, id, self->params);
        if (!problem->settled || !problem->settled(problem->context, self->params)) {
            at_entry *entry = NULL;
            AT_TRY(at_entry_add(tuning, self->params, &entry, error));
        }
    }
    return AT_OK;
}

static at_status check_next(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    at_entry *entry = tuning->entries.items[self->checked];
    const size_t budget = tuning->run->job->budget;
    const size_t total = AT_MIN(at_space_count(tuning->space), budget ? budget : SIZE_MAX);
    do {
        AT_TRY(at_tuning_report(tuning, AT_STAGE_CHECKING, AT_MIN(self->checked, total), total,
                                error));
        AT_TRY(screen_if_long(self, error));
    } while (!entry->checked && !at_entry_is_compiled(tuning, entry, COMPILE_POLL_S));
    const bool known = entry->checked;
    AT_TRY(at_entry_check(tuning, entry, error));
    if (!known) {
        at_remember_entry(tuning, entry);
    }
    self->checked++;
    return AT_OK;
}

/* The occupancy API's block size, in x, with the other parameters as in the first entry. */
static void add_suggestion(exploration *self)
{
    at_tuning *tuning = self->tuning;
    const at_spec *spec = tuning->run->job->spec;
    if (!spec || spec->supplied_block_dimensions == 0 || tuning->suggested_threads == 0) {
        return;
    }
    const size_t block_x = spec->parameter_count - spec->supplied_block_dimensions;
    for (size_t i = 0; i < spec->parameter_count; i++) {
        self->params[i] = i < block_x ? tuning->entries.items[0]->config.params[i]
                                      : at_integer(i == block_x ? tuning->suggested_threads : 1);
    }
    /* The user did not ask for it, so a spec that cannot plan it is not at fault. */
    at_entry *entry = NULL;
    at_error ignored;
    if (at_entry_add(tuning, self->params, &entry, &ignored) == AT_OK) {
        entry->config.is_suggestion = true;
    }
}

static at_status add_first_entries(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    const at_job *job = tuning->run->job;
    const at_value *pick = job->problems[tuning->problem].pick;
    at_entry *entry = NULL;
    at_config_id id = 0;
    if (pick && at_space_find(tuning->space, pick, &id)) {
        AT_TRY(at_entry_add(tuning, pick, &entry, error));
    }
    self->promised = tuning->entries.count;
    /* With a budget, the suggestion gets its place first. */
    if (job->budget == 0 || tuning->entries.count == 0) {
        AT_TRY(look_ahead(self, error));
    }
    return AT_OK;
}

static bool has_usable_contender(const exploration *self)
{
    for (size_t i = 0; i < self->checked; i++) {
        const at_entry *entry = self->tuning->entries.items[i];
        if (at_entry_is_usable(entry) && !entry->config.outside_space) {
            return true;
        }
    }
    return false;
}

static at_status explore(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    const double deadline_s =
        tuning->start_s + EXPLORING_SHARE * (tuning->deadline_s - tuning->start_s);
    AT_TRY(add_first_entries(self, error));
    if (tuning->entries.count == 0) {
        return AT_OK;
    }
    AT_TRY(at_tuning_add_reference(tuning, tuning->entries.items[0]->config.params, error));
    AT_TRY(at_tuning_begin(tuning, error));
    bool suggested = false;
    while (self->checked < tuning->entries.count) {
        if (self->checked >= self->promised && at_now_s() > deadline_s &&
            has_usable_contender(self)) {
            tuning->out_of_time = true;
            break;
        }
        AT_TRY(check_next(self, error));
        if (!suggested && tuning->suggested_threads > 0) {
            add_suggestion(self);
            suggested = true;
        }
        AT_TRY(look_ahead(self, error));
    }
    return screen_if_long(self, error);
}

at_status at_explore(at_tuning *tuning, at_error *error)
{
    const at_strategy_type *strategy = tuning->run->job->strategy;
    exploration self = {.tuning = tuning,
                        .strategy = strategy->create(tuning->space, tuning->run->rng),
                        .params = at_arena_allocate(&tuning->arena, tuning->session.parameter_count,
                                                    sizeof *self.params)};
    const at_status status = explore(&self, error);
    strategy->destroy(self.strategy);
    return status;
}
