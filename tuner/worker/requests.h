/* The three things that the worker does with trials. Each is described by the backend's function of
 * the same name. */
#pragma once

#include "tuner/worker/station.h"

at_status at_station_check(at_station *station, at_runnable *runnable, bool is_reference,
                           double timeout_s, at_check *check, at_error *error);

at_status at_station_sample(at_station *station, at_runnable *const *runnables, size_t count,
                            double timeout_s, double *times_us, at_batch *batch, at_error *error);

/* With no trials, it only finds out whether counters can be read. */
at_status at_station_count(at_station *station, at_runnable *const *runnables,
                           const at_request *request, double *values, at_error *error);

/* Makes a trial ready for sampling or counting, checking it if this worker has not. */
at_status at_station_ensure_checked(at_station *station, at_runnable *runnable, double timeout_s,
                                    at_verdict *verdict, at_error *error);
