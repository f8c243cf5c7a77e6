/* The report command: shows a saved result again, or compares two. */
#include "tuner/report/report.h"

#include <unistd.h>

#include "base/file.h"
#include "tuner/cli/bench.h"
#include "tuner/cli/command.h"
#include "tuner/cli/console.h"
#include "tuner/cli/output.h"
#include "tuner/foreign/foreign.h"
#include "tuner/foreign/t4.h"

static const struct {
    const char *option;
    size_t offset; /* of its path in at_options */
    char *(*render)(const at_result *result);
} forms[] = {{"--json", offsetof(at_options, json), at_report_json},
             {"--csv", offsetof(at_options, csv), at_report_csv},
             {"--html", offsetof(at_options, html), at_report_html},
             {"--t4", offsetof(at_options, t4), at_report_t4}};

static at_output output_of(const at_options *options, size_t form)
{
    const char *const *path = (const void *)((const char *)options + forms[form].offset);
    return (at_output){forms[form].option, *path, false};
}

static at_status check_outputs(const at_options *options, at_error *error)
{
    at_output outputs[AT_COUNT(forms)];
    for (size_t i = 0; i < AT_COUNT(forms); i++) {
        outputs[i] = output_of(options, i);
        if (outputs[i].path && options->operands.count > 1) {
            return at_fail(error, AT_BAD_INPUT,
                           "%s writes one result, and two were given; run it for each file",
                           outputs[i].option);
        }
        if (outputs[i].path && !at_output_is_standard(&outputs[i]) &&
            at_same_file(outputs[i].path, options->operands.items[0])) {
            return at_fail(error, AT_BAD_INPUT,
                           "%s would overwrite '%s', the result to show; choose another path",
                           outputs[i].option, outputs[i].path);
        }
    }
    return at_outputs_check(outputs, AT_COUNT(outputs), options, NULL, error);
}

static at_status show(const at_result *result, const at_options *options, at_error *error)
{
    bool with_table = true;
    for (size_t i = 0; i < AT_COUNT(forms); i++) {
        const at_output output = output_of(options, i);
        with_table = with_table && !at_output_is_standard(&output);
        if (output.path) {
            AT_TRY(at_output_write(&output, forms[i].render(result), error));
        }
    }
    return at_bench_show(result, options, with_table, error);
}

static at_status compare(const at_result *first, const at_options *options, at_error *error)
{
    at_result *second = NULL;
    AT_TRY(at_any_result_load(options->operands.items[1], &second, error));
    char *text = at_report_comparison((const at_result *[]){first, second}, options->operands.items,
                                      at_wants_colour(STDOUT_FILENO));
    at_result_free(second);
    return at_print_and_free(text, error);
}

static at_status run_report(const at_options *options, at_error *error)
{
    if (options->all_rows && options->operands.count > 1) {
        return at_fail(error, AT_BAD_INPUT,
                       "--all shows one result's table, and two were given; run it for each file");
    }
    AT_TRY(check_outputs(options, error));
    at_result *result = NULL;
    AT_TRY(at_any_result_load(options->operands.items[0], &result, error));
    const at_status status = options->operands.count > 1 ? compare(result, options, error)
                                                         : show(result, options, error);
    at_result_free(result);
    return status;
}

const at_command at_report_command = {
    .name = "report",
    .bit = AT_COMMAND_REPORT,
    .operands = "FILE.json [OTHER.json]",
    .fewest_operands = 1,
    .most_operands = 2,
    .summary = "Show a saved result again, or compare two; no GPU",
    .description =
        "Shows a result that --json wrote, a file of a results folder, a Kernel Tuner\n"
        "cache or a T4 file. Given two, such as those of two GPUs, it says what each\n"
        "one's pick costs on the other.\n",
    .run = run_report};
