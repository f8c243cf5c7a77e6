/* The hardware counters that have familiar names, and how each is stored and shown. */
#pragma once

#include <stdbool.h>

typedef enum {
    AT_UNIT_FRACTION, /* 0 to 1, shown as a percentage */
    AT_UNIT_GBS,
    AT_UNIT_PLAIN
} at_counter_unit;

typedef struct {
    const char *name;    /* in a spec: nvprof's */
    const char *key;     /* in JSON, CSV and recordings */
    const char *heading; /* in tables */
    const char *metric;  /* CUPTI's */
    double scale;        /* from CUPTI's value to ours */
    at_counter_unit unit;
} at_counter;

/* Ends with a NULL name. Every run reads the first AT_STANDARD_COUNTERS. */
extern const at_counter at_counters[];
enum { AT_STANDARD_COUNTERS = 3 };

/* Accepts a name or a key from the catalog, or any of CUPTI's own names (they hold "__"), which
 * then serves as key and heading too and must outlive `counter`. */
bool at_counter_find(const char *name, at_counter *counter);
