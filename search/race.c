/* The race's stages: who is timed in each round, and when the next stage begins. */
#include "search/race.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "search/comparison.h"
#include "search/warm_up.h"

/* What one candidate is given: as many samples as fit in the time, within the two counts. */
typedef struct {
    double budget_us;
    size_t fewest;
    size_t most;
} allowance;

enum { OPENING_SAMPLES = 2 };
static const allowance before_a_tie = {300e3, OPENING_SAMPLES, 8};
static const allowance to_confirm = {300e3, 3, 200};
static const allowance to_confirm_in_a_hurry = {50e3, 2, 5};

/* Confirming aims at this standard error, as a fraction of the time, and takes enough samples for
 * one outlier to be trimmed. */
static const double confirmed_error = 0.0025;
enum { CONFIRMING_SAMPLES = 12 };

/* Eliminating gives up at these limits, which grow with the number of contenders. */
static const double racing_limit_us = 10e6;
enum { TIMED_LAUNCHES_EACH = 3, SAMPLE_LIMIT = 50000, SAMPLE_LIMIT_EACH = 100 };

typedef struct {
    at_candidate role;
    at_samples raced;
    at_samples fresh;
    size_t wanted; /* in the round being drawn up */
    bool removed;
    bool eliminated;
    size_t eliminated_by;
} entrant;

struct at_race {
    entrant *entrants;
    size_t count;
    double margin;
    gsl_rng *rng;
    at_race_stage stage;
    bool hurried;
    bool resolved;
    size_t warmer; /* the candidate that warms the device up */
    at_warm_up warm_up;
    double raced_us; /* the sum of the contenders' samples */
    AT_ARRAY(size_t) order;
};

static bool survives(const entrant *one)
{
    return one->role.contends && !one->eliminated && !one->removed;
}

/* Of a candidate that has been raced. */
static size_t allowed(const entrant *one, allowance limits)
{
    return at_samples_affordable(limits.budget_us, at_samples_mean(&one->raced).time_us,
                                 limits.fewest, limits.most);
}

static size_t shortfall(const at_samples *samples, size_t target)
{
    return target > samples->count ? target - samples->count : 0;
}

/* The quickest candidate warms up, since it shows a trend soonest. */
static void start_warming(at_race *race)
{
    race->warm_up.count = 0;
    race->stage = AT_RACE_RACING;
    double quickest_us = INFINITY;
    for (size_t i = 0; i < race->count; i++) {
        const entrant *one = &race->entrants[i];
        const double hint_us = one->role.hint_us > 0 ? one->role.hint_us : INFINITY;
        if (!one->removed && (race->stage != AT_RACE_WARMING || hint_us < quickest_us)) {
            race->stage = AT_RACE_WARMING;
            race->warmer = i;
            quickest_us = hint_us;
        }
    }
}

at_race *at_race_create(const at_candidate *candidates, size_t count, double margin, gsl_rng *rng)
{
    at_race *race = at_allocate(1, sizeof *race);
    race->entrants = at_allocate(count, sizeof *race->entrants);
    race->count = count;
    race->margin = margin;
    race->rng = rng;
    for (size_t i = 0; i < count; i++) {
        race->entrants[i].role = candidates[i];
    }
    start_warming(race);
    return race;
}

void at_race_free(at_race *race)
{
    if (race == NULL) {
        return;
    }
    for (size_t i = 0; i < race->count; i++) {
        free(race->entrants[i].raced.items);
        free(race->entrants[i].fresh.items);
    }
    free(race->entrants);
    free(race->warm_up.items);
    free(race->order.items);
    free(race);
}

/* Eliminates whom the samples so far allow. */
static void judge(at_race *race)
{
    AT_ARRAY(at_rival) rivals = {0};
    race->resolved = true;
    for (size_t i = 0; i < race->count; i++) {
        const entrant *one = &race->entrants[i];
        if (survives(one) && one->raced.count == 0) {
            race->resolved = false;
        } else if (survives(one)) {
            AT_APPEND(rivals, (at_rival){.samples = &one->raced, .candidate = i});
        }
    }
    if (rivals.count > 0) {
        const at_verdict verdict =
            at_compare_rivals(rivals.items, rivals.count, race->margin, race->hurried);
        for (size_t i = 0; i < rivals.count; i++) {
            entrant *one = &race->entrants[rivals.items[i].candidate];
            one->eliminated = rivals.items[i].beaten;
            one->eliminated_by = verdict.pacemaker;
        }
        race->resolved = race->resolved && verdict.settled;
    }
    free(rivals.items);
}

/* How many more times every survivor can be sampled within the race's limits, up to `most`. */
static size_t passes_left(const at_race *race, size_t most)
{
    double left_us = racing_limit_us - race->raced_us;
    double samples_left = SAMPLE_LIMIT;
    double pass_us = 0;
    double pass_samples = 0;
    for (size_t i = 0; i < race->count; i++) {
        const entrant *one = &race->entrants[i];
        if (one->role.contends && one->raced.count > 0) {
            const double time_us = at_samples_mean(&one->raced).time_us;
            left_us += TIMED_LAUNCHES_EACH * time_us;
            samples_left += SAMPLE_LIMIT_EACH - (double)one->raced.count;
            pass_us += survives(one) ? time_us : 0;
            pass_samples += survives(one);
        }
    }
    return at_samples_affordable(left_us, pass_us, 0,
                                 at_samples_affordable(samples_left, pass_samples, 0, most));
}

/* The samples that every survivor should have after the next round. They all keep in step, even
 * those already known to be tied, so that each has seen the same drift. */
