/* Gives a cmocka test a fresh copy of tests/data/example_result.json as its state. The figures are
 * made up. Its configurations are 64×3 (the best), 192×1 (tied), 16×16, 1024×1 (the occupancy
 * API's) and 32×32 (the default). */
#pragma once

#include "tests/unit/support.h"
#include "tuner/results/json.h"

#define AT_EXAMPLE_PATH AT_SOURCE_DIR "/tests/data/example_result.json"
#define AT_EXAMPLE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, at_example_load, at_example_free)

static inline int at_example_load(void **state)
{
    at_error error;
    return (int)at_result_load(AT_EXAMPLE_PATH, (at_result **)state, &error);
}

static inline int at_example_free(void **state)
{
    at_result_free(*state);
    return 0;
}
