/* The tuning of one size: its session on the backend, and what the stages share. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "tuner/engine/run.h"

#define FIRST_TIMEOUT_S 60.0
#define SHORTEST_TIMEOUT_S 2.0
#define TIMEOUT_IN_TYPICAL_LAUNCHES 50

at_tuning at_tuning_create(at_run *run, size_t problem, const at_value *sizes)
{
    const at_result *result = run->result;
    return (at_tuning){.run = run,
                       .problem = problem,
                       .session = {.size_names = result->size_names,
                                   .sizes = sizes,
                                   .size_count = result->size_count,
                                   .parameter_names = result->parameter_names,
                                   .parameter_count = result->parameter_count,
                                   .seed = result->seed,
                                   .warm_cache = run->job->warm_cache},
                       .start_s = at_now_s(),
                       .fastest_us = NAN,
                       .explored_by_s = INFINITY,
                       .deadline_s = INFINITY};
}

void at_tuning_free(at_tuning *tuning)
{
    if (tuning->space) {
        at_space_free(tuning->space);
    }
    free(tuning->entries.items);
    at_arena_free(&tuning->arena);
}

static at_status run_reference(at_tuning *tuning, at_error *error)
{
    const at_backend backend = tuning->run->backend;
    const double given_s = tuning->run->job->timeout_s;
    at_entry *reference = tuning->reference;
    AT_TRY(at_entry_compile(tuning, reference, error));
    /* A default that has failed since, at another size or on a later launch, still serves. */
    bool served = false;
    if (reference->trial.module) {
        at_check check;
        AT_TRY(backend.type->check(backend.state, &reference->trial, true,
                                   fmax(given_s, FIRST_TIMEOUT_S), &check, error));
        served = check.verdict.status == AT_CONFIG_OK;
        if (!served) {
            at_entry_fail(tuning, reference, check.verdict.status, check.verdict.reason);
        }
    }
    if (!served) {
        return at_fail_at(error, reference->plan.launches[0].place,
                          "no output can be checked%s, because the reference failed (%s): %s",
                          at_tuning_where(tuning), at_config_status_name(reference->config.status),
                          reference->config.reason);
    }
    return AT_OK;
}

at_status at_tuning_begin(at_tuning *tuning, at_error *error)
{
    const at_run *run = tuning->run;
    AT_TRY(run->backend.type->begin(run->backend.state, &tuning->session, error));
    return tuning->reference ? run_reference(tuning, error) : AT_OK;
}

double at_tuning_timeout_s(const at_tuning *tuning)
{
    if (tuning->run->job->timeout_s > 0) {
        return tuning->run->job->timeout_s;
    }
    if (tuning->typical_us == 0) {
        return FIRST_TIMEOUT_S;
    }
    return fmax(SHORTEST_TIMEOUT_S, TIMEOUT_IN_TYPICAL_LAUNCHES * tuning->typical_us * 1e-6);
}

double at_tuning_best_us(const at_tuning *tuning)
{
    double best_us = NAN;
    for (size_t i = 0; i < tuning->entries.count; i++) {
        const at_entry *entry = tuning->entries.items[i];
        if (at_entry_is_timed(entry) && at_config_contends(&entry->config)) {
            best_us = fmin(best_us, entry->config.estimate.time_us);
        }
    }
    return best_us;
}

at_status at_tuning_report(const at_tuning *tuning, at_stage stage, size_t done, size_t total,
                           at_error *error)
{
    const at_observer *observer = &tuning->run->job->observer;
    at_save_journal_if_long(tuning->run);
    if (observer->progress) {
        const double deadline_s =
            stage == AT_STAGE_CHECKING ? tuning->explored_by_s : tuning->deadline_s;
        observer->progress(observer->context, &(at_progress){stage, tuning->problem, done, total,
                                                             tuning->fastest_us, deadline_s});
    }
    return at_interrupted() ? at_fail(error, AT_INTERRUPTED, "interrupted") : AT_OK;
}

const char *at_tuning_where(at_tuning *tuning)
{
    const at_session *session = &tuning->session;
    at_text sizes = {0};
    at_values_write(&sizes, session->size_names, session->sizes, session->size_count);
    const char *text =
        at_arena_format(&tuning->arena, "%s%s", sizes.length > 0 ? " at " : "", sizes.data);
    free(sizes.data);
    return text;
}
