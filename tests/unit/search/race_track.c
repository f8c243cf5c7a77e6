/* The pretend device of the race's tests. */
#include "tests/unit/search/race_track.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tests/unit/support.h"

at_track at_track_of(const double *times_us, size_t count)
{
    at_runner *runners = at_allocate(count, sizeof *runners);
    for (size_t i = 0; i < count; i++) {
        runners[i].time_us = times_us[i];
        runners[i].role = (at_candidate){.contends = true, .hint_us = times_us[i]};
    }
    return (at_track){runners, count, .margin = 0.01, .rng = gsl_rng_alloc(gsl_rng_mt19937)};
}

void at_track_free(at_track *track)
{
    at_race_free(track->race);
    gsl_rng_free(track->rng);
    free(track->runners);
}

static void start(at_track *track)
{
    at_candidate *roles = at_allocate(track->count, sizeof *roles);
    for (size_t i = 0; i < track->count; i++) {
        roles[i] = track->runners[i].role;
    }
    track->race = at_race_create(roles, track->count, track->margin, track->rng);
    free(roles);
}

static void launch(at_track *track, size_t index)
{
    at_runner *runner = &track->runners[index];
    const double factor = track->disturb != NULL ? track->disturb(track, index) : 1;
    runner->launches[at_race_current_stage(track->race)]++;
    track->launches++;
    at_race_observe(track->race, index,
                    runner->time_us * factor * gsl_ran_lognormal(track->rng, 0, track->spread));
}

void at_track_run_to(at_track *track, at_race_stage stage)
{
    if (track->race == NULL) {
        start(track);
    }
    for (;; track->rounds++) {
        const size_t *order = NULL;
        const size_t length = at_race_next_round(track->race, &order);
        assert_int_equal(length == 0, at_race_current_stage(track->race) == AT_RACE_DONE);
        if (at_race_current_stage(track->race) >= stage) {
            return;
        }
        for (size_t i = 0; i < length; i++) {
            launch(track, order[i]);
        }
    }
}

size_t at_track_winner(const at_track *track)
{
    size_t winner = 0;
    assert_true(at_race_winner(track->race, &winner));
    return winner;
}

bool at_track_tied(const at_track *track, size_t runner)
{
    return at_race_standing(track->race, runner).tied;
}
