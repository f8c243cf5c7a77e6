/* Kernels' names: demangling them, matching them, and reading their parameters' types. */
#include "tuner/capture/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"

char *at_demangle(const char *symbol)
{
    static const char *const paths[] = {"libstdc++.so.6", NULL};
    static const at_library_function function = {"__cxa_demangle", 0};
    char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
    at_error ignored;
    char *name = NULL;
    if (at_starts_with(symbol, "_Z") &&
        at_library_load(paths, &function, 1, &demangle, &ignored) == AT_OK) {
        name = demangle(symbol, NULL, NULL, NULL);
    }
    return name ? name : at_duplicate(symbol);
}

bool at_name_matches(const char *symbol, const char *pattern)
{
    char *anywhere = at_format("*%s*", pattern);
    char *name = at_demangle(symbol);
    const bool matches = fnmatch(anywhere, symbol, 0) == 0 || fnmatch(anywhere, name, 0) == 0;
    free(name);
    free(anywhere);
    return matches;
}

static int nesting_change(char c)
{
    return (c == '(' || c == '<' || c == '{') - (c == ')' || c == '>' || c == '}');
}

/* Where the bracket opens that closes just before `end`. */
static size_t opening_of(const char *text, size_t end)
{
    int depth = 0;
    do {
        depth += nesting_change(text[--end]);
    } while (depth != 0 && end > 0);
    return end;
}

char *at_name_stem(const char *demangled)
{
    size_t end = strlen(demangled);
    while (end > 0 && nesting_change(demangled[end - 1]) < 0) {
        end = opening_of(demangled, end);
    }
    size_t start = end;
    while (start > 0 &&
           (isalnum((unsigned char)demangled[start - 1]) || demangled[start - 1] == '_')) {
        start--;
    }
    return start < end ? at_format("%.*s", (int)(end - start), demangled + start)
                       : at_duplicate("kernel");
}

at_strings at_name_parameters(const char *demangled)
{
    at_strings types = {0};
    if (!at_ends_with(demangled, ")") || at_ends_with(demangled, "()")) {
        return types;
    }
    const size_t end = strlen(demangled) - 1;
    size_t start = opening_of(demangled, end + 1) + 1;
    int depth = 0;
    for (size_t i = start; i <= end; i++) {
        if (i == end || (depth == 0 && demangled[i] == ',')) {
            start += strspn(demangled + start, " ");
            AT_APPEND(types, at_format("%.*s", (int)(i - AT_MIN(start, i)), demangled + start));
            start = i + 1;
        }
        depth += nesting_change(demangled[i]);
    }
    return types;
}
