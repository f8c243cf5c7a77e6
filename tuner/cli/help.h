/* The text of --help, made from the tables of commands and options. */
#pragma once

#include "tuner/cli/command.h"

/* One command's help, or with NULL the whole program's. The caller frees the text. */
char *at_help(const at_command *command);
