/* Shows a run as it goes: notices always, and a progress bar on a terminal. */
#pragma once

#include "tuner/engine/engine.h"

typedef struct {
    size_t problem_count;
    bool visible;
    double drawn_at_s;
    at_progress first; /* the stage's first report, from which its pace is taken */
    double first_at_s;
} at_progress_bar;

/* The observer points to `bar`. */
at_observer at_progress_bar_start(at_progress_bar *bar, size_t problem_count);
/* Call it before anything else is printed. */
void at_progress_bar_clear(at_progress_bar *bar);
