/* Checks the finalists at the spec's `also_at` sizes, where a kernel that is only right for round
 * sizes shows itself. */
#include "tuner/engine/run.h"

static at_status check_at(at_tuning *tuning, at_tuning *visit, const at_entries *finalists,
                          at_error *error)
{
    const at_spec *spec = tuning->run->job->spec;
    const at_entry *model = tuning->reference ? tuning->reference : finalists->items[0];
    at_entry *first = NULL;
    AT_TRY(at_tuning_add_reference(visit, model->config.params, error));
    if (spec->verify == AT_VERIFY_DEFAULT) {
        AT_TRY(at_entry_add(visit, model->config.params, &first, error));
    }
    /* All are added before any is waited for, in case the size is compiled in. */
    at_entry **twins = at_arena_allocate(&visit->arena, finalists->count, sizeof *twins);
    for (size_t i = 0; i < finalists->count; i++) {
        AT_TRY(at_entry_add(visit, finalists->items[i]->config.params, &twins[i], error));
    }
    AT_TRY(at_tuning_begin(visit, error));
    if (first) {
        AT_TRY(at_entry_check(visit, first, error));
    }
    for (size_t i = 0; i < finalists->count; i++) {
        at_entry *finalist = finalists->items[i];
        if (!at_entry_is_usable(finalist)) {
            continue;
        }
        AT_TRY(at_tuning_report(visit, AT_STAGE_CHECKING, i, finalists->count, error));
        AT_TRY(at_entry_check(visit, twins[i], error));
        /* What is refused there is never launched there, by a header either. */
        const at_config_result *twin = &twins[i]->config;
        if (twin->status != AT_CONFIG_OK && twin->status != AT_CONFIG_REFUSED) {
            at_entry_fail(
                tuning, finalist, twin->status,
                at_arena_format(&visit->arena, "%s: %s", at_tuning_where(visit) + 1, twin->reason));
            at_remember_entry(tuning, finalist);
        }
    }
    return AT_OK;
}

at_status at_check_elsewhere(at_tuning *tuning, const at_entries *finalists, at_error *error)
{
    if (!tuning->run->pool || finalists->count == 0) {
        return AT_OK;
    }
    const at_value *const *others = NULL;
    const size_t count =
        at_spec_also_at(&tuning->arena, tuning->run->job->spec, tuning->session.sizes, &others);
    for (size_t i = 0; i < count; i++) {
        at_tuning visit = at_tuning_create(tuning->run, tuning->problem, others[i]);
        const at_status status = check_at(tuning, &visit, finalists, error);
        at_tuning_free(&visit);
        AT_TRY(status);
    }
    return count > 0 ? at_tuning_begin(tuning, error) : AT_OK;
}
