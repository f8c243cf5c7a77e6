/* One configuration's way from its values to a checked launch. */
#include <math.h>
#include <stdlib.h>

#include "tuner/engine/run.h"

bool at_entry_is_usable(const at_entry *entry)
{
    return entry->config.status == AT_CONFIG_OK;
}

bool at_entry_is_timed(const at_entry *entry)
{
    return at_entry_is_usable(entry) && entry->config.estimate.samples > 0;
}

double at_entry_rough_us(const at_entry *entry)
{
    return at_entry_is_timed(entry) ? entry->config.estimate.time_us : entry->first_launch_us;
}

void at_entry_fail(at_tuning *tuning, at_entry *entry, at_config_status status, const char *reason)
{
    entry->checked = true;
    entry->config.status = status;
    entry->config.reason = at_arena_text(&tuning->arena, reason);
    entry->config.tied = false;
    entry->config.estimate = at_estimate_of(NULL, 0);
}

static at_entry *create(at_tuning *tuning, const at_value *params)
{
    at_entry *entry = at_arena_allocate(&tuning->arena, 1, sizeof *entry);
    entry->config.params = at_values_copy(&tuning->arena, params, tuning->session.parameter_count);
    entry->config.estimate = at_estimate_of(NULL, 0);
    entry->trial = (at_trial){.id = tuning->trial_count++, .params = entry->config.params};
    return entry;
}

static at_status submit(at_tuning *tuning, at_entry *entry, at_error *error)
{
    const at_run *run = tuning->run;
    entry->trial.plan = &entry->plan;
    entry->config.shape = entry->plan.launches[0].shape;
    entry->config.bytes = entry->plan.bytes;
    entry->config.flops = entry->plan.flops;
    char *refusal = at_plan_refusal(&entry->plan, &run->result->gpu);
    if (refusal) {
        at_entry_fail(tuning, entry, AT_CONFIG_REFUSED, refusal);
        free(refusal);
        return AT_OK;
    }
    if (!run->pool) {
        return AT_OK;
    }
    entry->compilation = at_pool_submit(run->pool, &entry->plan.unit);
    if (entry->plan.verify != AT_VERIFY_EXPECT) {
        return AT_OK;
    }
    at_arena scratch = {0};
    at_unit unit;
    entry->checker = at_arena_allocate(&tuning->arena, 1, sizeof *entry->checker);
    const at_status status =
        at_expectation_create(&scratch, run->job->spec, &entry->plan, run->arch,
                              &entry->checker->expectation, &unit, error);
    if (status == AT_OK) {
        entry->checker_compilation = at_pool_submit(run->pool, &unit);
    }
    at_arena_free(&scratch);
    return status;
}

static at_status plan(at_tuning *tuning, at_entry *entry, at_error *error)
{
    const at_spec *spec = tuning->run->job->spec;
    at_result *result = tuning->run->result;
    const at_value *sizes = tuning->session.sizes;
    const char *broken = NULL;
    AT_TRY(at_spec_requires(spec, sizes, entry->config.params, &result->gpu, &broken, error));
    if (broken) {
        at_entry_fail(tuning, entry, AT_CONFIG_REFUSED,
                      at_arena_format(&tuning->arena, "it breaks the condition '%s'", broken));
        return AT_OK;
    }
    at_strings warnings = {0};
    const at_status status = at_plan_create(&tuning->arena, spec, sizes, entry->config.params,
                                            &result->gpu, &entry->plan, &warnings, error);
    for (size_t i = 0; i < warnings.count; i++) {
        at_result_warn(result, AT_WARNING_SPEC, "%s", warnings.items[i]);
    }
    at_strings_free(&warnings);
    AT_TRY(status);
    at_captured_set_tolerances(tuning, entry);
    return submit(tuning, entry, error);
}

at_status at_entry_add(at_tuning *tuning, const at_value *params, at_entry **entry, at_error *error)
{
    at_config_id id = 0;
    const bool inside = tuning->space && at_space_find(tuning->space, params, &id);
    if (inside && tuning->by_id[id]) {
        *entry = tuning->by_id[id];
        return AT_OK;
    }
    for (size_t i = 0; !inside && i < tuning->entries.count; i++) {
        *entry = tuning->entries.items[i];
        if (at_values_equal((*entry)->config.params, params, tuning->session.parameter_count)) {
            return AT_OK;
        }
    }
    *entry = create(tuning, params);
    if (tuning->run->job->spec) {
        AT_TRY(plan(tuning, *entry, error));
    }
    /* A baseline that the budget has no room for is still measured, but only for comparison. */
    const size_t budget = tuning->run->job->budget;
    (*entry)->config.outside_space = !inside;
    (*entry)->config.over_budget = inside && budget > 0 && tuning->tried >= budget;
    tuning->tried += at_config_contends(&(*entry)->config);
    if (inside) {
        tuning->by_id[id] = *entry;
    }
    AT_APPEND(tuning->entries, *entry);
    return AT_OK;
}

