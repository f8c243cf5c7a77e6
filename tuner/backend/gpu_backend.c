/* The backend for a real GPU. It remembers what its worker was told, so that a replacement can be
 * told again, and turns the loss of a worker into a verdict on the configuration that caused it. */
#include "tuner/backend/gpu_backend.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/backend/connection.h"
#include "tuner/backend/turn.h"

/* The worker times launches out itself and sends pulses meanwhile, so these only catch one that is
 * stuck in the driver. Starting includes cuInit, which is slow where the driver is not resident. */
#define STARTING_PATIENCE_S 120.0
#define CHECKING_PATIENCE_S 10.0
#define SAMPLING_PATIENCE_S 0.5

typedef struct {
    int device;
    int device_count;
    at_gpu gpu;
    int turn;
    at_connection connection;

    const at_session *session;
    const at_trial *reference;
    double reference_timeout_s;
    /* After a worker was lost in a batch, samples go one at a time until one is to blame. */
    bool singly;

    /* What the present worker knows. */
    bool begun;
    bool gated;
    bool profiled;
    AT_ARRAY(const at_module *) modules;
    AT_ARRAY(bool) has_trial;
} client;

static void forget_session(client *self)
{
    self->begun = false;
    self->profiled = false;
    self->modules.count = 0;
    self->has_trial.count = 0;
}

static void replace_lost_worker(client *self)
{
    if (self->connection.pid == 0) {
        at_connection_open(&self->connection, self->device);
        forget_session(self);
    }
}

static uint32_t send_module(client *self, const at_module *module)
{
    for (size_t i = 0; i < self->modules.count; i++) {
        if (self->modules.items[i] == module) {
            return (uint32_t)i;
        }
    }
    at_text payload = {0};
    at_text_add_bytes(&payload, module->cubin, module->cubin_size_bytes);
    at_connection_tell(&self->connection, AT_MESSAGE_MODULE, &payload);
    free(payload.data);
    AT_APPEND(self->modules, module);
    return (uint32_t)(self->modules.count - 1);
}

static void send_trial(client *self, const at_trial *trial)
{
    while (self->has_trial.count <= trial->id) {
        AT_APPEND(self->has_trial, false);
    }
    if (!self->has_trial.items[trial->id]) {
        const uint32_t module = send_module(self, trial->module);
        const uint32_t checker = trial->checker ? send_module(self, trial->checker->module) : 0;
        at_text payload = {0};
        at_trial_write(&payload, trial, module, checker);
        at_connection_tell(&self->connection, AT_MESSAGE_TRIAL, &payload);
        free(payload.data);
        self->has_trial.items[trial->id] = true;
    }
}

/* One request and what came of it. If the worker was lost, `loss` is the verdict that this earns a
 * configuration that was alone on it. */
typedef struct {
    at_message_kind kind;
    at_request request;
    const at_trial *const *trials;
    double patience_s;
    double *values;
    at_reply reply;
    at_verdict loss;
} exchange;

static at_status ask(client *self, exchange *call, at_error *error)
{
    uint32_t *ids = at_allocate(call->request.trial_count, sizeof *ids);
    for (size_t i = 0; i < call->request.trial_count; i++) {
        send_trial(self, call->trials[i]);
        ids[i] = call->trials[i]->id;
    }
    at_request request = call->request;
    request.trials = ids;
    const at_channel_status status = at_connection_ask(
        &self->connection, call->kind, &request, call->patience_s, &call->reply, call->values);
    free(ids);
    if (status == AT_CHANNEL_INTERRUPTED) {
        return at_fail(error, AT_INTERRUPTED, "interrupted");
    }
    if (status != AT_CHANNEL_OK) {
        call->reply = (at_reply){0};
        call->loss.status = status == AT_CHANNEL_SILENT ? AT_CONFIG_TIMED_OUT : AT_CONFIG_CRASHED;
        snprintf(call->loss.reason, sizeof call->loss.reason, "the process running it %s",
                 self->connection.loss);
        return AT_OK;
    }
    if (call->reply.spent) {
        at_connection_close(&self->connection);
    }
    if (call->reply.status != AT_OK) {
        return at_fail(error, call->reply.status, "%s", call->reply.message);
    }
    return AT_OK;
}

