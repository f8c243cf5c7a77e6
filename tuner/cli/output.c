/* The files that a command writes, where "-" is standard output. */
#include "tuner/cli/output.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "tuner/cli/console.h"
#include "tuner/cli/options.h"
#include "tuner/cli/target.h"

bool at_output_is_standard(const at_output *output)
{
    return output->path &&
           (strcmp(output->path, "-") == 0 || strcmp(output->path, "/dev/stdout") == 0);
}

bool at_outputs_take_standard(const at_output *outputs, size_t count)
{
    bool taken = false;
    for (size_t i = 0; i < count; i++) {
        taken = taken || at_output_is_standard(&outputs[i]);
    }
    return taken;
}

static at_status check_pair(const at_output *first, const at_output *second, at_error *error)
{
    if (at_output_is_standard(first) && at_output_is_standard(second)) {
        return at_fail(error, AT_BAD_INPUT,
                       "%s and %s both go to standard output; give one of them a file",
                       first->option, second->option);
    }
    if (first->path && !at_output_is_standard(first) && !at_output_is_standard(second) &&
        at_same_file(first->path, second->path)) {
        return at_fail(error, AT_BAD_INPUT, "%s and %s both write '%s'; give each its own file",
                       first->option, second->option, second->path);
    }
    return AT_OK;
}

static bool is_stored_result(const char *path, const at_options *options, const at_spec *spec)
{
    if (!options->results || !at_ends_with(path, ".json")) {
        return false;
    }
    char *stored = at_format("%s/%s/%s", options->results, spec->name, at_path_name(path));
    const bool same = at_same_file(path, stored);
    free(stored);
    return same;
}

static at_status check_file(const at_output *output, const at_options *options, const at_spec *spec,
                            at_error *error)
{
    at_strings inputs = {0};
    at_input_files(options, spec, &inputs);
    bool is_input = is_stored_result(output->path, options, spec);
    for (size_t i = 0; i < inputs.count; i++) {
        is_input = is_input || at_same_file(output->path, inputs.items[i]);
    }
    at_strings_free(&inputs);
    if (is_input) {
        return at_fail(error, AT_BAD_INPUT,
                       "%s would overwrite '%s', which this run reads; choose another path",
                       output->option, output->path);
    }
    return at_file_check_writable(output->path, error);
}

at_status at_outputs_check(const at_output *outputs, size_t count, const at_options *options,
                           const at_spec *spec, at_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!outputs[i].path) {
            continue;
        }
        for (size_t earlier = 0; earlier < i; earlier++) {
            AT_TRY(check_pair(&outputs[earlier], &outputs[i], error));
        }
        if (!at_output_is_standard(&outputs[i])) {
            AT_TRY(check_file(&outputs[i], options, spec, error));
        }
    }
    return AT_OK;
}

at_status at_output_write(const at_output *output, char *text, at_error *error)
{
    if (at_output_is_standard(output)) {
        return at_print_and_free(text, error);
    }
    const at_status status = output->keep_if_same
                                 ? at_file_update(output->path, text, strlen(text), error)
                                 : at_file_replace(output->path, text, strlen(text), error);
    free(text);
    return status;
}
