/* Simulated races, scored against the true times. */
#include "tests/bench/race_trial.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { SYNTHETIC_CONFIGS = 40, SYNTHETIC_ROWS = 2000 };

typedef struct {
    const at_trial_config *configs;
    size_t count;
    double *true_us;
    size_t best;
    at_noise noise;
    double run_length; /* in launches, for noise that changes over the run */
    gsl_rng *rng;
} trial;

const char *at_noise_name(at_noise noise)
{
    static const char *const names[AT_NOISE_COUNT] = {
        "normal", "heavy tails", "two modes", "drift up", "drift down", "slow start", "slow step"};
    return names[noise];
}

static double slowdown(at_noise noise, double progress, double step_at)
{
    switch (noise) {
    case AT_NOISE_DRIFT_UP:
        return 1 + 0.05 * fmin(progress, 1);
    case AT_NOISE_DRIFT_DOWN:
        return 1.05 - 0.05 * fmin(progress, 1);
    case AT_NOISE_SLOW_START:
        return 1 + 0.3 * exp(-12 * progress);
    case AT_NOISE_SLOW_STEP:
        return progress < step_at ? 1.3 : 1;
    default:
        return 1;
    }
}

static double gap_of(const trial *setup, size_t config)
{
    return setup->true_us[config] / setup->true_us[setup->best] - 1;
}

static size_t choose_incumbent(const trial *setup)
{
    size_t incumbent = setup->best;
    for (size_t i = 0; i < setup->count; i++) {
        if (gap_of(setup, i) <= 0.005 && gap_of(setup, i) > gap_of(setup, incumbent)) {
            incumbent = i;
        }
    }
    return incumbent;
}

static void score(const trial *setup, const at_race *race, at_trial_tally *tally)
{
    size_t winner = 0;
    at_race_winner(race, &winner);
    const at_estimate estimate = at_race_standing(race, winner).estimate;
    bool slow_tied = false;
    for (size_t i = 0; i < setup->count; i++) {
        slow_tied = slow_tied || (gap_of(setup, i) > 0.03 && at_race_standing(race, i).tied);
    }
    tally->runs++;
    tally->good_picks += gap_of(setup, winner) <= 0.01;
    tally->best_tied += at_race_standing(race, setup->best).tied;
    tally->slow_tied += slow_tied;
    tally->covered +=
        estimate.low_us <= setup->true_us[winner] && setup->true_us[winner] <= estimate.high_us;
    tally->unresolved += !at_race_resolved(race);
    /* Being the incumbent changes nothing before the confirmation: it stays if it is tied. */
    tally->incumbent_stays += at_race_standing(race, choose_incumbent(setup)).tied;
    tally->regret += gap_of(setup, winner);
}

static void run_once(const trial *setup, const at_candidate *candidates, at_trial_tally *tally)
{
    at_race *race = at_race_create(candidates, setup->count, 0.01, setup->rng);
    const double step_at = 0.5 * gsl_rng_uniform(setup->rng);
    size_t launches = 0;
    const size_t *order = NULL;
    for (size_t length; (length = at_race_next_round(race, &order)) > 0; tally->rounds++) {
        for (size_t i = 0; i < length; i++) {
            const at_trial_config *config = &setup->configs[order[i]];
            const double time_us =
                config->times_us[gsl_rng_uniform_int(setup->rng, config->time_count)];
            const double progress = (double)launches++ / setup->run_length;
            at_race_observe(race, order[i], time_us * slowdown(setup->noise, progress, step_at));
        }
    }
    tally->samples += (double)launches;
    score(setup, race, tally);
    at_race_free(race);
}

static at_trial_tally run_many(trial setup, size_t runs)
{
    at_candidate *candidates = at_allocate(setup.count, sizeof *candidates);
    setup.true_us = at_allocate(setup.count, sizeof *setup.true_us);
    for (size_t i = 0; i < setup.count; i++) {
        const at_trial_config *config = &setup.configs[i];
        setup.true_us[i] = at_estimate_of(config->times_us, config->time_count).time_us;
        candidates[i] = (at_candidate){
            .contends = true, .baseline = config->baseline, .hint_us = config->times_us[0]};
    }
    setup.best = gsl_stats_min_index(setup.true_us, 1, setup.count);
    setup.rng = gsl_rng_alloc(gsl_rng_mt19937);
    at_trial_tally tally = {0};
    for (size_t seed = 1; seed <= runs; seed++) {
        gsl_rng_set(setup.rng, seed);
        run_once(&setup, candidates, &tally);
    }
    gsl_rng_free(setup.rng);
    free(setup.true_us);
    free(candidates);
    return tally;
}

at_trial_tally at_trial_replay(const at_trial_config *configs, size_t count, size_t runs)
{
    return run_many((trial){.configs = configs, .count = count, .run_length = 1}, runs);
}

/* The rows are evenly spaced quantiles, so that the true times have exactly the gaps meant. */
static double synthetic_row(at_noise noise, double spread, size_t row)
{
    const double quantile = ((double)row + 0.5) / SYNTHETIC_ROWS;
    if (noise == AT_NOISE_HEAVY_TAILS) {
        return 1 + spread * gsl_cdf_tdist_Pinv(0.5 + quantile / 2, 2);
    }
    const bool slow_mode = noise == AT_NOISE_TWO_MODES && row % 4 == 0;
    return 1 + spread * (gsl_cdf_ugaussian_Pinv(quantile) + (slow_mode ? 20 : 0));
}

at_trial_tally at_trial_synthetic(at_noise noise, double spread, size_t runs)
{
    static const double close_gaps[] = {0, 0.004, 0.012, 0.015, 0.02, 0.031, 0.04};
    double(*times_us)[SYNTHETIC_ROWS] = at_allocate(SYNTHETIC_CONFIGS, sizeof *times_us);
    at_trial_config configs[SYNTHETIC_CONFIGS];
    for (size_t row = 0; row < SYNTHETIC_ROWS; row++) {
        const double best_us = 100 * synthetic_row(noise, spread, row);
        for (size_t i = 0; i < SYNTHETIC_CONFIGS; i++) {
            const double gap = i < AT_COUNT(close_gaps) ? close_gaps[i] : 0.023 * (double)i - 0.1;
            times_us[i][row] = best_us * (1 + gap);
            configs[i] = (at_trial_config){times_us[i], SYNTHETIC_ROWS, .baseline = i == 10};
        }
    }
    /* A trend lengthens the run that it is spread over, so that length is found by iterating. */
    trial setup = {.configs = configs, .count = SYNTHETIC_CONFIGS, .noise = noise, .run_length = 1};
    for (int step = 0; step < 4; step++) {
        const at_trial_tally pilot = run_many(setup, 8);
        setup.run_length = pilot.samples / (double)pilot.runs;
    }
    const at_trial_tally tally = run_many(setup, runs);
    free(times_us);
    return tally;
}
