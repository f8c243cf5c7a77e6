/* The library's way in: the driver calls InitializeInjection, and CUPTI then reports each call. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/toolkit.h"
#include "tuner/capture/library/library.h"

at_watch at_the_watch = {.lock = PTHREAD_MUTEX_INITIALIZER,
                         .flushing = PTHREAD_MUTEX_INITIALIZER,
                         .traffic = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};

/* Of the calls that this thread is inside; ours and the driver's own nest in the program's. */
static _Thread_local int depth;
static _Thread_local at_snapshot *open_snapshot;

static bool is_traffic(const char *name)
{
    static const char *const prefixes[] = {
        "cuLaunch",       "cuGraphLaunch",       "cuMemcpy",      "cuMemset",
        "cuMemAlloc",     "cuMemFree",           "cuStreamWrite", "cuStreamBegin",
        "cuModuleUnload", "cuLibraryUnload",     "cuMemUnmap",    "cuStreamBatch",
        "cuCtxDestroy",   "cuDevicePrimaryCtxRe"};
    for (size_t i = 0; i < AT_COUNT(prefixes); i++) {
        if (at_starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return false;
}

static void enter_traffic(at_watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    at_call call;
    uint64_t launch = 0;
    at_seen_kernel *kernel = at_call_read(id, data, &call) && data->symbolName
                                 ? at_call_count(watch, &call, data->symbolName, &launch)
                                 : NULL;
    if (kernel) {
        open_snapshot = at_snapshot_begin(watch, &call, kernel, launch);
    } else {
        pthread_rwlock_rdlock(&watch->traffic);
    }
}

static void on_driver_call(at_watch *watch, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    const bool traffic = is_traffic(data->functionName);
    if (data->callbackSite == CUPTI_API_ENTER) {
        /* Marks the calls that were seen to begin: one may have been under way at the start. */
        *data->correlationData = traffic;
        if (traffic && depth++ == 0) {
            enter_traffic(watch, id, data);
        }
        return;
    }
    at_track_call(watch, id, data);
    if (!traffic || !*data->correlationData) {
        return;
    }
    if (depth == 1 && open_snapshot) {
        at_snapshot *snapshot = open_snapshot;
        open_snapshot = NULL;
        at_snapshot_end(snapshot, *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS);
    } else if (depth == 1) {
        pthread_rwlock_unlock(&watch->traffic);
    }
    depth--;
}

static void CUPTIAPI on_event(void *watch, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        on_driver_call(watch, id, data);
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        at_track_module(watch, id, ((const CUpti_ResourceData *)data)->resourceDescriptor);
    }
}

static at_status load_libraries(at_watch *watch, at_error *error)
{
#define ENTRY(name) {#name, offsetof(at_watch_driver, name)},
    static const at_library_function driver[] = {AT_WATCH_DRIVER(ENTRY)};
#undef ENTRY
#define ENTRY(name) {#name, offsetof(at_watch_cupti, name)},
    static const at_library_function cupti[] = {AT_WATCH_CUPTI(ENTRY)};
#undef ENTRY
    AT_TRY(at_library_load((const char *[]){"libcuda.so.1", NULL}, driver, AT_COUNT(driver),
                           &watch->driver, error));
    /* Two copies of CUPTI cannot share a process, and PyTorch brings its own. */
    static const char *const own[] = {"libcupti.so.13", "libcupti.so.12"};
    for (size_t i = 0; i < AT_COUNT(own); i++) {
        if (dlopen(own[i], RTLD_LAZY | RTLD_NOLOAD)) {
            return at_library_load((const char *[]){own[i], NULL}, cupti, AT_COUNT(cupti),
                                   &watch->cupti, error);
        }
    }
    return at_toolkit_load(own[CUDA_VERSION < 13000], cupti, AT_COUNT(cupti), &watch->cupti, error);
}

static CUptiResult subscribe(at_watch *watch)
{
    const at_watch_cupti *cupti = &watch->cupti;
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult result = cupti->cuptiSubscribe(&subscriber, on_event, watch);
    if (result == CUPTI_SUCCESS) {
        result = cupti->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                            CUPTI_CBID_RESOURCE_MODULE_LOADED);
    }
    if (result == CUPTI_SUCCESS) {
        result = cupti->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                            CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    }
    if (result == CUPTI_SUCCESS) {
        result = cupti->cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    }
    return result == CUPTI_SUCCESS ? at_timing_start(watch) : result;
}

static at_status start(at_watch *watch, at_error *error)
{
    AT_TRY(load_libraries(watch, error));
    const CUptiResult result = subscribe(watch);
    if (result != CUPTI_SUCCESS) {
        const char *name = "an unknown error";
        watch->cupti.cuptiGetResultString(result, &name);
        return at_fail(error, AT_SYSTEM, "CUPTI refused (%s)", name);
    }
    return AT_OK;
}

static uint64_t number_from(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    at_watch *watch = &at_the_watch;
    const char *directory = getenv(AT_CAPTURE_DIRECTORY);
    const char *pattern = getenv(AT_CAPTURE_PATTERN);
    if (!directory || watch->directory) {
        return 1;
    }
    watch->pid = getpid();
    watch->directory = at_duplicate(directory);
    watch->pattern = pattern ? at_duplicate(pattern) : NULL;
    watch->wanted_launch = number_from(AT_CAPTURE_LAUNCH);
    watch->limit_bytes = number_from(AT_CAPTURE_LIMIT);

    at_error error;
    if (start(watch, &error) != AT_OK) {
        char *path = at_format("%s/%ld.problem", directory, (long)watch->pid);
        at_append(path, error.message, strlen(error.message));
        free(path);
    }
    return 1;
}
