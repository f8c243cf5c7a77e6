/* Translates an `expect` within one spec, which has buffers of several roles and types. */
#pragma once

#include "tests/unit/spec/fixture.h"
#include "tuner/check/checker.h"

/* Where the text of `expect` begins. */
enum { EXPECT_LINE = 14, EXPECT_COLUMN = 11 };
/* The spec's buffers. */
enum { BUFFER_X, BUFFER_Y, BUFFER_H, BUFFER_COUNTS, BUFFER_TOTAL };

typedef struct {
    at_fixture *base;
    at_expectation expectation;
    at_unit unit;
} at_check_fixture;

int at_check_fixture_set_up(void **state);
int at_check_fixture_tear_down(void **state);
#define CHECK_TEST(name) \
    cmocka_unit_test_setup_teardown(name, at_check_fixture_set_up, at_check_fixture_tear_down)

/* `yaml` is what follows "expect: " in the spec, which must load. */
at_status at_fixture_translate(at_check_fixture *f, const char *yaml);
/* Translates these texts in place of the loaded spec's, without the YAML reader between. */
at_status at_fixture_translate_texts(at_check_fixture *f, const char *const *texts, size_t count);
/* Compiles what was last translated. */
at_status at_fixture_compile(at_check_fixture *f);

/* Runs the compile child and exits, if that is what the program was started as. */
void at_fixture_serve(int argc, char **argv);
