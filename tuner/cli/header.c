/* The header command: stored results to a C header, without a GPU. */
#include "tuner/cli/command.h"
#include "tuner/cli/shipping.h"
#include "tuner/cli/target.h"

static at_status write_header(const at_options *options, const at_spec *spec, at_error *error)
{
    const at_output outputs[] = {{.option = "--output",
                                  .path = options->header ? options->header : "-",
                                  .keep_if_same = true},
                                 {.option = "--depfile", .path = options->depfile}};
    const at_shipment shipment = {options, spec, &outputs[0], &outputs[1]};
    AT_TRY(at_shipment_check(&shipment, error));
    AT_TRY(at_outputs_check(outputs, AT_COUNT(outputs), options, spec, error));
    return at_ship_stored(&shipment, error);
}

static at_status run_header(const at_options *options, at_error *error)
{
    at_spec *spec = NULL;
    AT_TRY(at_target_load(options, &spec, error));
    const at_status status = write_header(options, spec, error);
    at_spec_free(spec);
    return status;
}

const at_command at_header_command = {
    .name = "header",
    .bit = AT_COMMAND_HEADER,
    .operands = "TARGET --results DIR",
    .fewest_operands = 1,
    .most_operands = 1,
    .needs_results = true,
    .summary = "Make the C header from stored results",
    .description =
        "Makes the C header from the results of every GPU in the folder. It needs no GPU.\n"
        "Missing and stale results get a warning, and the spec's default stands in.\n",
    .run = run_header};
