/* Holds a stream while the host enqueues work. */
#include "metrics/gate.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

typedef struct {
    at_gate *gate;
    sem_t launched;
    bool needed;
} rescue;

cudaError_t at_gate_close(at_gate *gate)
{
    if (!gate->works) {
        return cudaSuccess;
    }
    gate->closed++;
    return (cudaError_t)gate->driver->cuStreamWaitValue32(gate->stream, gate->opened_on_device,
                                                          gate->closed, CU_STREAM_WAIT_VALUE_GEQ);
}

void at_gate_open(at_gate *gate)
{
    atomic_thread_fence(memory_order_seq_cst);
    *gate->opened = gate->closed;
}

/* Opens the test's gate if the launch behind it has not returned within a second. */
static void *open_if_stuck(void *argument)
{
    rescue *watch = argument;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    if (sem_timedwait(&watch->launched, &deadline) != 0) {
        watch->needed = true;
        *watch->gate->opened = 1;
    }
    return NULL;
}

static bool holds_without_blocking(at_gate *gate, cudaError_t (*launch)(void *), void *context)
{
    rescue watch = {.gate = gate};
    pthread_t thread;
    sem_init(&watch.launched, 0, 0);
    bool holds = false;
    if (pthread_create(&thread, NULL, open_if_stuck, &watch) == 0) {
        holds = at_gate_close(gate) == cudaSuccess && launch(context) == cudaSuccess &&
                cudaStreamQuery(gate->stream) == cudaErrorNotReady;
        sem_post(&watch.launched);
        pthread_join(thread, NULL);
    }
    at_gate_open(gate);
    sem_destroy(&watch.launched);
    return holds && !watch.needed;
}

cudaError_t at_gate_create(at_gate *gate, const at_driver *driver, cudaStream_t stream,
                           cudaError_t (*launch)(void *context), void *context)
{
    void *on_host = NULL;
    void *on_device = NULL;
    AT_CUDA_TRY(cudaHostAlloc(&on_host, sizeof *gate->opened, cudaHostAllocMapped));
    AT_CUDA_TRY(cudaHostGetDevicePointer(&on_device, on_host, 0));
    *gate = (at_gate){.driver = driver,
                      .stream = stream,
                      .opened = on_host,
                      .opened_on_device = (CUdeviceptr)on_device,
                      .works = true};
    *gate->opened = 0;
    gate->works = holds_without_blocking(gate, launch, context);
    return cudaStreamSynchronize(stream);
}
