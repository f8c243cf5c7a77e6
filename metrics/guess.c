/* Races NVML against the CUDA driver, so that a slow NVML never delays a run. */
#include "metrics/guess.h"

#include <cuda_runtime_api.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/trace.h"

typedef struct {
    int (*initialize)(void);
    int (*find)(unsigned index, void **device);
    int (*capability)(void *device, int *major, int *minor);
} nvml_functions;

typedef struct {
    sem_t finished;
    atomic_int users; /* the last one frees it */
    atomic_bool known;
    int major;
    int minor;
} race;

static void leave(race *self)
{
    if (--self->users == 0) {
        sem_destroy(&self->finished);
        free(self);
    }
}

static void *start_driver(void *argument)
{
    race *self = argument;
    const double start_s = at_now_s();
    int count = 0;
    /* A failure shows again when the device is described. */
    (void)cudaGetDeviceCount(&count);
    at_trace_since("driver", start_s);
    sem_post(&self->finished);
    leave(self);
    return NULL;
}

static void *ask_nvml(void *argument)
{
    static const char *const paths[] = {"libnvidia-ml.so.1", NULL};
    static const at_library_function functions[] = {
        {"nvmlInit_v2", offsetof(nvml_functions, initialize)},
        {"nvmlDeviceGetHandleByIndex_v2", offsetof(nvml_functions, find)},
        {"nvmlDeviceGetCudaComputeCapability", offsetof(nvml_functions, capability)},
    };
    race *self = argument;
    nvml_functions nvml;
    at_error ignored;
    void *device = NULL;
    self->known =
        at_library_load(paths, functions, AT_COUNT(functions), &nvml, &ignored) == AT_OK &&
        nvml.initialize() == 0 && nvml.find(0, &device) == 0 &&
        nvml.capability(device, &self->major, &self->minor) == 0;
    sem_post(&self->finished);
    leave(self);
    return NULL;
}

static bool start(race *self, void *(*runner)(void *))
{
    pthread_t thread;
    self->users++;
    if (pthread_create(&thread, NULL, runner, self) != 0) {
        self->users--;
        return false;
    }
    pthread_detach(thread);
    return true;
}

void at_guess_architecture(int *major, int *minor)
{
    race *self = at_allocate(1, sizeof *self);
    self->users = 1;
    sem_init(&self->finished, 0, 0);
    if (start(self, start_driver) && start(self, ask_nvml)) {
        while (sem_wait(&self->finished) != 0 && errno == EINTR) {
        }
    }
    if (self->known) {
        *major = self->major;
        *minor = self->minor;
    }
    leave(self);
}
