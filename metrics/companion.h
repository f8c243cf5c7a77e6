/* Loads the libraries that CUPTI and NVRTC ask the system's loader for by name. The loader may not
 * know their directory, or may know that of another toolkit. */
#pragma once

typedef void at_any_function(void);

/* The path by which the library that holds the function was loaded. */
const char *at_companion_origin(at_any_function *function);

/* Where that library really lies, since it may be a link. The caller frees the result. */
char *at_companion_directory(at_any_function *function);

/* Loads `name` from that directory, if it is there, for the life of the process. */
void at_companion_load(at_any_function *function, const char *name);