at_status at_tuning_add_reference(at_tuning *tuning, const at_value *params, at_error *error)
{
    const at_run *run = tuning->run;
    if (!run->pool || run->job->spec->verify != AT_VERIFY_KERNEL) {
        return AT_OK;
    }
    tuning->reference = create(tuning, params);
    AT_TRY(at_plan_create_reference(&tuning->arena, run->job->spec, tuning->session.sizes,
                                    tuning->reference->config.params, &run->result->gpu,
                                    &tuning->reference->plan, error));
    return submit(tuning, tuning->reference, error);
}

bool at_entry_is_compiled(const at_tuning *tuning, const at_entry *entry, double wait_s)
{
    return !entry->compilation || at_pool_ready(tuning->run->pool, entry->compilation, wait_s);
}

static void note_file(at_run *run, const char *path, bool is_source)
{
    at_strings *files = is_source ? &run->files : &run->data_files;
    const size_t known = files->count;
    if (path) {
        at_strings_add_once(files, "%s", path);
    }
    if (files->count > known) {
        at_remember_file(run, path, is_source);
    }
}

static void note_module(at_run *run, const at_entry *entry, bool is_reference)
{
    const at_module *module = entry->trial.module;
    at_result *result = run->result;
    for (size_t i = 0; i < module->file_count; i++) {
        note_file(run, module->files[i], true);
    }
    for (size_t i = 0; i < entry->plan.buffer_count; i++) {
        note_file(run, entry->plan.buffers[i].fill.path, false);
        note_file(run, entry->plan.buffers[i].expected.path, false);
    }
    if (!result->compiler && !is_reference) {
        result->compiler = at_arena_text(&result->arena, module->compiler);
        result->debug_build = module->debug;
    }
}

at_status at_entry_compile(at_tuning *tuning, at_entry *entry, at_error *error)
{
    at_run *run = tuning->run;
    if (!entry->compilation || entry->trial.module || !at_entry_is_usable(entry)) {
        return AT_OK;
    }
    const at_module *module = NULL;
    at_status status = at_pool_result(run->pool, entry->compilation, &module, error);
    if (status == AT_NO_RESULT) {
        at_entry_fail(tuning, entry, AT_CONFIG_COMPILE_FAILED, error->message);
        return AT_OK;
    }
    AT_TRY(status);
    AT_TRY(at_module_check_plan(module, &entry->plan, error));
    if (entry->checker) {
        AT_TRY(at_checker_await(run->pool, entry->checker_compilation, run->job->spec,
                                &entry->checker->module, error));
    }
    entry->trial.module = module;
    entry->trial.checker = entry->checker;
    note_module(run, entry, entry == tuning->reference);
    return AT_OK;
}

at_status at_entry_check(at_tuning *tuning, at_entry *entry, at_error *error)
{
    const at_run *run = tuning->run;
    const bool as_reference =
        run->pool && run->job->spec->verify == AT_VERIFY_DEFAULT && !tuning->reference;
    if (entry->checked && !as_reference) {
        return AT_OK;
    }
    AT_TRY(at_entry_compile(tuning, entry, error));
    if (!at_entry_is_usable(entry)) {
        return AT_OK;
    }
    at_check check = {0};
    AT_TRY(run->backend.type->check(run->backend.state, &entry->trial, as_reference,
                                    at_tuning_timeout_s(tuning), &check, error));
    entry->checked = true;
    entry->config.resources = check.resources;
    if (tuning->suggested_threads == 0) {
        tuning->suggested_threads = check.suggested_threads;
    }
    if (check.verdict.status != AT_CONFIG_OK) {
        at_entry_fail(tuning, entry, check.verdict.status, check.verdict.reason);
        return AT_OK;
    }
    entry->first_launch_us = check.time_us;
    if (tuning->typical_us == 0) {
        tuning->typical_us = check.time_us;
    }
    if (as_reference) {
        tuning->reference = entry;
    }
    return AT_OK;
}
