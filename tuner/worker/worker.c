/* The worker's main loop: it reads the parent's messages and answers its requests. */
#include "tuner/worker/worker.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "metrics/guess.h"
#include "tuner/backend/channel.h"
#include "tuner/worker/requests.h"

static at_status act(at_station *station, at_message_kind kind, const at_request *request,
                     at_runnable *const *runnables, at_reply *reply, double *values,
                     at_error *error)
{
    switch (kind) {
    case AT_MESSAGE_DESCRIBE:
        return at_station_describe(station, error);
    case AT_MESSAGE_GUESS:
        at_guess_architecture(&station->stream.gpu.major, &station->stream.gpu.minor);
        return AT_OK;
    case AT_MESSAGE_BEGIN:
        return at_station_begin(station, request, error);
    case AT_MESSAGE_CHECK:
        return at_station_check(station, runnables[0], request->is_reference, request->timeout_s,
                                &reply->check, error);
    case AT_MESSAGE_SAMPLE:
        return at_station_sample(station, runnables, request->trial_count, request->timeout_s,
                                 values, &reply->batch, error);
    case AT_MESSAGE_COUNT:
        return at_station_count(station, runnables, request, values, error);
    case AT_MESSAGE_CONDITIONS:
        if (station->monitor) {
            reply->conditions = at_monitor_take(station->monitor);
        }
        return AT_OK;
    default:
        return at_fail(error, AT_SYSTEM, "the worker got an unknown request");
    }
}

static bool answer(at_station *station, at_message_kind kind, const at_request *request,
                   at_arena *scratch)
{
    at_runnable **runnables = at_arena_allocate(scratch, request->trial_count, sizeof *runnables);
    for (size_t i = 0; i < request->trial_count; i++) {
        if (request->trials[i] >= station->runnables.count) {
            return false;
        }
        runnables[i] = station->runnables.items[request->trials[i]];
    }
    const size_t value_count = at_reply_value_count(kind, request);
    double *values = at_arena_allocate(scratch, value_count, sizeof *values);

    at_error error = {0};
    at_reply reply = {0};
    reply.status = act(station, kind, request, runnables, &reply, values, &error);
    at_trace_spans("gpu", station->busy.items, station->busy.count);
    station->busy.count = 0;
    snprintf(reply.message, sizeof reply.message, "%s", error.message);
    reply.gpu = station->stream.gpu;
    reply.device_count = station->device_count;
    reply.gated = station->gate.works;
    reply.spent = station->spent;
    reply.try_another = station->misplaced;

    at_text payload = {0};
    at_text_add_bytes(&payload, &reply, sizeof reply);
    at_text_add_bytes(&payload, values, value_count * sizeof *values);
    const at_channel_status status =
        at_channel_send(AT_WORKER_SOCKET, AT_MESSAGE_REPLY, &payload, INFINITY);
    free(payload.data);
    return status == AT_CHANNEL_OK;
}

static bool add_trial(at_station *station, const at_text *payload)
{
    at_runnable *runnable = at_arena_allocate(&station->arena, 1, sizeof *runnable);
    if (!at_trial_read(payload, &station->arena, &runnable->sent)) {
        return false;
    }
    while (station->runnables.count <= runnable->sent.id) {
        AT_APPEND(station->runnables, NULL);
    }
    station->runnables.items[runnable->sent.id] = runnable;
    return true;
}

static bool handle(at_station *station, at_message_kind kind, const at_text *payload)
{
    at_error ignored;
    switch (kind) {
    case AT_MESSAGE_WAKE:
        /* A failure shows again at the next request, which can report it. */
        at_station_wake(station, &ignored);
        return true;
    case AT_MESSAGE_MODULE:
        AT_APPEND(station->modules,
                  (at_device_module){
                      .cubin = at_arena_copy(&station->arena, payload->data, payload->length, 1)});
        return true;
    case AT_MESSAGE_TRIAL:
        return add_trial(station, payload);
    case AT_MESSAGE_END:
        at_station_end(station);
        return true;
    default: {
        at_arena scratch = {0};
        at_request request;
        const bool served = at_request_read(payload, &scratch, &request) &&
                            answer(station, kind, &request, &scratch);
        at_arena_free(&scratch);
        return served;
    }
    }
}

int at_worker_main(int argc, char **argv)
{
    at_worker_attach();
    /* A blocking launch would wait behind the closed gate for ever. */
    unsetenv("CUDA_LAUNCH_BLOCKING");
    /* One stream needs one hardware queue, and the context comes up in half the time. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);

    at_station station = {.device = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0};
    at_text payload = {0};
    uint32_t kind = 0;
    double shy_until_s = 0;
    while (at_channel_receive(AT_WORKER_SOCKET, &kind, &payload, INFINITY) == AT_CHANNEL_OK &&
           handle(&station, (at_message_kind)kind, &payload)) {
        at_channel_linger(AT_WORKER_SOCKET, &shy_until_s);
    }
    /* The runtime's exit handlers would wait for a kernel that may never end. */
    _exit(0);
}
