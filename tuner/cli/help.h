/* The text of --help, made from the tables of commands and options. */
#pragma once

#include "tuner/cli/options.h"

#define AT_EXIT_STATUSES                                                       \
    "0 done; 1 no usable configuration, or a failed check of a stored pick;\n" \
    "2 a wrong call or a bad file; 3 no usable GPU; 130 interrupted.\n"

/* "-I, --include-dir DIR". The caller frees the text. */
char *at_option_term(const at_option *option);

/* One command's help, or with NULL the whole program's. The caller frees the text. */
char *at_help(const at_command *command);
