/* The files of kernels/, which the build embeds. Each NAME.yaml is a built-in kernel's spec. */
#pragma once

#include "base/embedded.h"

extern const at_embedded_file at_built_in_files[];
