/* A spec's arguments and symbols against the compiled kernel. */
#include "tests/unit/compile/fixture.h"

/* The argument is on line 7. */
static at_status check(at_fixture *f, const char *parameter, const char *argument)
{
    at_fixture_restart(f);
    at_fixture_write(
        f, "k.cu",
        at_arena_format(&f->arena,
                        "struct __half; struct pair { int a; float b; };\n"
                        "__constant__ float w[4];\n"
                        "extern \"C\" __global__ void k(float *out%s) { *out = w[1]; }\n",
                        parameter));
    return at_fixture_check(f, at_arena_format(&f->arena,
                                               "source: k.cu\nkernel: k\ncover: 32\n"
                                               "default: {block_x: 32}\n"
                                               "args:\n  - o: out float[32]\n%s\n",
                                               argument));
}

static void arguments_of_the_wrong_size_or_kind_are_refused_at_their_line(void **state)
{
    static const char *const cases[][3] = {
        {", float", "  - a: int = 1", "'a' is int, but parameter 2 of 'k' is float;"},
        {", size_t", "  - a: int = 1", "'a' is int, but parameter 2 of 'k' is unsigned long long"},
        {", void *", "  - a: size_t = 1", "is a pointer"},
        {", long", "  - a: in float[4]", "'a' is a buffer of float"},
        {", long", "  - a: null", "'a' is null"},
        {", const double *", "  - a: in float[4]", "is double *"},
        {", __half *", "  - a: in float[4]", "is half *"},
        {", int *", "  - a: in float[4]", "is int *"},
        {", pair", "  - a: int = 1", "'a' has 4 bytes, but parameter 2 of 'k' has 8"}};
    at_fixture *f = *state;
    for (size_t i = 0; i < AT_COUNT(cases); i++) {
        assert_int_equal(check(f, cases[i][0], cases[i][1]), AT_BAD_INPUT);
        assert_contains(f->error.message, cases[i][2]);
        assert_contains(f->error.place, "k.yaml:7");
    }
}

static void other_views_of_the_same_bytes_are_allowed(void **state)
{
    at_fixture *f = *state;
    assert_ok(check(f, ", float4 *, void *, pair *, char *, unsigned, double *, pair",
                    "  - a: in float[4]\n  - a\n  - a\n  - a\n  - n: int = 1\n  - null\n"
                    "  - p:\n    - p_a: int = 1\n    - p_b: float = 2"),
              &f->error);
}

static void a_wrong_number_of_arguments_is_refused(void **state)
{
    at_fixture *f = *state;
    assert_int_equal(check(f, ", int", ""), AT_BAD_INPUT);
    assert_contains(f->error.message, "'k' takes 2 arguments, but 'args' has 1");
}

static void a_symbol_may_be_filled_in_part_but_not_overrun(void **state)
{
    at_fixture *f = *state;
    assert_ok(check(f, "", "symbols:\n  - w: in float[3]"), &f->error);
    assert_int_equal(check(f, "", "symbols:\n  - w: in float[5]"), AT_BAD_INPUT);
    assert_contains(f->error.message, "'w' has 20 bytes here, but 16 in the source");
}

int main(int argc, char **argv)
{
    at_fixture_serve(argc, argv);
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(arguments_of_the_wrong_size_or_kind_are_refused_at_their_line),
        FIXTURE_TEST(other_views_of_the_same_bytes_are_allowed),
        FIXTURE_TEST(a_wrong_number_of_arguments_is_refused),
        FIXTURE_TEST(a_symbol_may_be_filled_in_part_but_not_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
