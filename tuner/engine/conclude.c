/* Turns the entries of one size into its part of the result. */
#include <stdlib.h>

#include "tuner/engine/run.h"

static int group(const at_entry *entry, const at_entry *best)
{
    if (entry == best) {
        return 0;
    }
    if (at_entry_is_usable(entry)) {
        return at_entry_is_timed(entry) ? 1 : 2;
    }
    return 3;
}

static int by_standing(const void *left, const void *right, void *best)
{
    const at_entry *a = *(at_entry *const *)left;
    const at_entry *b = *(at_entry *const *)right;
    if (group(a, best) != group(b, best)) {
        return group(a, best) - group(b, best);
    }
    if (at_entry_is_timed(a) && at_entry_rough_us(a) != at_entry_rough_us(b)) {
        return at_entry_rough_us(a) < at_entry_rough_us(b) ? -1 : 1;
    }
    return (a->trial.id > b->trial.id) - (a->trial.id < b->trial.id);
}

/* For a run that was interrupted before its race had a leader. */
static at_entry *fastest_so_far(const at_tuning *tuning)
{
    const double best_us = at_tuning_best_us(tuning);
    for (size_t i = 0; i < tuning->entries.count; i++) {
        at_entry *entry = tuning->entries.items[i];
        if (at_config_contends(&entry->config) && entry->config.estimate.time_us == best_us) {
            entry->config.tied = true;
            return entry;
        }
    }
    return NULL;
}

void at_conclude(at_tuning *tuning)
{
    at_result *result = tuning->run->result;
    at_arena *arena = &result->arena;
    at_entries *entries = &tuning->entries;
    if (!tuning->best) {
        tuning->best = fastest_so_far(tuning);
        tuning->unresolved = tuning->best != NULL;
    }
    if (entries->count > 1) {
        qsort_r(entries->items, entries->count, sizeof *entries->items, by_standing, tuning->best);
    }
    at_size_result size = {
        .sizes = at_values_copy(arena, tuning->session.sizes, result->size_count),
        .configs = at_arena_allocate(arena, entries->count, sizeof *size.configs),
        .space_count = at_space_count(tuning->space),
        .strategy = tuning->search.strategy ? tuning->search.strategy->name : NULL,
        .budget = tuning->search.budget,
        .unresolved = tuning->best && (tuning->unresolved || tuning->out_of_time)};
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->items[i]->checked) {
            at_config_result config = entries->items[i]->config;
            config.params = at_values_copy(arena, config.params, result->parameter_count);
            config.reason = at_arena_text(arena, config.reason);
            if (config.counters) {
                config.counters = at_arena_copy(arena, config.counters, result->counter_count,
                                                sizeof *config.counters);
            }
            size.configs[size.config_count++] = config;
        }
    }
    size.best = tuning->best ? &size.configs[0] : NULL;
    AT_APPEND(result->sizes, size);
}
