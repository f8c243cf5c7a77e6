/* The backend for a real GPU: a client of the worker process, which it replaces when need be. */
#pragma once

#include "tuner/backend/backend.h"

/* The program must run at_worker_main (tuner/worker/worker.h) when this is its first argument. */
#define AT_WORKER_ARGUMENT "--internal-worker"

/* Starts the worker and returns at once; failures show in `describe`. The worker is this program,
 * or the one that $AUTOTUNE_WORKER names. */
at_backend at_gpu_backend_create(int device);

/* How many GPUs there are. Valid once `describe` has succeeded. */
int at_gpu_backend_device_count(at_backend backend);

/* AT_NO_RESULT, with the cause and the way out, when counters cannot be read on this GPU. */
at_status at_gpu_backend_try_counters(at_backend backend, at_error *error);
