/* Generates headers from specs and invented results, and builds programs that include them. */
#include "tests/unit/report/header_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/toolkit.h"
#include "tests/unit/support.h"

#define STRICT "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror"

static void forget(at_header_fixture *f)
{
    for (; f->results.count > 0; f->results.count--) {
        at_result_free(f->results.items[f->results.count - 1]);
    }
    at_spec_free(f->spec);
    f->spec = NULL;
}

int at_header_setup(void **state)
{
    at_header_fixture *f = at_allocate(1, sizeof *f);
    f->directory = at_test_directory();
    free(at_test_write(f->directory, "k.cu", ""));
    *state = f;
    return 0;
}

int at_header_teardown(void **state)
{
    at_header_fixture *f = *state;
    forget(f);
    free(f->results.items);
    at_test_remove(f->directory);
    free(f);
    return 0;
}

void at_header_load(at_header_fixture *f, const char *name, const char *yaml)
{
    forget(f);
    char *text = at_format("name: %s\nsource: k.cu\n%s", name, yaml);
    char *path = at_test_write(f->directory, "k.yaml", text);
    at_error error;
    assert_ok(at_spec_load(path, NULL, &f->spec, &error), &error);
    free(path);
    free(text);
}

at_result *at_header_add_gpu(at_header_fixture *f, const char *name, int arch, int multiprocessors)
{
    at_result *result = at_result_create();
    result->gpu =
        (at_gpu){.major = arch / 10, .minor = arch % 10, .multiprocessors = multiprocessors};
    snprintf(result->gpu.name, sizeof result->gpu.name, "%s", name);
    result->size_names = f->spec->size_names;
    result->size_count = f->spec->size_count;
    result->parameter_names = f->spec->parameter_names;
    result->parameter_count = f->spec->parameter_count;
    AT_APPEND(f->results, result);
    return result;
}

void at_header_add_pick(at_header_fixture *f, const char *values)
{
    at_result *result = f->results.items[f->results.count - 1];
    const size_t count = result->size_count + result->parameter_count;
    at_value *row = at_arena_allocate(&result->arena, count, sizeof *row);
    char *rest = at_arena_text(&result->arena, values);
    for (size_t i = 0; i < count; i++) {
        const char *word = strsep(&rest, " ");
        char *end = NULL;
        const int64_t integer = strtoll(word, &end, 10);
        row[i] = *end == '\0' ? at_integer(integer) : at_word(word);
    }
    at_config_result *best = at_arena_allocate(&result->arena, 1, sizeof *best);
    best->params = row + result->size_count;
    AT_APPEND(result->sizes, (at_size_result){.sizes = row, .best = best});
}

at_status at_header_try(const at_header_fixture *f, char **text, at_error *error)
{
    return at_report_header(f->spec, (const at_result *const *)f->results.items, f->results.count,
                            text, error);
}

void at_header_save(const at_header_fixture *f)
{
    char *text = NULL;
    at_error error;
    assert_ok(at_header_try(f, &text, &error), &error);
    char *name = at_format("%s_tuned.h", f->spec->name);
    free(at_test_write(f->directory, name, text));
    free(name);
    free(text);
}

static void build_and_run(const at_header_fixture *f, const char *compiler, const char *source,
                          const char *expected)
{
    char *program = at_format("#include <stdio.h>\n%s\n", source);
    free(at_test_write(f->directory, "main.c", program));
    char *command =
        at_format("cd '%s' && (%s main.c -o main && ./main) >output 2>&1", f->directory, compiler);
    const int status = system(command);
    char *path = at_path_join(f->directory, "output");
    at_text output = {0};
    at_error error;
    assert_ok(at_file_read(path, 1 << 26, &output, &error), &error);
    char *printed = at_text_take(&output);
    size_t line = 0;
    for (size_t i = 0; printed[i] && printed[i] == expected[i]; i++) {
        line = printed[i] == '\n' ? i + 1 : line;
    }
    if (status != 0 || strcmp(printed, expected) != 0) {
        fail_msg("%s\nexpected: %.300s\nprinted: %.3000s", compiler, expected + line,
                 printed + line);
    }
    free(printed);
    free(path);
    free(command);
    free(program);
}

void at_header_expect(const at_header_fixture *f, const char *source, const char *expected)
{
    build_and_run(f, "${CC:-cc} -std=c99 -fsanitize=undefined " STRICT, source, expected);
    build_and_run(f, "${CXX:-c++} -x c++ -std=c++17 -O1 " STRICT, source, expected);
}

void at_header_expect_cuda(const at_header_fixture *f, const char *flags, const char *source,
                           const char *expected)
{
    at_strings roots = at_toolkit_roots();
    assert_true(roots.count > 0);
    char *compiler =
        at_format("'%s/bin/nvcc' -x cu -Werror all-warnings -Xcompiler -Wall,-Wextra %s",
                  roots.items[0], flags);
    at_strings_free(&roots);
    build_and_run(f, compiler, source, expected);
    free(compiler);
}
