/* The monotonic clock. */
#include "base/clock.h"

#include <time.h>

double at_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void at_sleep_s(double duration_s)
{
    const time_t whole_s = (time_t)duration_s;
    const struct timespec duration = {whole_s, (long)((duration_s - (double)whole_s) * 1e9)};
    nanosleep(&duration, NULL);
}
