/* Finds the kernels and the device variables that the sources spell out. Those that a macro makes
 * are not seen. */
#pragma once

#include "tuner/compile/source.h"

/* A parameter, a member or a variable: "const float *__restrict__ x", "int N = 4", "float w[9]". */
typedef struct {
    const char *type;          /* all that stands before the name */
    const char *name;          /* empty if it has none */
    const char *extents;       /* "[3][3]", or empty */
    const char *default_value; /* or empty */
} at_declarator;

typedef struct {
    const at_declarator *items;
    size_t count;
} at_declarators;

typedef struct {
    at_place place;
    const char *name;      /* with its namespaces, but for anonymous and inline ones */
    const char *signature; /* "(float *x, int n)" */
    at_declarators template_parameters;
    at_declarators parameters;
    const char *body;
} at_outline_kernel;

typedef struct {
    const char *name; /* with its namespaces */
    at_declarator declarator;
    bool is_constant; /* __constant__, else __device__ */
} at_outline_variable;

/* Lives in the sources' arena. */
typedef struct {
    const at_outline_kernel *kernels;
    size_t kernel_count;
    const at_outline_variable *variables;
    size_t variable_count;
} at_outline;

at_outline at_outline_read(at_sources *sources);

/* Splits the text at each `separator` outside brackets. */
at_declarators at_declarators_read(at_arena *arena, const char *start, const char *end,
                                   char separator);
/* Just past the bracket that closes the one at `open`, or the end of the text. */
const char *at_skip_brackets(const char *open);
