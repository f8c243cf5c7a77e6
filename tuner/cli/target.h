/* The spec that a command line names, with the command line's changes. */
#pragma once

#include "tuner/cli/options.h"
#include "tuner/spec/spec.h"

/* Loads the first operand. */
at_status at_target_load(const at_options *options, at_spec **spec, at_error *error);

/* Adds the files that a run is told to read: the recording, and the spec (may be NULL) and its
 * source unless they are built in. */
void at_input_files(const at_options *options, const at_spec *spec, at_strings *files);
