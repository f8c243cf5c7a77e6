/* Loading optional shared libraries on demand. */
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

at_status at_library_load(const char *const *paths, const at_library_function *functions,
                          size_t count, void *table, at_error *error)
{
    void *library = NULL;
    const char *path = NULL;
    for (size_t i = 0; paths[i] && !library; i++) {
        path = paths[i];
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library) {
        return at_fail(error, AT_SYSTEM, "%s", path ? dlerror() : "no library was named");
    }
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function) {
            return at_fail(error, AT_SYSTEM, "%s has no %s", path, functions[i].name);
        }
        memcpy((char *)table + functions[i].offset, &function, sizeof function);
    }
    return AT_OK;
}
