/* The files that a command writes, where "-" is standard output. */
#pragma once

#include "tuner/cli/command.h"
#include "tuner/results/result.h"
#include "tuner/spec/spec.h"

typedef struct {
    const char *option; /* that named it */
    const char *path;   /* NULL when it is not wanted */
    bool keep_if_same;  /* so that a build that depends on it has nothing to do */
    char *(*render)(const at_result *result); /* only for a report */
} at_output;

bool at_output_is_standard(const at_output *output);
/* Then the table gives way. */
bool at_outputs_take_standard(const at_output *outputs, size_t count);

/* Can each be written, without overwriting another, an input or a stored result? `spec` may be
 * NULL. */
at_status at_outputs_check(const at_output *outputs, size_t count, const at_options *options,
                           const at_spec *spec, at_error *error);

/* Frees `text`. */
at_status at_output_write(const at_output *output, char *text, at_error *error);
