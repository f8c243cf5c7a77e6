/* The registry of strategies. */
#include "search/strategy.h"

const at_strategy_type *const at_strategies[] = {&at_strategy_exhaustive, &at_strategy_random,
                                                 NULL};
