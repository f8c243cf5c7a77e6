/* A trial on the device: its kernels found and vetted, ready to be enqueued. */
#pragma once

#include "tuner/backend/protocol.h"
#include "tuner/worker/buffers.h"

/* Loaded when first used, so that a failure is laid at a configuration's door. */
typedef struct {
    const void *cubin;
    CUmodule handle;
} at_device_module;

typedef struct {
    at_sent_trial sent;
    CUfunction kernels[AT_MOST_LAUNCHES];
    CUdeviceptr *symbols;
    CUfunction sums[AT_MOST_SUMS];
    CUfunction clauses[AT_MOST_CLAUSES];

    /* Learnt from its first launch on this worker. */
    bool verified;
    at_u64 input_digest;
    at_u64 output_digest;
    double atols[AT_MOST_TESTS];
} at_runnable;

/* Finds the kernels and symbols, and fills in the check's resources and suggestion. Its verdict is
 * `refused` where the compiled kernel's own limits rule the launch out. */
cudaError_t at_runnable_load(at_runnable *runnable, const at_stream *stream,
                             at_device_module *modules, at_arena *arena, at_check *check);

/* These three enqueue, in this order. Only the second belongs in the timed span. */
cudaError_t at_runnable_set_symbols(const at_runnable *runnable, at_stream *stream,
                                    const at_buffers *buffers);
cudaError_t at_runnable_launch(const at_runnable *runnable, at_stream *stream,
                               const at_buffers *buffers);
cudaError_t at_runnable_read_symbols(const at_runnable *runnable, const at_stream *stream,
                                     const at_buffers *buffers);

/* Sets a verdict that is still ok. */
void at_verdict_set(at_verdict *verdict, at_config_status status, const char *format, ...)
    AT_PRINTF(3);
