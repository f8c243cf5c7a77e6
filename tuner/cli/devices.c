/* The devices command: the GPUs, and whether counters can be read on each. */
#include <stdlib.h>

#include "tuner/backend/gpu_backend.h"
#include "tuner/cli/command.h"
#include "tuner/cli/console.h"
#include "tuner/results/clean_text.h"

static at_status show_device(at_backend backend, int device, int *count, at_error *error)
{
    at_gpu gpu;
    AT_TRY(backend.type->describe(backend.state, &gpu, error));
    *count = at_gpu_backend_device_count(backend);
    const at_status counters = at_gpu_backend_try_counters(backend, error);
    if (counters == AT_INTERRUPTED) {
        return counters;
    }
    at_text text = {0};
    char *memory = at_format_bytes((double)gpu.memory_bytes);
    at_text_format(&text, "%d: ", device);
    at_text_add_printable(&text, gpu.name);
    at_text_format(&text, " (sm_%d%d), %d multiprocessors, %s\n   counters: ", gpu.major, gpu.minor,
                   gpu.multiprocessors, memory);
    at_text_add(&text, counters == AT_OK ? "can be read" : "cannot be read: ");
    at_text_add_printable(&text, counters == AT_OK ? "" : error->message);
    at_text_add(&text, "\n");
    free(memory);
    return at_print_and_free(at_text_take(&text), error);
}

static at_status run_devices(const at_options *options, at_error *error)
{
    (void)options;
    at_status status = AT_OK;
    for (int device = 0, count = 1; device < count && status != AT_INTERRUPTED; device++) {
        at_error device_error;
        const at_backend backend = at_gpu_backend_create(device);
        const at_status shown = show_device(backend, device, &count, &device_error);
        backend.type->destroy(backend.state);
        status = at_keep_going(status, shown, &device_error, error);
    }
    return status;
}

const at_command at_devices_command = {
    .name = "devices",
    .bit = AT_COMMAND_DEVICES,
    .operands = "",
    .summary = "The GPUs, and whether counters can be read",
    .description = "Lists the GPUs by the numbers that --device takes. Where hardware counters\n"
                   "cannot be read, it says why; tuning works without them.\n",
    .run = run_devices};
