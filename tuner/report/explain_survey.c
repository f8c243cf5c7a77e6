/* The configurations that statements about the whole space rest on, and their ranks. */
#include <stdlib.h>

#include <gsl/gsl_sort_double.h>

#include "tuner/report/explain_parts.h"

at_configs at_surveyed_configs(const at_size_result *size)
{
    at_configs configs = {0};
    for (size_t i = 0; i < size->config_count && size->earlier_count == 0; i++) {
        if (at_config_timed(&size->configs[i])) {
            AT_APPEND(configs, &size->configs[i]);
        }
    }
    return configs;
}

double *at_configs_times(const at_configs *configs)
{
    double *times_us = at_allocate(configs->count, sizeof *times_us);
    for (size_t i = 0; i < configs->count; i++) {
        times_us[i] = configs->items[i]->estimate.time_us;
    }
    return times_us;
}

double *at_ranks(const double *values, size_t count)
{
    double *ranks = at_allocate(count, sizeof *ranks);
    size_t *order = at_allocate(count, sizeof *order);
    gsl_sort_index(order, values, 1, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        do {
            end++;
        } while (end < count && values[order[end]] == values[order[first]]);
        for (size_t i = first; i < end; i++) {
            ranks[order[i]] = (double)(first + 1 + end) / 2;
        }
    }
    free(order);
    return ranks;
}
