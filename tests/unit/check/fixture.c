/* Translates an `expect` within one spec. */
#include "tests/unit/check/fixture.h"

#include <stdlib.h>
#include <string.h>

static const char spec_head[] = "source: k.cu\n"
                                "kernel: k\n"
                                "problem: {n: 130}\n"
                                "cover: n\n"
                                "block: 64\n"
                                "args:\n"
                                "  - x: in float[n]\n"
                                "  - y: out float[n]\n"
                                "  - h: inout half[n]\n"
                                "  - counts: out int[n]\n"
                                "  - total: out double[1]\n"
                                "  - alpha: float = 0.5\n"
                                "verify:\n"
                                "  expect: ";

int at_fixture_set_up(void **state)
{
    at_fixture *f = at_allocate(1, sizeof *f);
    f->directory = at_test_directory();
    setenv("AUTOTUNE_CACHE_DIR", f->directory, 1);
    free(at_test_write(f->directory, "k.cu", ""));
    *state = f;
    return at_fixture_translate(f, "y[i] == x[i]") != AT_OK;
}

int at_fixture_tear_down(void **state)
{
    at_fixture *f = *state;
    at_spec_free(f->spec);
    at_arena_free(&f->arena);
    at_test_remove(f->directory);
    free(f);
    return 0;
}

static at_status translate(at_fixture *f, const at_spec *spec)
{
    return at_expectation_create(&f->arena, spec, &f->plan, "sm_90", &f->expectation, &f->unit,
                                 &f->error);
}

at_status at_fixture_translate(at_fixture *f, const char *yaml)
{
    at_spec_free(f->spec);
    f->spec = NULL;
    char *path = at_test_write(f->directory, "s.yaml",
                               at_arena_format(&f->arena, "%s%s\n", spec_head, yaml));
    assert_ok(at_spec_load(path, NULL, &f->spec, &f->error), &f->error);
    free(path);
    assert_ok(at_plan_create(&f->arena, f->spec, f->spec->problems[0], NULL, &(at_gpu){0}, &f->plan,
                             NULL, &f->error),
              &f->error);
    return translate(f, f->spec);
}

at_status at_fixture_translate_texts(at_fixture *f, const char *const *texts, size_t count)
{
    at_snippet *snippets = at_arena_allocate(&f->arena, count, sizeof *snippets);
    for (size_t i = 0; i < count; i++) {
        snippets[i] = (at_snippet){texts[i], f->spec->expectations[0].place};
    }
    at_spec spec = *f->spec;
    spec.expectations = snippets;
    spec.expectation_count = count;
    return translate(f, &spec);
}

at_status at_fixture_compile(at_fixture *f)
{
    at_pool *pool = at_pool_create(&(at_pool_options){.processes = 1});
    const at_module *module = NULL;
    const at_status status =
        at_checker_await(pool, at_pool_submit(pool, &f->unit), f->spec, &module, &f->error);
    at_pool_free(pool);
    return status;
}

void at_fixture_serve(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], AT_COMPILE_CHILD_ARGUMENT) == 0) {
        exit(at_compile_child_main(argc, argv));
    }
}
