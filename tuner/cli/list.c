/* The list command: the built-in kernels. */
#include <stdlib.h>
#include <string.h>

#include "tuner/cli/command.h"
#include "tuner/cli/console.h"
#include "tuner/spec/spec.h"

static at_status add_kernel(at_text *text, const char *name, size_t width, at_error *error)
{
    at_spec *spec = NULL;
    AT_TRY(at_spec_load(name, NULL, &spec, error));
    at_text_format(text, "%-*s  %s (", (int)width, name,
                   spec->description ? spec->description : "");
    at_values_write(text, spec->size_names, spec->problems[0], spec->size_count);
    at_text_add(text, ")\n");
    at_spec_free(spec);
    return AT_OK;
}

static at_status run_list(const at_options *options, at_error *error)
{
    (void)options;
    at_strings names = at_spec_built_ins();
    size_t width = 0;
    for (size_t i = 0; i < names.count; i++) {
        width = AT_MAX(width, strlen(names.items[i]));
    }
    at_text text = {0};
    at_status status = AT_OK;
    for (size_t i = 0; i < names.count && status == AT_OK; i++) {
        status = add_kernel(&text, names.items[i], width, error);
    }
    if (status == AT_OK) {
        status = at_print_and_free(at_text_take(&text), error);
    }
    free(text.data);
    at_strings_free(&names);
    return status;
}

const at_command at_list_command = {
    .name = "list",
    .bit = AT_COMMAND_LIST,
    .operands = "",
    .summary = "The built-in kernels",
    .description = "Lists the built-in kernels, each with the size that --set can replace.\n",
    .run = run_list};
