/* Private to the explanation: what its parts share, and the parts in reading order. */
#pragma once

#include "tuner/report/explain.h"
#include "tuner/report/page.h"

typedef struct {
    at_page page; /* for its labels and its scratch arena, which the explanation takes over */
    const at_result *result;
    const at_size_result *size; /* has a best */
    const char *topic;
    at_explanation explanation;
} at_explainer;

#define at_phrase(explainer, ...) at_page_format(&(explainer)->page, __VA_ARGS__)
/* Adds a sentence on the current topic. */
void at_say(at_explainer *self, const char *finding, const char *text);
/* "0.3%", "17%"; from a fraction. */
const char *at_percent(at_explainer *self, double fraction);
/* "a", "a and b", "a, b and c". */
const char *at_listing(at_explainer *self, const char *const *items, size_t count);

typedef AT_ARRAY(const at_config_result *) at_configs;

/* The timed configurations, or none when only an earlier run's finalists are left of them, since
 * those say nothing of the space. The caller frees the items, and the arrays below. */
at_configs at_surveyed_configs(const at_size_result *size);
double *at_configs_times(const at_configs *configs);
/* From 1; equal values share the mean of their ranks. */
double *at_ranks(const double *values, size_t count);

/* One file each. */
void at_explain_parameters(at_explainer *self);
