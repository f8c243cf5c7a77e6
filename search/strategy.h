/* Ways of choosing which configurations to try. The engine owns the loop. */
#pragma once

#include <gsl/gsl_rng.h>

#include "search/space.h"

typedef struct {
    const char *name;
    const char *summary; /* for --help */
    /* The space and the generator must outlive the state. */
    void *(*create)(const at_space *space, gsl_rng *rng);
    /* Writes up to `capacity` configurations not proposed before. Returns 0 when none are left. */
    size_t (*propose)(void *state, at_config_id *out, size_t capacity);
    void (*destroy)(void *state);
} at_strategy_type;

extern const at_strategy_type at_strategy_exhaustive;
extern const at_strategy_type at_strategy_random;

/* Every strategy, ending with NULL. The first is the default. */
extern const at_strategy_type *const at_strategies[];
