/* The man page and the bash completion, made from the tables of commands and options. The build
 * gets them by running the program with one of these arguments. */
#pragma once

#define AT_MANUAL_ARGUMENT "--internal-manual"
#define AT_COMPLETION_ARGUMENT "--internal-completion"

/* The caller frees either text. */
char *at_manual(void);
char *at_completion(void);
