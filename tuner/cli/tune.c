/* The tune command: finds the fastest configuration and writes the outputs. */
#include "tuner/cli/bench.h"
#include "tuner/cli/command.h"
#include "tuner/cli/console.h"
#include "tuner/cli/output.h"
#include "tuner/cli/target.h"
#include "tuner/report/header.h"
#include "tuner/report/report.h"
#include "tuner/results/json.h"

enum { JSON, CSV, RECORD, HEADER, OUTPUT_COUNT };

typedef struct {
    const at_options *options;
    at_output outputs[OUTPUT_COUNT];
    at_bench bench;
    at_result *result;
    bool complete; /* every size has its pick */
} tuning;

static at_status check_outputs(const tuning *run, at_error *error)
{
    at_strings inputs = {0};
    if (run->bench.spec) {
        at_target_files(run->bench.spec, &inputs);
    } else if (run->options->header) {
        return at_fail(error, AT_BAD_INPUT,
                       "--header needs a spec to compute launches from; name a TARGET");
    }
    if (run->options->replay) {
        at_strings_add_once(&inputs, "%s", run->options->replay);
    }
    const at_status status = at_outputs_check(run->outputs, OUTPUT_COUNT, &inputs, error);
    at_strings_free(&inputs);
    return status;
}

static at_status write_header(const tuning *run, at_error *error)
{
    char *text = NULL;
    const at_result *results[] = {run->result};
    AT_TRY(at_report_header(run->bench.spec, results, 1, &text, error));
    return at_output_write(&run->outputs[HEADER], text, error);
}

static at_status write_output(const tuning *run, size_t which, at_error *error)
{
    const at_output *output = &run->outputs[which];
    switch (which) {
    case JSON:
        return at_output_write(output, at_result_to_json(run->result), error);
    case CSV:
        return at_output_write(output, at_report_csv(run->result), error);
    case HEADER:
        return run->complete ? write_header(run, error) : AT_OK;
    default:
        return at_output_write(output, at_recorder_to_csv(run->bench.job.recorder, run->result),
                               error);
    }
}

/* Measurements are dear, so one output that fails does not cost the others. */
static at_status deliver(const tuning *run, at_error *error)
{
    at_error step_error;
    bool with_table = true;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        with_table = with_table && !at_output_is_standard(&run->outputs[i]);
    }
    at_status status = at_bench_show(run->result, run->options, with_table, error);
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (run->outputs[i].path) {
            status = at_keep_going(status, write_output(run, i, &step_error), &step_error, error);
        }
    }
    return status;
}

static at_status tune_and_deliver(tuning *run, at_error *error)
{
    AT_TRY(check_outputs(run, error));
    at_error tuning_error;
    const at_status tuned = at_bench_tune(&run->bench, &run->result, &tuning_error);
    run->complete = tuned == AT_OK;
    const at_status delivered = run->result ? deliver(run, error) : AT_OK;
    if (run->result && !run->result->partial && delivered == AT_OK) {
        at_tune_forget(&run->bench.job, run->result);
    }
    return at_keep_going(delivered, tuned, &tuning_error, error);
}

static at_status run_tune(const at_options *options, at_error *error)
{
    tuning run = {.options = options,
                  .outputs = {[JSON] = {"--json", options->json, false},
                              [CSV] = {"--csv", options->csv, false},
                              [RECORD] = {"--record", options->record, false},
                              [HEADER] = {"--header", options->header, true}}};
    at_recorder *recorder = at_recorder_create();
    at_status status = at_bench_open(&run.bench, options, error);
    if (status == AT_OK) {
        run.bench.job.recorder = options->record ? recorder : NULL;
        status = tune_and_deliver(&run, error);
    }
    if (run.result) {
        at_result_free(run.result);
    }
    at_recorder_free(recorder);
    at_bench_close(&run.bench);
    return status;
}

const at_command at_tune_command = {
    .name = "tune",
    .bit = AT_COMMAND_TUNE,
    .operands = "TARGET",
    .most_operands = 1,
    .summary = "Tune a kernel; the word 'tune' may be left out",
    .description =
        "Checks the output of each configuration of TARGET, a built-in kernel or a spec\n"
        "file, and races the correct ones. With --replay, TARGET may be left out: the\n"
        "recording's rows are then the space.\n",
    .run = run_tune};
