/* Turns requests and trials into bytes and back. One walk over each structure does both. */
#include "tuner/backend/protocol.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct {
    at_text *out; /* NULL when reading */
    at_text in;
    size_t position;
    bool cut_short;
    at_arena *arena;
} wire;

/* `pointer` is the address of a pointer to `count` items. Writing sends the items; reading makes it
 * point to them. Returns a copy or the items read, for walking on into what they point to. */
static void *move_items(wire *w, void *pointer, size_t count, size_t item_bytes)
{
    const void *items = NULL;
    if (w->out) {
        memcpy(&items, pointer, sizeof items);
        at_text_add_bytes(w->out, items, count * item_bytes);
        return at_arena_copy(w->arena, items, count, item_bytes);
    }
    w->cut_short |= count > (w->in.length - w->position) / item_bytes;
    void *copy = w->cut_short
                     ? at_arena_allocate(w->arena, count, item_bytes)
                     : at_arena_copy(w->arena, w->in.data + w->position, count, item_bytes);
    w->position += w->cut_short ? 0 : count * item_bytes;
    memcpy(pointer, &copy, sizeof copy);
    return copy;
}

#define MOVE_ITEMS(w, pointer, count) move_items(w, &(pointer), count, sizeof *(pointer))

static void move_text(wire *w, const char **text)
{
    const size_t own_bytes = w->out && *text ? strlen(*text) + 1 : 0;
    const size_t *size_bytes = &own_bytes;
    MOVE_ITEMS(w, size_bytes, 1);
    if (*size_bytes > 0) {
        MOVE_ITEMS(w, *text, *size_bytes);
    } else {
        *text = NULL;
    }
}

static void move_texts(wire *w, const char *const **texts, size_t count)
{
    const char **each = MOVE_ITEMS(w, *texts, count);
    for (size_t i = 0; i < count; i++) {
        move_text(w, &each[i]);
    }
}

static void move_argument(wire *w, at_argument *argument)
{
    argument->place = (at_place){0};
    move_text(w, &argument->name);
    MOVE_ITEMS(w, argument->bytes, argument->size_bytes);
    MOVE_ITEMS(w, argument->pointers, argument->pointer_count);
}

static void move_plan(wire *w, at_plan *plan)
{
    at_buffer *buffers = MOVE_ITEMS(w, plan->buffers, plan->buffer_count);
    for (size_t i = 0; i < plan->buffer_count; i++) {
        move_text(w, &buffers[i].name);
        move_text(w, &buffers[i].fill.path);
        move_text(w, &buffers[i].expected.path);
    }
    at_launch *launches = MOVE_ITEMS(w, plan->launches, plan->launch_count);
    for (size_t i = 0; i < plan->launch_count; i++) {
        launches[i].place = (at_place){0};
        at_argument *arguments = MOVE_ITEMS(w, launches[i].arguments, launches[i].argument_count);
        for (size_t j = 0; j < launches[i].argument_count; j++) {
            move_argument(w, &arguments[j]);
        }
    }
    at_symbol *symbols = MOVE_ITEMS(w, plan->symbols, plan->symbol_count);
    for (size_t i = 0; i < plan->symbol_count; i++) {
        move_argument(w, &symbols[i].value);
    }
}

static at_sent_trial move_trial(wire *w, const at_sent_trial *source)
{
    at_sent_trial *trial = MOVE_ITEMS(w, source, 1);
    move_plan(w, &trial->plan);
    move_texts(w, &trial->kernels, trial->plan.launch_count);
    move_texts(w, &trial->symbols, trial->plan.symbol_count);
    return *trial;
}

static at_request move_request(wire *w, const at_request *source)
{
    at_request *request = MOVE_ITEMS(w, source, 1);
    MOVE_ITEMS(w, request->trials, request->trial_count);
    move_texts(w, &request->metrics, request->metric_count);
    return *request;
}

void at_request_write(at_text *payload, const at_request *request)
{
    at_arena scratch = {0};
    move_request(&(wire){.out = payload, .arena = &scratch}, request);
    at_arena_free(&scratch);
}

void at_trial_write(at_text *payload, const at_trial *trial, uint32_t module,
                    uint32_t checker_module)
{
    at_arena scratch = {0};
    const at_plan *plan = trial->plan;
    const char **kernels = at_arena_allocate(&scratch, plan->launch_count, sizeof *kernels);
    for (size_t i = 0; i < plan->launch_count; i++) {
        kernels[i] = trial->module->kernels[plan->launches[i].kernel].lowered_name;
    }
    const char **symbols = at_arena_allocate(&scratch, plan->symbol_count, sizeof *symbols);
    for (size_t i = 0; i < plan->symbol_count; i++) {
        symbols[i] = trial->module->symbols[i].lowered_name;
    }
    at_sent_trial sent = {.id = trial->id,
                          .plan = *plan,
                          .module = module,
                          .kernels = kernels,
                          .symbols = symbols,
                          .checker_module = checker_module};
    sent.plan.unit = (at_unit){0};
    sent.plan.variables = NULL;
    sent.plan.variable_count = 0;
    if (trial->checker) {
        sent.expectation = trial->checker->expectation;
    }
    move_trial(&(wire){.out = payload, .arena = &scratch}, &sent);
    at_arena_free(&scratch);
}

bool at_request_read(const at_text *payload, at_arena *arena, at_request *request)
{
    wire w = {.in = *payload, .arena = arena};
    *request = move_request(&w, NULL);
    return !w.cut_short;
}

bool at_trial_read(const at_text *payload, at_arena *arena, at_sent_trial *trial)
{
    wire w = {.in = *payload, .arena = arena};
    *trial = move_trial(&w, NULL);
    return !w.cut_short;
}

size_t at_reply_value_count(at_message_kind kind, const at_request *request)
{
    if (kind == AT_MESSAGE_COUNT) {
        return request->trial_count * request->metric_count;
    }
    return kind == AT_MESSAGE_SAMPLE ? request->trial_count : 0;
}

void at_worker_attach(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}
