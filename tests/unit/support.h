/* What every unit test needs: cmocka, scratch files and checks on text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* A new, empty directory. at_test_remove deletes it with its contents, and frees the path. */
char *at_test_directory(void);
void at_test_remove(char *directory);

/* Writes a file, creating its directories, and returns its path, which the caller frees. */
char *at_test_write(const char *directory, const char *name, const char *contents);

void at_test_contains(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) at_test_contains(text, part, __FILE__, __LINE__)

/* Shows the error's message when the status is not AT_OK. */
void at_test_ok(at_status status, const at_error *error, const char *file, int line);
#define assert_ok(status, error) at_test_ok(status, error, __FILE__, __LINE__)