/* For requests that run no kernel of the user's, where a loss is nobody's fault. */
static at_status ask_without_blame(client *self, exchange *call, at_error *error)
{
    call->patience_s = STARTING_PATIENCE_S;
    AT_TRY(ask(self, call, error));
    if (call->loss.status != AT_CONFIG_OK) {
        return at_fail(error, AT_NO_GPU,
                       "the process that drives the GPU %s; see whether nvidia-smi works. Without "
                       "a GPU, --replay FILE tunes from a recording.",
                       self->connection.loss);
    }
    return AT_OK;
}

static at_status check_on_worker(client *self, const at_trial *trial, bool is_reference,
                                 double timeout_s, at_check *check, at_error *error)
{
    exchange call = {
        .kind = AT_MESSAGE_CHECK,
        .request = {.is_reference = is_reference, .timeout_s = timeout_s, .trial_count = 1},
        .trials = &trial,
        .patience_s = timeout_s + CHECKING_PATIENCE_S};
    AT_TRY(ask(self, &call, error));
    *check = call.reply.check;
    if (call.loss.status != AT_CONFIG_OK) {
        check->verdict = call.loss;
    }
    return AT_OK;
}

/* Makes sure that there is a worker, in the session and holding its reference outputs. */
static at_status prepare_worker(client *self, at_error *error)
{
    replace_lost_worker(self);
    if (self->begun) {
        return AT_OK;
    }
    exchange call = {
        .kind = AT_MESSAGE_BEGIN,
        .request = {.seed = self->session->seed, .warm_cache = self->session->warm_cache}};
    AT_TRY(ask_without_blame(self, &call, error));
    self->gated = call.reply.gated != 0;
    self->begun = true;
    if (!self->reference) {
        return AT_OK;
    }
    at_check check;
    AT_TRY(check_on_worker(self, self->reference, true, self->reference_timeout_s, &check, error));
    if (check.verdict.status != AT_CONFIG_OK) {
        return at_fail(
            error, AT_BAD_INPUT,
            "the launch that outputs are compared with failed when it was run again: %s. "
            "Check it with compute-sanitizer, or give the spec an 'expect'.",
            check.verdict.reason);
    }
    return AT_OK;
}

static at_status describe(void *state, at_gpu *gpu, at_error *error)
{
    client *self = state;
    if (self->device_count == 0) {
        exchange call = {.kind = AT_MESSAGE_DESCRIBE};
        AT_TRY(ask_without_blame(self, &call, error));
        self->gpu = call.reply.gpu;
        self->device_count = call.reply.device_count;
    }
    *gpu = self->gpu;
    return AT_OK;
}

static bool claim(void *state)
{
    client *self = state;
    return self->turn >= 0 || at_turn_take(self->gpu.uuid, &self->turn);
}

static at_status wake(void *state, at_error *error)
{
    (void)error;
    client *self = state;
    at_connection_tell(&self->connection, AT_MESSAGE_WAKE, &(at_text){0});
    return AT_OK;
}

static at_status begin(void *state, const at_session *session, at_error *error)
{
    client *self = state;
    if (self->profiled) {
        /* The profiler stays in the process, and must not be there when launches are timed. */
        at_connection_close(&self->connection);
    } else if (self->begun) {
        at_connection_tell(&self->connection, AT_MESSAGE_END, &(at_text){0});
        forget_session(self);
    }
    self->session = session;
    self->reference = NULL;
    self->singly = false;
    return prepare_worker(self, error);
}

static at_status check_trial(void *state, const at_trial *trial, bool is_reference,
                             double timeout_s, at_check *check, at_error *error)
{
    client *self = state;
    AT_TRY(prepare_worker(self, error));
    AT_TRY(check_on_worker(self, trial, is_reference, timeout_s, check, error));
    if (is_reference && check->verdict.status == AT_CONFIG_OK) {
        self->reference = trial;
        self->reference_timeout_s = timeout_s;
    }
    return AT_OK;
}

