/* The spec of a captured launch. */
#pragma once

#include "base/text.h"
#include "tuner/capture/raw.h"

/* `name` is the demangled one, and `stem` a C identifier. The caller frees the text. */
char *at_capture_spec_text(const at_raw_launch *raw, const char *name, const char *stem);

/* Its sizes, parameters, conditions and launch: the block shapes that cover the same threads. */
void at_capture_write_space(at_text *text, const at_raw_launch *raw);
