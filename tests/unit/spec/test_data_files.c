/* Inputs and expected outputs from raw and .npy files. */
#include <stdlib.h>

#include "tests/unit/spec/fixture.h"
#include "tests/unit/spec/npy.h"

static void npy_headers_must_match_the_buffer(void **state)
{
    at_fixture *fixture = *state;
    static const struct {
        int version;
        const char *dtype;
        const char *fortran;
        const char *shape;
        const char *buffer;
        const char *message; /* NULL if the file is right */
    } cases[] = {
        {1, "'<f4'", "False", "(2, 3)", "float[6]", NULL},
        {2, "'<f4'", "True", "(6, 1)", "float3[2]", NULL},
        {3, "'<c8'", "False", "(3,)", "float2[3]", NULL},
        {1, "'|V2'", "False", "(12,)", "bf16[12]", NULL},
        {1, "'<f8'", "False", "(3,)", "float[6]", "dtype '<f8', where float needs '<f4'"},
        {1, "'>f4'", "False", "(6,)", "float[6]", "dtype '>f4'"},
        {1, "'<f4'", "True", "(2, 3)", "float[6]", "Fortran order"},
        {1, "'<f4'", "False", "(6,)", "float[7]", "has 6 elements, where float[7] needs 7"},
        {1, "'<f4'", "False", "(7,)", "float[7]", "has 24 bytes of data"},
        {1, "[('a', '<f4')]", "False", "(6,)", "float[6]", "plain numbers"},
        {1, "'<f4'", "False", "(4294967296, 4294967296)", "float[0]", "plain numbers"},
        {4, "'<f4'", "False", "(6,)", "float[6]", "plain numbers"},
    };
    for (size_t i = 0; i < AT_COUNT(cases); i++) {
        at_text file =
            at_test_npy(cases[i].version, cases[i].dtype, cases[i].fortran, cases[i].shape, 24);
        at_fixture_write(fixture, "x.npy", file.data, file.length);
        free(file.data);
        const char *text = at_arena_format(&fixture->arena, WHOLE "  - x: in %-10s = file(x.npy)\n",
                                           cases[i].buffer);
        if (cases[i].message) {
            at_fixture_refuses(fixture, &(at_bad_spec){text, "8:24", cases[i].message}, 1);
        } else {
            assert_int_equal(at_fixture_plan(fixture, text, NULL)->buffers[1].fill.offset_bytes,
                             128);
        }
    }
}

static void raw_files_must_have_the_buffers_size(void **state)
{
    at_fixture *fixture = *state;
    const char *path = at_fixture_write(fixture, "my data (1).bin", "12345678", 8);
    const at_plan *plan = at_fixture_plan(fixture,
                                          WHOLE "  - z: inout int[2] = file('my data (1).bin')\n"
                                                "verify: {reference: {z: file(my data (1).bin)}}\n",
                                          NULL);
    assert_int_equal(plan->verify, AT_VERIFY_FILES);
    assert_null(plan->buffers[0].expected.path);
    assert_string_equal(plan->buffers[1].fill.path, path);
    assert_string_equal(plan->buffers[1].expected.path, path);
    static const at_bad_spec cases[] = {
        {WHOLE "verify: {reference: {y: file(my data (1).bin)}}\n", "8:25", "8 bytes of data"},
        {WHOLE "  - x: in int[1] = file(.)\n", "8:20", "not a regular file"},
    };
    at_fixture_refuses(fixture, cases, AT_COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SPEC_TEST(npy_headers_must_match_the_buffer),
        SPEC_TEST(raw_files_must_have_the_buffers_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