static at_status sample(void *state, const at_trial *const *trials, size_t count, double timeout_s,
                        double *times_us, at_batch *batch, at_error *error)
{
    client *self = state;
    for (;;) {
        AT_TRY(prepare_worker(self, error));
        const size_t asked = self->singly ? 1 : count;
        exchange call = {.kind = AT_MESSAGE_SAMPLE,
                         .request = {.timeout_s = timeout_s, .trial_count = asked},
                         .trials = trials,
                         .patience_s = timeout_s + SAMPLING_PATIENCE_S};
        call.values = times_us;
        AT_TRY(ask(self, &call, error));
        *batch = call.reply.batch;
        if (call.loss.status == AT_CONFIG_OK) {
            return AT_OK;
        }
        if (asked == 1) {
            batch->verdict = call.loss;
            self->singly = false;
            return AT_OK;
        }
        self->singly = true;
    }
}

static at_status count_trials(void *state, const at_trial *const *trials, size_t count,
                              const at_counter *counters, size_t counter_count, double timeout_s,
                              double *values, at_error *error)
{
    client *self = state;
    AT_TRY(prepare_worker(self, error));
    self->profiled = true;
    const char **metrics = at_allocate(counter_count, sizeof *metrics);
    for (size_t i = 0; i < counter_count; i++) {
        metrics[i] = counters[i].metric;
    }
    exchange call = {.kind = AT_MESSAGE_COUNT,
                     .request = {.timeout_s = timeout_s,
                                 .trial_count = count,
                                 .metrics = metrics,
                                 .metric_count = counter_count},
                     .trials = trials,
                     .patience_s = timeout_s + CHECKING_PATIENCE_S * 3,
                     .values = values};
    const at_status status = ask(self, &call, error);
    free(metrics);
    AT_TRY(status);
    if (call.loss.status != AT_CONFIG_OK) {
        return at_fail(error, AT_NO_RESULT,
                       "the process that read them %s. The times do not depend on them; "
                       "--counters off skips them.",
                       self->connection.loss);
    }
    for (size_t i = 0; i < count * counter_count; i++) {
        values[i] *= counters[i % counter_count].scale;
    }
    return AT_OK;
}

static void read_conditions(void *state, at_conditions *conditions, bool *gated)
{
    client *self = state;
    exchange call = {.kind = AT_MESSAGE_CONDITIONS};
    at_error ignored;
    if (self->connection.pid != 0) {
        ask_without_blame(self, &call, &ignored);
    }
    *conditions = call.reply.conditions;
    *gated = self->gated;
}

static void destroy(void *state)
{
    client *self = state;
    at_connection_close(&self->connection);
    if (self->turn >= 0) {
        close(self->turn);
    }
    free(self->modules.items);
    free(self->has_trial.items);
    free(self);
}

static const at_backend_type gpu_backend = {.compiles = true,
                                            .describe = describe,
                                            .claim = claim,
                                            .wake = wake,
                                            .begin = begin,
                                            .check = check_trial,
                                            .sample = sample,
                                            .count = count_trials,
                                            .conditions = read_conditions,
                                            .destroy = destroy};

at_backend at_gpu_backend_create(int device)
{
    client *self = at_allocate(1, sizeof *self);
    self->device = device;
    self->turn = -1;
    at_connection_open(&self->connection, device);
    return (at_backend){&gpu_backend, self};
}

int at_gpu_backend_device_count(at_backend backend)
{
    const client *self = backend.state;
    return self->device_count;
}

at_status at_gpu_backend_try_counters(at_backend backend, at_error *error)
{
    exchange call = {.kind = AT_MESSAGE_COUNT,
                     .request = {.metrics = &at_counters[0].metric, .metric_count = 1}};
    return ask_without_blame(backend.state, &call, error);
}
