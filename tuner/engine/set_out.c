/* Makes a size's space and its first baselines, from the spec or else from a recording's rows. */
#include <string.h>

#include "tuner/engine/run.h"

static void adopt_space(at_tuning *tuning, at_space *space)
{
    tuning->space = space;
    tuning->by_id = at_arena_allocate(&tuning->arena, at_space_count(space), sizeof *tuning->by_id);
}

static at_status from_spec(at_tuning *tuning, const at_spec *spec, at_error *error)
{
    at_space *space = NULL;
    AT_TRY(at_spec_space(spec, tuning->session.sizes, &tuning->run->result->gpu, &space, error));
    adopt_space(tuning, space);
    if (spec->defaults) {
        at_entry *entry = NULL;
        AT_TRY(at_entry_add(tuning, spec->defaults, &entry, error));
        entry->config.is_default = true;
    }
    return AT_OK;
}

static at_status from_rows(at_tuning *tuning, const at_recorded_problem *problem, at_error *error)
{
    const at_recording *recording = tuning->run->job->recording;
    const size_t width = recording->parameter_count;
    at_value *rows = at_arena_allocate(&tuning->arena, problem->config_count * width, sizeof *rows);
    size_t row_count = 0;
    for (size_t i = 0; i < problem->config_count; i++) {
        if (!problem->configs[i].outside_space) {
            memcpy(rows + row_count++ * width, problem->configs[i].params, width * sizeof *rows);
        }
    }
    adopt_space(tuning, at_space_from_rows(recording->parameter_names, width, rows, row_count));
    for (size_t i = 0; i < problem->config_count; i++) {
        const at_recorded_config *config = &problem->configs[i];
        if (config->is_default || config->is_suggestion) {
            at_entry *entry = NULL;
            AT_TRY(at_entry_add(tuning, config->params, &entry, error));
            entry->config.is_default = config->is_default;
            entry->config.is_suggestion = config->is_suggestion;
        }
    }
    return AT_OK;
}

at_status at_tuning_set_out(at_tuning *tuning, at_error *error)
{
    const at_job *job = tuning->run->job;
    if (job->spec) {
        return from_spec(tuning, job->spec, error);
    }
    for (size_t i = 0; i < job->recording->problem_count; i++) {
        const at_recorded_problem *problem = &job->recording->problems[i];
        if (at_values_equal(problem->sizes, tuning->session.sizes, job->recording->size_count)) {
            return from_rows(tuning, problem, error);
        }
    }
    return at_fail(error, AT_BAD_INPUT, "'%s' has no rows%s", job->recording->path,
                   at_tuning_where(tuning));
}
