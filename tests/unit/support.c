/* Scratch files and checks on text, for unit tests. */
#include "tests/unit/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

char *at_test_directory(void)
{
    const char *root = getenv("TMPDIR");
    char *path = at_format("%s/autotune-test-XXXXXX", root ? root : "/tmp");
    assert_non_null(mkdtemp(path));
    return path;
}

void at_test_remove(char *directory)
{
    assert_true(at_file_exists(directory));
    at_directory_remove(directory);
    assert_false(at_file_exists(directory));
    free(directory);
}

char *at_test_write(const char *directory, const char *name, const char *contents)
{
    at_error error;
    char *path = at_path_join(directory, name);
    char *parent = at_path_directory(path);
    assert_ok(at_directory_create(parent, &error), &error);
    assert_ok(at_file_replace(path, contents, strlen(contents), &error), &error);
    free(parent);
    return path;
}

void at_test_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(null)");
        _fail(file, line);
    }
}

void at_test_ok(at_status status, const at_error *error, const char *file, int line)
{
    if (status != AT_OK) {
        print_error("failed: %s: %s\n", error->place, error->message);
        _fail(file, line);
    }
}
