/* The man page, made from the tables of commands and options. */
#include "tuner/cli/manual.h"

#include <stdlib.h>

#include "tuner/cli/help.h"
#include "tuner/cli/options.h"

/* Adds lines that roff shows as they are written. */
static void add_lines(at_text *text, const char *lines)
{
    char previous = '\n';
    for (const char *c = lines; *c; previous = *c++) {
        if (previous == '\n' && (*c == '.' || *c == '\'')) {
            at_text_add(text, "\\&");
        }
        at_text_add(text, *c == '-' || *c == '\\' ? "\\" : "");
        at_text_add_bytes(text, *c == '\\' ? "e" : c, 1);
    }
    at_text_add(text, previous == '\n' ? "" : "\n");
}

/* Frees `term`. */
static void add_entry(at_text *text, char *term, const char *meaning)
{
    at_text_add(text, ".TP\n.B ");
    add_lines(text, term);
    add_lines(text, meaning);
    free(term);
}

static void add_option(at_text *text, const at_option *option)
{
    if (option->section) {
        at_text_add(text, ".SS ");
        add_lines(text, option->section);
    }
    add_entry(text, at_option_term(option), option->help);
    if (option->choice && option->value_name) {
        char *choices = at_option_choices(option, ", ");
        at_text_format(text, ".br\n%s: %s\n", option->value_name, choices);
        free(choices);
    }
    const char *separator = ".br\nFor: ";
    for (size_t i = 0; at_commands[i]; i++) {
        if (option->commands & at_commands[i]->bit) {
            at_text_format(text, "%s%s", separator, at_commands[i]->name);
            separator = ", ";
        }
    }
    at_text_add(text, "\n");
}

char *at_manual(void)
{
    at_text text = {0};
    at_text_add(&text, ".TH AUTOTUNE 1 \"\" \"autotune " AT_VERSION "\"\n.nh\n.ad l\n"
                       ".SH NAME\n"
                       "autotune \\- find the fastest launch configuration of a CUDA kernel\n"
                       ".SH SYNOPSIS\n"
                       ".B autotune\n.RI [ COMMAND \"] [\" TARGET \"] [\" options ]\n"
                       ".PP\nTARGET is a built-in kernel, a spec file or a captured folder.\n"
                       ".SH COMMANDS\n");
    for (size_t i = 0; at_commands[i]; i++) {
        const at_command *command = at_commands[i];
        add_entry(&text, at_format("%s %s", command->name, command->operands),
                  command->description);
    }
    at_text_add(&text, ".SH OPTIONS\n");
    for (const at_option *option = at_option_table; option->name; option++) {
        add_option(&text, option);
    }
    at_text_add(&text, ".SH EXIT STATUS\n" AT_EXIT_STATUSES ".SH SEE ALSO\n"
                       "The manual in share/doc/autotune, under the installation's prefix.\n");
    return at_text_take(&text);
}
