/* One suite over every strategy. */
#include <string.h>

#include "search/strategy.h"
#include "tests/unit/search/space_fixture.h"
#include "tests/unit/support.h"

enum { COUNT = 45 };

/* Takes proposals, `batch` at a time, until the strategy has none left. */
static void drain(const at_strategy_type *type, unsigned long seed, size_t batch,
                  at_config_id *order)
{
    at_arena arena = {0};
    at_space *space = NULL;
    at_error error;
    assert_ok(at_test_space(&arena, 2, 10, (const char *const[]){"a < b", NULL}, &space, &error),
              &error);
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(rng, seed);
    void *strategy = type->create(space, rng);
    at_config_id *proposed = at_arena_allocate(&arena, batch, sizeof *proposed);
    size_t total = 0;
    for (size_t count = 0; (count = type->propose(strategy, proposed, batch)) > 0; total += count) {
        assert_in_range(count, 1, AT_MIN(batch, COUNT - total));
        memcpy(order + total, proposed, count * sizeof *order);
    }
    assert_int_equal(total, COUNT);
    type->destroy(strategy);
    gsl_rng_free(rng);
    at_space_free(space);
    at_arena_free(&arena);
}

static void each_configuration_is_proposed_once(void **state)
{
    (void)state;
    for (const at_strategy_type *const *type = at_strategies; *type; type++) {
        for (size_t batch = 1; batch < 100; batch *= 7) {
            at_config_id order[COUNT] = {0};
            bool seen[COUNT] = {0};
            drain(*type, 1, batch, order);
            for (size_t i = 0; i < COUNT; i++) {
                assert_false(seen[order[i]]);
                seen[order[i]] = true;
            }
        }
    }
}

static void the_seed_fixes_the_order(void **state)
{
    (void)state;
    for (const at_strategy_type *const *type = at_strategies; *type; type++) {
        at_config_id orders[2][COUNT];
        drain(*type, 5, 8, orders[0]);
        drain(*type, 5, 8, orders[1]);
        assert_memory_equal(orders[0], orders[1], sizeof orders[0]);
    }
}

static void random_may_start_anywhere(void **state)
{
    (void)state;
    unsigned firsts[COUNT] = {0};
    for (unsigned long seed = 1; seed <= 50UL * COUNT; seed++) {
        at_config_id order[COUNT] = {0};
        drain(&at_strategy_random, seed, COUNT, order);
        firsts[order[0]]++;
    }
    for (size_t i = 0; i < COUNT; i++) {
        assert_in_range(firsts[i], 25, 80);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_configuration_is_proposed_once),
        cmocka_unit_test(the_seed_fixes_the_order),
        cmocka_unit_test(random_may_start_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
