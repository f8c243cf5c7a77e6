/* Makes .npy files for the tests. */
#pragma once

#include "base/text.h"

/* A file of format `version` with `data_bytes` zeros. The caller frees its data. */
at_text at_test_npy(int version, const char *dtype, const char *fortran, const char *shape,
                    size_t data_bytes);
