/* The init command: a starting spec, from a kernel's signature. */
#include "tuner/cli/command.h"
#include "tuner/cli/console.h"
#include "tuner/cli/options.h"
#include "tuner/compile/starter.h"

static at_status run_init(const at_options *options, at_error *error)
{
    char *text = NULL;
    AT_TRY(at_starter_spec(options->operands.items[0], options->operands.items[1],
                           options->include_dirs.items, options->include_dirs.count, &text, error));
    return at_print_and_free(text, error);
}

const at_command at_init_command = {
    .name = "init",
    .bit = AT_COMMAND_INIT,
    .operands = "FILE.cu KERNEL",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "Print a starting spec for a kernel",
    .description =
        "Prints a spec made from the kernel's signature. Save it in this directory, fill\n"
        "in each TODO, and try it with 'autotune check'.\n",
    .run = run_init};
