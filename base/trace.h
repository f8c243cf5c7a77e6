/* A timeline of what this process and its children spend their time on, appended to the file that
 * $AUTOTUNE_TRACE names. Without that variable, these do nothing. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* On at_now_s's clock, which all processes of a machine share. */
typedef struct {
    double start_s;
    double end_s;
} at_period;

/* Creates the file. AT_BAD_INPUT if it cannot be written, or holds something else. */
at_status at_trace_start(at_error *error);

/* For any thread. `name` needs no escaping in JSON. A write that fails is dropped. */
void at_trace_spans(const char *name, const at_period *spans, size_t count);
/* One span that ends now. */
void at_trace_since(const char *name, double start_s);
