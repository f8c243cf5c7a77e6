/* Loads a library from beside another. The loader then answers requests for its name with it. */
#include "metrics/companion.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

const char *at_companion_origin(at_any_function *function)
{
    void *address = NULL;
    memcpy(&address, &function, sizeof address);
    Dl_info info = {.dli_fname = ""};
    dladdr(address, &info);
    return info.dli_fname;
}

char *at_companion_directory(at_any_function *function)
{
    const char *origin = at_companion_origin(function);
    char *real = realpath(origin, NULL);
    char *directory = at_path_directory(real ? real : origin);
    free(real);
    return directory;
}

void at_companion_load(at_any_function *function, const char *name)
{
    char *directory = at_companion_directory(function);
    char *path = at_path_join(directory, name);
    dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    free(path);
    free(directory);
}
