/* The fitted line and its intervals, on data with known answers. */
#include "tests/unit/support.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "search/fit.h"

static void an_exact_line_is_recovered(void **state)
{
    (void)state;
    const at_fitted_line line =
        at_fit_line((double[]){1000, 2000, 4000}, (double[]){5.5, 7.5, 11.5}, 3);
    assert_true(fabs(line.slope.value - 0.002) < 1e-12);
    assert_true(fabs(line.intercept.value - 3.5) < 1e-9);
    assert_true(line.slope.high - line.slope.low < 1e-12);
}

/* Residual squares 2.4 on 3 degrees of freedom, Sxx = 10, t = 3.182446. */
static void intervals_match_a_calculation_on_paper(void **state)
{
    (void)state;
    const at_fitted_line line =
        at_fit_line((double[]){1, 2, 3, 4, 5}, (double[]){2, 4, 5, 4, 5}, 5);
    assert_true(fabs(line.slope.high - (0.6 + 3.182446 * sqrt(0.08))) < 1e-5);
    assert_true(fabs(line.intercept.low - (2.2 - 3.182446 * sqrt(0.88))) < 1e-5);
}

static void the_interval_holds_the_true_slope_95_times_in_100(void **state)
{
    (void)state;
    enum { POINTS = 4, RUNS = 4000 };
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    int held = 0;
    for (int run = 0; run < RUNS; run++) {
        const double x[POINTS] = {1, 2, 3, 4};
        double y[POINTS];
        for (int i = 0; i < POINTS; i++) {
            y[i] = 3 + 2 * x[i] + gsl_ran_gaussian(rng, 0.5);
        }
        const at_figure slope = at_fit_line(x, y, POINTS).slope;
        held += slope.low <= 2 && 2 <= slope.high;
    }
    assert_in_range(held, RUNS * 935 / 1000, RUNS * 965 / 1000);
    gsl_rng_free(rng);
}

static void too_few_points_give_no_interval_or_no_line(void **state)
{
    (void)state;
    const at_figure slope = at_fit_line((double[]){1, 2}, (double[]){1, 4}, 2).slope;
    assert_true(slope.value == 3 && isnan(slope.low) && isnan(slope.high));
    assert_true(isnan(at_fit_line(NULL, NULL, 0).slope.value));
    assert_true(isnan(at_fit_line((double[]){2, 2, 2}, (double[]){1, 2, 3}, 3).slope.value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_line_is_recovered),
        cmocka_unit_test(intervals_match_a_calculation_on_paper),
        cmocka_unit_test(the_interval_holds_the_true_slope_95_times_in_100),
        cmocka_unit_test(too_few_points_give_no_interval_or_no_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
