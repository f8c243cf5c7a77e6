/* What the process gets from its surroundings: signals, libraries and the toolkit. */
#include "tests/unit/support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/toolkit.h"

/* The wait status of a child that signals itself twice, and exits with 0 if the flag then rose. */
static int signalled_twice(int first, double pause_s, int second)
{
    const pid_t child = fork();
    if (child == 0) {
        at_interrupt_install();
        const bool before = at_interrupted();
        raise(first);
        if (pause_s > 0) {
            at_sleep_s(pause_s);
        }
        raise(second);
        _exit(before || !at_interrupted());
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_signal_and_its_echo_only_set_the_flag(void **state)
{
    (void)state;
    assert_int_equal(signalled_twice(SIGTERM, 0, SIGTERM), 0);
}

static void a_later_signal_of_either_kind_ends_the_process(void **state)
{
    (void)state;
    assert_int_equal(WTERMSIG(signalled_twice(SIGINT, 0.1, SIGINT)), SIGINT);
    assert_int_equal(WTERMSIG(signalled_twice(SIGINT, 0.1, SIGTERM)), SIGTERM);
}

static void the_first_library_that_loads_fills_the_table(void **state)
{
    (void)state;
    at_error error;
    double (*cube_root)(double) = NULL;
    const char *const paths[] = {"libabsent.so", "libm.so.6", NULL};
    assert_ok(at_library_load(paths, &(at_library_function){"cbrt", 0}, 1, &cube_root, &error),
              &error);
    assert_float_equal(cube_root(27), 3, 1e-6);

    assert_int_equal(
        at_library_load(paths, &(at_library_function){"absent", 0}, 1, &cube_root, &error),
        AT_SYSTEM);
    assert_contains(error.message, "libm.so.6 has no absent");
    assert_int_equal(at_toolkit_load("libabsent.so", NULL, 0, NULL, &error), AT_SYSTEM);
    assert_contains(error.message, "libabsent.so");
}

static void toolkits_come_in_order_of_preference_and_must_exist(void **state)
{
    (void)state;
    char *directory = at_test_directory();
    free(at_test_write(directory, "home/version", ""));
    char *nvcc = at_test_write(directory, "searched/bin/nvcc", "");
    assert_int_equal(chmod(nvcc, 0755), 0);
    char *home = at_path_join(directory, "home");
    char *absent = at_path_join(directory, "absent");
    char *search_path = at_format("%s:%s/searched/bin", absent, directory);
    setenv("CUDA_HOME", home, 1);
    setenv("CUDA_PATH", absent, 1);
    setenv("PATH", search_path, 1);

    at_strings roots = at_toolkit_roots();
    assert_true(roots.count >= 2);
    assert_true(at_ends_with(roots.items[0], "/home"));
    assert_true(at_ends_with(roots.items[1], "/searched"));
    at_strings_free(&roots);
    free(search_path);
    free(absent);
    free(home);
    free(nvcc);
    at_test_remove(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_and_its_echo_only_set_the_flag),
        cmocka_unit_test(a_later_signal_of_either_kind_ends_the_process),
        cmocka_unit_test(the_first_library_that_loads_fills_the_table),
        cmocka_unit_test(toolkits_come_in_order_of_preference_and_must_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
