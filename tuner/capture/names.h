/* Kernels' names: demangling them, matching them, and reading their parameters' types. */
#pragma once

#include "base/text.h"

/* The symbol itself if it is no C++ name, or there is no C++ library. The caller frees the text. */
char *at_demangle(const char *symbol);

/* Does the shell pattern occur anywhere in the symbol, or in its demangled form? */
bool at_name_matches(const char *symbol, const char *pattern);

/* "gemm" from "void ns::gemm<float>(float*, int)". The caller frees the text. */
char *at_name_stem(const char *demangled);

/* The types in its parameter list; none for a C name. The caller frees the list. */
at_strings at_name_parameters(const char *demangled);
