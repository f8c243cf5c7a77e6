/* Watches a GPU's clocks and its other users through NVML. */
#include "metrics/monitor.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/memory.h"

#define READING_PERIOD_S 0.04

/* Some toolkit installs lack nvml.h, so the little that we use is declared here. */
enum {
    NVML_SM_CLOCK = 1,
    /* The general hardware slowdown, 0x08, tells nothing: it accompanies either kind, and may
     * also mark a mere change of clocks. */
    NVML_POWER_REASONS = 0x04 | 0x80, /* software cap, hardware brake */
    NVML_HEAT_REASONS = 0x20 | 0x40,  /* in software, in hardware */
    MOST_PROCESSES = 256
};

typedef struct {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance;
    unsigned compute_instance;
} nvml_process;

typedef struct {
    int (*initialize)(void);
    int (*find)(const char *uuid, void **device);
    int (*clock)(void *device, int kind, unsigned *mhz);
    int (*rated_clock)(void *device, int kind, unsigned *mhz);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*processes)(void *device, unsigned *count, nvml_process *processes);
} nvml_functions;

struct at_monitor {
    char *uuid;
    nvml_functions nvml;
    _Atomic double busy_at_s;
    pthread_mutex_t lock; /* guards the rest */
    void *device;
    unsigned rated_clock_mhz;
    at_conditions seen;
};

static bool connect_nvml(at_monitor *monitor)
{
    static const char *const paths[] = {"libnvidia-ml.so.1", NULL};
    static const at_library_function functions[] = {
        {"nvmlInit_v2", offsetof(nvml_functions, initialize)},
        {"nvmlDeviceGetHandleByUUID", offsetof(nvml_functions, find)},
        {"nvmlDeviceGetClockInfo", offsetof(nvml_functions, clock)},
        {"nvmlDeviceGetMaxClockInfo", offsetof(nvml_functions, rated_clock)},
        {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(nvml_functions, processes)},
    };
    /* Older drivers have only the second name, which is deprecated since CUDA 13. */
    static const at_library_function reasons[] = {
        {"nvmlDeviceGetCurrentClocksEventReasons", offsetof(nvml_functions, throttle_reasons)},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(nvml_functions, throttle_reasons)},
    };
    at_error ignored;
    void *device = NULL;
    unsigned rated_clock_mhz = 0;
    if (at_library_load(paths, functions, AT_COUNT(functions), &monitor->nvml, &ignored) != AT_OK ||
        (at_library_load(paths, &reasons[0], 1, &monitor->nvml, &ignored) != AT_OK &&
         at_library_load(paths, &reasons[1], 1, &monitor->nvml, &ignored) != AT_OK) ||
        monitor->nvml.initialize() != 0 || monitor->nvml.find(monitor->uuid, &device) != 0) {
        return false;
    }
    monitor->nvml.rated_clock(device, NVML_SM_CLOCK, &rated_clock_mhz);
    pthread_mutex_lock(&monitor->lock);
    monitor->device = device;
    monitor->rated_clock_mhz = rated_clock_mhz;
    pthread_mutex_unlock(&monitor->lock);
    return true;
}

/* The caller holds the lock. */
static void read_if_busy(at_monitor *monitor)
{
    unsigned clock_mhz = 0;
    if (!monitor->device || at_now_s() - monitor->busy_at_s > READING_PERIOD_S ||
        monitor->nvml.clock(monitor->device, NVML_SM_CLOCK, &clock_mhz) != 0) {
        return;
    }
    at_conditions *seen = &monitor->seen;
    seen->lowest_clock_mhz = seen->readings ? AT_MIN(seen->lowest_clock_mhz, clock_mhz) : clock_mhz;
    seen->highest_clock_mhz = AT_MAX(seen->highest_clock_mhz, clock_mhz);
    seen->rated_clock_mhz = monitor->rated_clock_mhz;
    seen->readings++;

    unsigned long long reasons = 0;
    if (monitor->nvml.throttle_reasons(monitor->device, &reasons) == 0) {
        seen->power_throttled += (reasons & NVML_POWER_REASONS) != 0;
        seen->heat_throttled += (reasons & NVML_HEAT_REASONS) != 0;
    }
    /* Counted, not matched by id: in a container NVML gives the host's process ids. */
    nvml_process processes[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    if (monitor->nvml.processes(monitor->device, &count, processes) == 0 && count > 1) {
        seen->other_processes = AT_MAX(seen->other_processes, count - 1);
    }
}

static void *watch(void *argument)
{
    at_monitor *monitor = argument;
    if (!connect_nvml(monitor)) {
        return NULL;
    }
    for (;;) {
        pthread_mutex_lock(&monitor->lock);
        read_if_busy(monitor);
        pthread_mutex_unlock(&monitor->lock);
        at_sleep_s(READING_PERIOD_S);
    }
}

at_monitor *at_monitor_start(const char *uuid)
{
    at_monitor *monitor = at_allocate(1, sizeof *monitor);
    monitor->uuid = at_duplicate(uuid);
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, monitor) == 0) {
        pthread_detach(thread);
    }
    return monitor;
}

void at_monitor_mark_busy(at_monitor *monitor)
{
    monitor->busy_at_s = at_now_s();
}

at_conditions at_monitor_take(at_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    if (monitor->seen.readings == 0) {
        read_if_busy(monitor);
    }
    const at_conditions seen = monitor->seen;
    monitor->seen = (at_conditions){0};
    pthread_mutex_unlock(&monitor->lock);
    return seen;
}
