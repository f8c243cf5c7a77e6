/* A straight line through measured points, with intervals. */
#pragma once

#include <stddef.h>

/* A measured value and its 95% interval. What is unknown is NaN. */
typedef struct {
    double value;
    double low;
    double high;
} at_figure;

typedef struct {
    at_figure slope;
    at_figure intercept;
} at_fitted_line;

/* Least squares. The intervals come from the points' scatter about the line, and need three points;
 * the line needs two different x. */
at_fitted_line at_fit_line(const double *x, const double *y, size_t count);
