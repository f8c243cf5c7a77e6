/* Loads CUPTI, and says what its errors mean to a user. */
#include "metrics/cupti.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/toolkit.h"

at_status at_cupti_load(at_cupti *cupti, at_error *error)
{
#define ENTRY(name) {#name, offsetof(at_cupti, name)},
    static const at_library_function functions[] = {AT_CUPTI_FUNCTIONS(ENTRY)};
#undef ENTRY
    char name[32];
    snprintf(name, sizeof name, "libcupti.so.%d", CUDA_VERSION / 1000);
    const char *const chosen[] = {getenv("AUTOTUNE_CUPTI"), NULL};
    const at_status status =
        chosen[0] ? at_library_load(chosen, functions, AT_COUNT(functions), cupti, error)
                  : at_toolkit_load(name, functions, AT_COUNT(functions), cupti, error);
    if (status != AT_OK) {
        return at_fail(error, AT_NO_RESULT,
                       "CUPTI could not be loaded (%s). Install the CUDA toolkit's CUPTI, 12.6 or "
                       "later, or set AUTOTUNE_CUPTI to the path of %s.",
                       error->message, name);
    }
    return AT_OK;
}

static const char *advice_for(CUptiResult result)
{
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "The driver keeps counters for administrators: run as root (in a container, with "
               "--cap-add SYS_ADMIN), or load the nvidia module with "
               "NVreg_RestrictProfilingToAdminUsers=0.";
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
        return "Another profiler holds the counters: close it, or run 'dcgmi profile --pause'.";
    default:
        return "See whether ncu can read counters here: they need root or "
               "NVreg_RestrictProfilingToAdminUsers=0, no other profiler at work, and a driver as "
               "new as the toolkit. Some virtual GPUs and sandboxes have none.";
    }
}

at_status at_cupti_status(const at_cupti *cupti, CUptiResult result, const char *function,
                          at_error *error)
{
    if (result == CUPTI_SUCCESS) {
        return AT_OK;
    }
    const char *name = NULL;
    cupti->cuptiGetResultString(result, &name);
    return at_fail(error, AT_NO_RESULT, "CUPTI refused (%s in %s). %s",
                   name ? name : "an unknown error", function, advice_for(result));
}
