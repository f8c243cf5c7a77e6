/* What the monitor makes of NVML's readings. */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/clock.h"
#include "metrics/monitor.h"
#include "tests/unit/metrics/stand_in.h"
#include "tests/unit/support.h"

static void a_power_brake_is_not_taken_for_heat(void **state)
{
    (void)state;
    char *directory = at_test_directory();
    char *path = at_stand_in_build("nvml.cu", directory, "libnvidia-ml.so.1");
    assert_non_null(dlopen(path, RTLD_LAZY));
    free(path);
    at_test_remove(directory);

    at_monitor *monitor = at_monitor_start("GPU-made-up");
    at_conditions seen = {0};
    for (const double end_s = at_now_s() + 30; seen.readings == 0 && at_now_s() < end_s;) {
        at_sleep_s(0.01);
        at_monitor_mark_busy(monitor);
        seen = at_monitor_take(monitor);
    }
    assert_int_equal(seen.lowest_clock_mhz, 900);
    assert_int_equal(seen.power_throttled, seen.readings);
    assert_int_equal(seen.heat_throttled, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_power_brake_is_not_taken_for_heat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
