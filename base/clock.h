/* The monotonic clock. */
#pragma once

double at_now_s(void);
/* Returns early when a signal arrives. */
void at_sleep_s(double duration_s);
