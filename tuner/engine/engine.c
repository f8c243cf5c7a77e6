/* The tuning loop: sets a run up, and takes each size through the stages. */
#include "tuner/engine/engine.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tuner/backend/turn.h"
#include "tuner/engine/guide.h"

static at_status take_turn(at_run *run, at_error *error)
{
    const at_backend backend = run->backend;
    const at_observer *observer = &run->job->observer;
    bool waited = false;
    for (; backend.type->claim && !backend.type->claim(backend.state); waited = true) {
        if (!waited && observer->notice) {
            observer->notice(observer->context, AT_TURN_NOTICE);
        }
        if (observer->progress) {
            observer->progress(observer->context,
                               &(at_progress){.stage = AT_STAGE_WAITING, .best_us = NAN});
        }
        AT_TRY(at_turn_wait(error));
    }
    if (waited) {
        /* The source may have been edited since the head start. */
        at_pool_free(run->pool);
        run->pool = at_pool_create(&(at_pool_options){0});
    }
    return backend.type->wake ? backend.type->wake(backend.state, error) : AT_OK;
}

static at_status run_stages(at_tuning *tuning, at_error *error)
{
    bool finished = false;
    AT_TRY(at_resume_tuning(tuning, &finished, error));
    if (finished) {
        /* The result names the search. */
        at_guide guide = at_guide_create(tuning);
        at_guide_free(&guide);
        return AT_OK;
    }
    AT_TRY(at_explore(tuning, error));
    AT_TRY(at_contest(tuning, error));
    at_warn_of_conditions(tuning);
    at_warn_of_outcome(tuning);
    at_captured_warn(tuning);
    AT_TRY(at_count(tuning, error));
    at_remember_finished(tuning);
    return AT_OK;
}

static at_status explain_nothing_usable(at_tuning *tuning, at_error *error)
{
    const at_config_result *first = NULL;
    for (size_t i = 0; i < tuning->entries.count && !first; i++) {
        const at_config_result *config = &tuning->entries.items[i]->config;
        first = at_config_contends(config) && config->reason ? config : NULL;
    }
    /* A compiler's message is long, and the report shows it. */
    const bool brief = first && first->status != AT_CONFIG_COMPILE_FAILED;
    return at_fail(error, AT_NO_RESULT, "no configuration is usable%s; %s %s%s%s",
                   at_tuning_where(tuning), tuning->tried > 1 ? "the first is" : "the only one is",
                   first ? at_config_status_name(first->status) : "not timed", brief ? ": " : "",
                   brief ? first->reason : "");
}

static at_status tune_size(at_run *run, size_t problem, at_error *error)
{
    const at_job *job = run->job;
    at_tuning tuning = at_tuning_create(run, problem, job->problems[problem].sizes);
    if (job->time_limit_s > 0) {
        const double left_s = run->start_s + job->time_limit_s - tuning.start_s;
        tuning.deadline_s = tuning.start_s + left_s / (double)(job->problem_count - problem);
        tuning.explored_by_s =
            tuning.start_s + AT_EXPLORING_SHARE * (tuning.deadline_s - tuning.start_s);
    }
    at_status status = at_tuning_set_out(&tuning, error);
    if (status == AT_OK) {
        status = run_stages(&tuning, error);
    }
    if (tuning.space && (status == AT_OK || status == AT_INTERRUPTED)) {
        at_conclude(&tuning);
    }
    if (status == AT_OK && !tuning.best) {
        status = explain_nothing_usable(&tuning, error);
    }
    at_tuning_free(&tuning);
    return status;
}

static at_status tune_sizes(at_run *run, at_error *error)
{
    at_result *result = run->result;
    if (run->backend.type->compiles) {
        run->pool = at_pool_create(&(at_pool_options){0});
        at_head_start(run);
    }
    AT_TRY(run->backend.type->describe(run->backend.state, &result->gpu, error));
    AT_TRY(take_turn(run, error));
    if (run->backend.type->compiles) {
        run->arch =
            at_arena_format(&result->arena, "sm_%d%d", result->gpu.major, result->gpu.minor);
        at_head_start_remember(&result->gpu);
        at_resume_run(run);
    }
    run->start_s = at_now_s();
    gsl_rng_set(run->rng, result->seed);

    at_status outcome = AT_OK;
    for (size_t i = 0; i < run->job->problem_count; i++) {
        at_error size_error;
        const at_status status = tune_size(run, i, &size_error);
        if (status != AT_OK && (outcome == AT_OK || status != AT_NO_RESULT)) {
            outcome = status;
            *error = size_error;
        }
        if (status != AT_OK && status != AT_NO_RESULT) {
            break;
        }
    }
    return outcome;
}

at_status at_tune(const at_job *job, at_backend backend, at_result **result, at_error *error)
{
    const double start_s = at_now_s();
    at_run run = {.job = job,
                  .backend = backend,
                  .result = at_result_create(),
                  .rng = gsl_rng_alloc(gsl_rng_mt19937),
                  .start_s = start_s};
    at_describe_run(&run);
    const at_status status = tune_sizes(&run, error);

    if (run.result->debug_build) {
        at_result_warn(run.result, AT_WARNING_DEBUG_BUILD, AT_DEBUG_BUILD_WARNING);
    }
    run.result->partial = status == AT_INTERRUPTED;
    run.result->elapsed_s = at_now_s() - start_s;
    run.result->files =
        at_copy_texts(&run.result->arena, (const char *const *)run.files.items, run.files.count);
    run.result->file_count = run.files.count;
    if (run.journal && status == AT_INTERRUPTED) {
        at_journal_flush(run.journal);
    }
    at_journal_close(run.journal);
    if (run.pool) {
        at_pool_free(run.pool);
    }
    at_strings_free(&run.files);
    at_strings_free(&run.data_files);
    gsl_rng_free(run.rng);

    *result = run.result;
    if (status != AT_OK && status != AT_NO_RESULT && status != AT_INTERRUPTED) {
        at_result_free(run.result);
        *result = NULL;
    }
    return status;
}
