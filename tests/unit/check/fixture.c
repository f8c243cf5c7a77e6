/* Translates an `expect` within one spec. */
#include "tests/unit/check/fixture.h"

#include <stdlib.h>
#include <string.h>

static const char spec_head[] = LAUNCH "args:\n"
                                       "  - x: in float[n]\n"
                                       "  - y: out float[n]\n"
                                       "  - h: inout half[n]\n"
                                       "  - counts: out int[n]\n"
                                       "  - total: out double[1]\n"
                                       "  - alpha: float = 0.5\n"
                                       "verify:\n"
                                       "  expect: ";

int at_check_fixture_set_up(void **state)
{
    at_check_fixture *f = at_allocate(1, sizeof *f);
    at_fixture_set_up(state);
    f->base = *state;
    setenv("AUTOTUNE_CACHE_DIR", f->base->directory, 1);
    *state = f;
    return at_fixture_translate(f, "y[i] == x[i]") != AT_OK;
}

int at_check_fixture_tear_down(void **state)
{
    at_check_fixture *f = *state;
    *state = f->base;
    free(f);
    return at_fixture_tear_down(state);
}

static at_status translate(at_check_fixture *f, const at_spec *spec)
{
    return at_expectation_create(&f->base->arena, spec, &f->base->plan, "sm_90", &f->expectation,
                                 &f->unit, &f->base->error);
}

at_status at_fixture_translate(at_check_fixture *f, const char *yaml)
{
    at_fixture_plan(f->base, at_arena_format(&f->base->arena, "%s%s\n", spec_head, yaml), NULL);
    return translate(f, f->base->spec);
}

at_status at_fixture_translate_texts(at_check_fixture *f, const char *const *texts, size_t count)
{
    at_snippet *snippets = at_arena_allocate(&f->base->arena, count, sizeof *snippets);
    for (size_t i = 0; i < count; i++) {
        snippets[i] = (at_snippet){texts[i], f->base->spec->expectations[0].place};
    }
    at_spec spec = *f->base->spec;
    spec.expectations = snippets;
    spec.expectation_count = count;
    return translate(f, &spec);
}

at_status at_fixture_compile(at_check_fixture *f)
{
    at_pool *pool = at_pool_create(&(at_pool_options){.processes = 1});
    const at_module *module = NULL;
    const at_status status = at_checker_await(pool, at_pool_submit(pool, &f->unit), f->base->spec,
                                              &module, &f->base->error);
    at_pool_free(pool);
    return status;
}

void at_fixture_serve(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], AT_COMPILE_CHILD_ARGUMENT) == 0) {
        exit(at_compile_child_main(argc, argv));
    }
}
