/* Files that the build puts inside the program: see autotune_embed() in cmake/Embed.cmake. */
#pragma once

#include <stddef.h>

/* A table of these ends with a NULL name. */
typedef struct {
    const char *name; /* without a directory */
    const char *data; /* followed by a NUL */
    size_t size_bytes;
} at_embedded_file;

/* NULL when the table has no such file. */
const at_embedded_file *at_embedded_find(const at_embedded_file *table, const char *name);
