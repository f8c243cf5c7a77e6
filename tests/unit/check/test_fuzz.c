/* Mutated expectations are translated or refused with a place, and what is translated compiles. */
#include <gsl/gsl_rng.h>
#include <string.h>

#include "tests/unit/check/fixture.h"

enum { MUTANTS = 20000, COMPILED_UNITS = 4, MOST_MUTATIONS = 3, LONGEST_CUT = 6 };

static const char *const seeds[] = {
    "y[i] == alpha * x[i] + 1.5f",
    "0 <= h[i] <= old(h)[i] and not counts[i] > 2",
    "sum(total) == sum(x[i] * x[i])",
    "y[i] == sum(k, 0, n, x[k] > 0 ? (float)k : expf(x[k]))",
    "counts[i] == min(ceil_div(i, block.x), 0x10)",
};

/* No operator here needs integers, since the compiler alone refuses those on reals. */
static const char *const pieces[] = {
    "",  "",  "(",    ")",    "[",    "]",     ",",    "?",    ":",  "-",    "!",     "*",
    "/", "<", " == ", " or ", "sum(", "old(",  "i",    "k",    "y",  "h[i]", "n",     "1e",
    "0", ".", "\"",   "\n",   "é",    "(int)", "not ", "abs(", "/*", "\\",   "(half)"};

static const char *mutant(at_arena *arena, gsl_rng *rng)
{
    const char *text = seeds[gsl_rng_uniform_int(rng, AT_COUNT(seeds))];
    for (size_t left = 1 + gsl_rng_uniform_int(rng, MOST_MUTATIONS); left > 0; left--) {
        const size_t start = gsl_rng_uniform_int(rng, strlen(text) + 1);
        const size_t cut = gsl_rng_uniform_int(rng, 2) * gsl_rng_uniform_int(rng, LONGEST_CUT);
        text = at_arena_format(arena, "%.*s%s%s", (int)start, text,
                               pieces[gsl_rng_uniform_int(rng, AT_COUNT(pieces))],
                               text + AT_MIN(start + cut, strlen(text)));
    }
    return text;
}

static void a_mutant_is_refused_with_a_place_or_compiles(void **state)
{
    at_check_fixture *f = *state;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(rng, 1);
    /* Half of what a unit holds, which leaves room for their sums. */
    const char *accepted[COMPILED_UNITS][AT_MOST_CLAUSES / 2];
    size_t count = 0;
    for (int i = 0; i < MUTANTS; i++) {
        const char *text = mutant(&f->base->arena, rng);
        f->base->error.place[0] = '\0';
        const at_status status = at_fixture_translate_texts(f, &text, 1);
        if (status == AT_OK) {
            accepted[count % COMPILED_UNITS][count / COMPILED_UNITS % AT_COUNT(accepted[0])] = text;
            count++;
        } else {
            assert_int_equal(status, AT_BAD_INPUT);
            assert_contains(f->base->error.place, "s.yaml:14:");
        }
    }
    gsl_rng_free(rng);
    assert_in_range(count, MUTANTS / 100, MUTANTS / 2);
    for (size_t i = 0; i < COMPILED_UNITS; i++) {
        assert_ok(at_fixture_translate_texts(f, accepted[i], AT_COUNT(accepted[i])),
                  &f->base->error);
        assert_ok(at_fixture_compile(f), &f->base->error);
    }
}

int main(int argc, char **argv)
{
    at_fixture_serve(argc, argv);
    const struct CMUnitTest tests[] = {CHECK_TEST(a_mutant_is_refused_with_a_place_or_compiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
