/* Writes the header and its depfile, for the commands tune and header. */
#pragma once

#include "tuner/cli/options.h"
#include "tuner/cli/output.h"
#include "tuner/results/result.h"
#include "tuner/spec/spec.h"

typedef struct {
    const at_options *options;
    const at_spec *spec;
    const at_output *header;
    const at_output *depfile;
} at_shipment;

/* Do the options about the header make sense together? */
at_status at_shipment_check(const at_shipment *shipment, at_error *error);

at_status at_ship_result(const at_shipment *shipment, const at_result *result, at_error *error);

/* The picks of every GPU in the results folder. Missing and stale results get a warning, or with
 * --require are AT_NO_RESULT, and then nothing is written. */
at_status at_ship_stored(const at_shipment *shipment, at_error *error);
