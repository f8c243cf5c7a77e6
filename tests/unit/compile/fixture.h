/* A scratch directory with its own cache and temporary directory, and a pool that works in it. */
#pragma once

#include "tests/unit/support.h"
#include "tuner/compile/pool.h"

typedef struct {
    char *directory;
    at_arena arena;
    at_pool_options options;
    at_pool *pool;
    at_compiler_kind compiler; /* of the units that at_fixture_unit makes */
    at_error error;
} at_fixture;

int at_fixture_set_up(void **state);
int at_fixture_set_up_nvrtc(void **state);
int at_fixture_set_up_nvcc(void **state);
int at_fixture_tear_down(void **state);

#define FIXTURE_TEST(test) \
    cmocka_unit_test_setup_teardown(test, at_fixture_set_up, at_fixture_tear_down)
#define TEST_WITH_BOTH(test)                                                       \
    {#test " (NVRTC)", test, at_fixture_set_up_nvrtc, at_fixture_tear_down, NULL}, \
    {                                                                              \
#test " (nvcc)", test, at_fixture_set_up_nvcc, at_fixture_tear_down, NULL  \
    }

/* Runs the compile child and exits, if that is what the program was started as. */
void at_fixture_serve(int argc, char **argv);

/* Both give the file's path. */
const char *at_fixture_write(at_fixture *f, const char *name, const char *contents);
const char *at_fixture_script(at_fixture *f, const char *name, const char *commands);

/* Writes k.cu, unless `source` is NULL, and gives a unit for one kernel in it. */
at_unit at_fixture_unit(at_fixture *f, const char *source, const char *kernel);
/* The unit with one macro. */
at_unit at_fixture_define(at_fixture *f, at_unit unit, const char *name, const char *value);

/* Replaces the pool, as a new run of the program would. */
void at_fixture_restart(at_fixture *f);

const at_module *at_fixture_compile(at_fixture *f, const at_unit *unit);
/* Asserts the status and gives "place: message". */
const char *at_fixture_failure(at_fixture *f, const at_unit *unit, at_status status);

/* Loads the spec, compiles its default and returns what at_module_check_plan says. */
at_status at_fixture_check(at_fixture *f, const char *spec_text);

/* How many entries a directory inside the scratch directory has. */
size_t at_fixture_count(at_fixture *f, const char *name);
