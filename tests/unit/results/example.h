/* Gives a cmocka test a fresh copy of tests/data/example_result.json as its state. The figures are
 * made up. Its configurations are 64×3 (the best), 192×1 (tied), 16×16, 1024×1 (the occupancy
 * API's) and 32×32 (the default). */
#pragma once

#include "tests/unit/support.h"
#include "tuner/results/json.h"
#include "tuner/results/json_values.h"

#define AT_EXAMPLE_PATH AT_SOURCE_DIR "/tests/data/example_result.json"
#define AT_EXAMPLE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, at_example_load, at_example_free)

static inline int at_example_load(void **state)
{
    at_error error;
    json_t *json = NULL;
    assert_ok(at_json_load(AT_EXAMPLE_PATH, &json, &error), &error);
    const at_status status =
        at_result_from_tree(json, AT_EXAMPLE_PATH, "", (at_result **)state, &error);
    json_decref(json);
    return (int)status;
}

static inline int at_example_free(void **state)
{
    at_result_free(*state);
    return 0;
}
