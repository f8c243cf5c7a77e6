/* The spec that a command line names, with the command line's changes. */
#pragma once

#include "tuner/cli/options.h"
#include "tuner/spec/spec.h"

/* Points into `options` and `arena`. */
at_overrides at_options_overrides(at_arena *arena, const at_options *options);

/* Loads the first operand. */
at_status at_target_load(const at_options *options, at_spec **spec, at_error *error);

/* Adds the spec's own file and its source, which a built-in kernel does not have. */
void at_target_files(const at_spec *spec, at_strings *files);
