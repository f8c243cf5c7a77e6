/* What a set of timed samples says about a configuration's time. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t samples;
    double time_us; /* the 10%-trimmed mean; NaN without samples */
    /* The 95% interval, from Yuen's standard error; NaN with fewer than two samples. */
    double low_us;
    double high_us;
} at_estimate;

at_estimate at_estimate_of(const double *times_us, size_t count);