static size_t racing_target(const at_race *race)
{
    const entrant *least = NULL;
    for (size_t i = 0; i < race->count; i++) {
        const entrant *one = &race->entrants[i];
        if (survives(one) && (least == NULL || one->raced.count < least->raced.count)) {
            least = one;
        }
    }
    if (least == NULL || least->raced.count < OPENING_SAMPLES) {
        return OPENING_SAMPLES;
    }
    const size_t level = least->raced.count;
    if (race->resolved && level >= allowed(least, before_a_tie)) {
        return level;
    }
    return level + passes_left(race, AT_MAX(level / 3, 1));
}

static void want_racing_samples(at_race *race)
{
    judge(race);
    const size_t target = race->hurried ? 1 : racing_target(race);
    for (size_t i = 0; i < race->count; i++) {
        entrant *one = &race->entrants[i];
        one->wanted = shortfall(&one->raced, survives(one) ? target : 1);
    }
}

static void want_fresh_samples(at_race *race)
{
    size_t winner = race->count;
    allowance limits = race->hurried ? to_confirm_in_a_hurry : to_confirm;
    double needed = CONFIRMING_SAMPLES;
    if (at_race_winner(race, &winner)) {
        const double spread =
            at_trimmed_mean_spread(at_samples_mean(&race->entrants[winner].raced));
        needed = fmax(needed, pow(spread / confirmed_error, 2));
    }
    limits.most = (size_t)fmin(needed, (double)limits.most);
    for (size_t i = 0; i < race->count; i++) {
        entrant *one = &race->entrants[i];
        if (!one->removed && (i == winner || one->role.baseline || !one->role.contends)) {
            one->wanted = shortfall(&one->fresh, allowed(one, limits));
        }
    }
}

/* Turns what is wanted into passes that hold each candidate at most once, each in a new order. */
static void draw_order(at_race *race)
{
    AT_ARRAY(size_t) pass = {0};
    for (size_t i = 0; i < race->count; i++) {
        if (!race->entrants[i].removed && race->entrants[i].wanted > 0) {
            AT_APPEND(pass, i);
        }
    }
    while (pass.count > 0) {
        gsl_ran_shuffle(race->rng, pass.items, pass.count, sizeof *pass.items);
        size_t staying = 0;
        for (size_t i = 0; i < pass.count; i++) {
            const size_t candidate = pass.items[i];
            AT_APPEND(race->order, candidate);
            if (--race->entrants[candidate].wanted > 0) {
                pass.items[staying++] = candidate;
            }
        }
        pass.count = staying;
    }
    free(pass.items);
}

size_t at_race_next_round(at_race *race, const size_t **order)
{
    race->order.count = 0;
    while (race->stage != AT_RACE_DONE) {
        if (race->stage == AT_RACE_RACING) {
            want_racing_samples(race);
        } else if (race->stage == AT_RACE_CONFIRMING) {
            want_fresh_samples(race);
        } else if (!race->hurried) {
            entrant *warmer = &race->entrants[race->warmer];
            warmer->wanted = at_warm_up_wanted(&race->warm_up, warmer->role.hint_us);
        }
        draw_order(race);
        if (race->order.count > 0) {
            break;
        }
        race->stage++;
    }
    *order = race->order.items;
    return race->order.count;
}

void at_race_observe(at_race *race, size_t candidate, double time_us)
{
    entrant *one = &race->entrants[candidate];
    if (race->stage == AT_RACE_WARMING) {
        AT_APPEND(race->warm_up, time_us);
    } else if (race->stage == AT_RACE_RACING) {
        at_samples_add(&one->raced, time_us);
        race->raced_us += one->role.contends ? time_us : 0;
    } else {
        at_samples_add(&one->fresh, time_us);
    }
}

void at_race_remove(at_race *race, size_t candidate)
{
    bool reopens = survives(&race->entrants[candidate]);
    race->entrants[candidate].removed = true;
    if (race->stage == AT_RACE_WARMING) {
        if (candidate == race->warmer) {
            start_warming(race);
        }
        return;
    }
    for (size_t i = 0; i < race->count; i++) {
        entrant *one = &race->entrants[i];
        if (one->eliminated && one->eliminated_by == candidate) {
            one->eliminated = false;
            reopens = true;
        }
    }
    if (reopens) {
        /* The next winner is compared with baselines that were timed beside it. */
        for (size_t i = 0; i < race->count; i++) {
            race->entrants[i].fresh.count = 0;
        }
        race->stage = AT_RACE_RACING;
        judge(race);
    }
}

void at_race_hurry(at_race *race)
{
    race->hurried = true;
}

at_race_stage at_race_current_stage(const at_race *race)
{
    return race->stage;
}

bool at_race_winner(const at_race *race, size_t *candidate)
{
    double best_us = INFINITY;
    for (size_t i = 0; i < race->count; i++) {
        const entrant *one = &race->entrants[i];
        if (!survives(one) || one->raced.count == 0) {
            continue;
        }
        const double time_us =
            one->role.incumbent ? -INFINITY : at_samples_mean(&one->raced).time_us;
        if (time_us < best_us) {
            best_us = time_us;
            *candidate = i;
        }
    }
    return best_us < INFINITY;
}

at_standing at_race_standing(const at_race *race, size_t candidate)
{
    const entrant *one = &race->entrants[candidate];
    const at_samples *samples = one->fresh.count >= 2 ? &one->fresh : &one->raced;
    return (at_standing){.estimate = at_estimate_from(at_samples_mean(samples)),
                         .eliminated = one->eliminated,
                         .tied = survives(one)};
}

bool at_race_resolved(const at_race *race)
{
    return race->resolved;
}
