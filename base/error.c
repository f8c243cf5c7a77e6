/* Fills in errors. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void at_error_set(at_error *error, at_place place, const char *format, ...)
{
    at_error fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);

    if (place.file && place.line > 0 && place.column > 0) {
        snprintf(fresh.place, sizeof fresh.place, "%s:%d:%d", place.file, place.line, place.column);
    } else if (place.file && place.line > 0) {
        snprintf(fresh.place, sizeof fresh.place, "%s:%d", place.file, place.line);
    } else if (place.file) {
        snprintf(fresh.place, sizeof fresh.place, "%s", place.file);
    }
    *error = fresh;
}
