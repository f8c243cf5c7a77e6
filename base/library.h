/* Loading optional shared libraries on demand. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* A function to look up, and the offset of its pointer in the caller's table. */
typedef struct {
    const char *name;
    size_t offset;
} at_library_function;

/* Opens the first of the NULL-terminated `paths` that loads and fills `table` with its functions.
 * The library stays loaded for the life of the process. AT_SYSTEM on failure. */
at_status at_library_load(const char *const *paths, const at_library_function *functions,
                          size_t count, void *table, at_error *error);
