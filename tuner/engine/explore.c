/* Tries the configurations that the strategy proposes: compiles ahead on every core, checks each
 * one's output, and gives each a rough time at once if the strategy learns from it or the run is
 * long, so that the GPU works while the compilers do and an interrupted run has something to show.
 */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tuner/engine/guide.h"

#define COMPILE_POLL_S 0.05
enum {
    SCREENED_AT_ONCE = 16,
    MOST_SCREENING_SAMPLES = 3,
    LATE_TRIES = 32 /* a time limit gives way for so many, in the hope of one that works */
};

typedef struct {
    at_tuning *tuning;
    at_guide guide;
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

static at_status screen_if_due(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    /* A replay must not depend on the clock. */
    const bool is_long = tuning->run->pool && at_now_s() - tuning->start_s >= AT_LONG_RUN_S;
    if (!is_long && !at_guide_learns(&self->guide)) {
        return AT_OK;
    }
    while (self->screened < self->checked) {
        const size_t count = AT_MIN(self->checked - self->screened, SCREENED_AT_ONCE);
        AT_TRY(screen_some(tuning, tuning->entries.items + self->screened, count, error));
        self->screened += count;
    }
    return AT_OK;
}

static bool has_usable_contender(const exploration *self)
{
    for (size_t i = 0; i < self->checked; i++) {
        const at_entry *entry = self->tuning->entries.items[i];
        if (at_entry_is_usable(entry) && at_config_contends(&entry->config)) {
            return true;
        }
    }
    return false;
}

static bool is_time_up(const exploration *self)
{
    return self->checked >= self->promised && at_now_s() > self->tuning->explored_by_s &&
           (self->checked >= LATE_TRIES || has_usable_contender(self));
}

/* Few are under way for a strategy that learns, so cores would idle behind one slow compilation. */
static void bring_compiled_forward(const exploration *self)
{
    at_entries *entries = &self->tuning->entries;
    if (!at_guide_learns(&self->guide) || self->checked < AT_MAX(self->promised, 1)) {
        return;
    }
    for (size_t i = self->checked; i < entries->count; i++) {
        at_entry *entry = entries->items[i];
        if (at_entry_is_compiled(self->tuning, entry, 0)) {
            entries->items[i] = entries->items[self->checked];
            entries->items[self->checked] = entry;
            return;
        }
    }
}

/* A fault need not show on every launch, or on every card. */
static void inherit_failure(at_tuning *tuning, at_entry *entry)
{
    const at_job *job = tuning->run->job;
    for (size_t i = 0; i < job->attempt_count && at_entry_is_usable(entry); i++) {
        const at_result *attempt = job->attempts[i];
        const at_size_result *size = at_result_find_size(attempt, tuning->session.sizes);
        const at_config_result *before =
            size ? at_size_find_config(attempt, size, entry->config.params) : NULL;
        if (before && before->status != AT_CONFIG_OK) {
            at_entry_fail(tuning, entry, before->status, before->reason);
        }
    }
}

/* The default is the reference if it passes now. No other that has failed may become that. */
static at_status check(at_tuning *tuning, at_entry *entry, at_error *error)
{
    if (entry->config.is_default) {
        AT_TRY(at_entry_check(tuning, entry, error));
        inherit_failure(tuning, entry);
        return AT_OK;
    }
    inherit_failure(tuning, entry);
    return at_entry_check(tuning, entry, error);
}

/* Checks the next entry, unless it is still compiling after a short wait. */
static at_status check_next(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    const size_t total = at_guide_total(&self->guide);
    AT_TRY(at_tuning_report(tuning, AT_STAGE_CHECKING, AT_MIN(self->checked, total), total, error));
    bring_compiled_forward(self);
    at_entry *entry = tuning->entries.items[self->checked];
    const bool known = entry->checked;
    if (known || at_entry_is_compiled(tuning, entry, COMPILE_POLL_S)) {
        AT_TRY(check(tuning, entry, error));
        if (!known) {
            at_remember_entry(tuning, entry);
        }
        self->checked++;
    }
    return screen_if_due(self, error);
}

/* A captured kernel may be unsafe at any shape that its conditions leave out. */
static bool wants_suggestion(const at_job *job)
{
    return job->spec && !job->spec->captured && job->spec->supplied_block_dimensions > 0 &&
           !job->without_suggestion;
}

/* The occupancy API's block size, in x, with the other parameters as in the first entry. */
static void add_suggestion(exploration *self)
{
    at_tuning *tuning = self->tuning;
    const at_spec *spec = tuning->run->job->spec;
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
    if (!wants_suggestion(job) || tuning->search.budget == 0 || tuning->entries.count == 0) {
        AT_TRY(at_guide_advance(&self->guide, 0, error));
    }
    return AT_OK;
}

static at_status explore(exploration *self, at_error *error)
{
    at_tuning *tuning = self->tuning;
    AT_TRY(add_first_entries(self, error));
    if (tuning->entries.count == 0) {
        return AT_OK;
    }
    AT_TRY(at_tuning_add_reference(tuning, tuning->entries.items[0]->config.params, error));
    AT_TRY(at_tuning_begin(tuning, error));
    AT_TRY(at_captured_reproduce(tuning, error));
    bool suggests = wants_suggestion(tuning->run->job);
    while (self->checked < tuning->entries.count) {
        if (is_time_up(self)) {
            /* Without a budget, this is how a search that learns is meant to end. */
            tuning->out_of_time = !at_guide_learns(&self->guide) || tuning->search.budget > 0;
            break;
        }
        const size_t checked = self->checked;
        AT_TRY(check_next(self, error));
        if (suggests && tuning->suggested_threads > 0) {
            add_suggestion(self);
            suggests = false;
        }
        if (self->checked > checked) {
            AT_TRY(at_guide_advance(&self->guide, self->checked, error));
        }
    }
    return AT_OK;
}

at_status at_explore(at_tuning *tuning, at_error *error)
{
    exploration self = {.tuning = tuning,
                        .guide = at_guide_create(tuning),
                        .params = at_arena_allocate(&tuning->arena, tuning->session.parameter_count,
                                                    sizeof *self.params)};
    const at_status status = explore(&self, error);
    at_guide_free(&self.guide);
    return status;
}
