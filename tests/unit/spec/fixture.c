/* Loads specs from text for the tests. */
#include "tests/unit/spec/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char at_full_spec[] = "name: full\n"
                            "description: every key\n"
                            "source: k.cu\n"
                            "kernel: ns::k<T, threads / 32>\n"
                            "problem:\n"
                            "  - {n: [1000000, 1 << 20], T: float}\n"
                            "  - {n: 64, T: half}\n"
                            "tune: {threads: pow2(64, 1024), way: [tree, atomic], u: range(1, 4)}\n"
                            "require:\n"
                            "  - threads * u <= 2048\n"
                            "block: threads\n"
                            "grid: [min(ceil_div(n, threads), 2 * gpu.sms), 2]\n"
                            "shared: threads * sizeof(T)\n"
                            "cluster: 1, 2\n"
                            "cooperative: false\n"
                            "args:\n"
                            "  - x: in T[n] = normal(0, 1)\n"
                            "  - parts: scratch float[grid.x] = zeros\n"
                            "  - total: out float[1]\n"
                            "  - view: &view\n"
                            "      - rows: short = 3\n"
                            "      - next: null\n"
                            "      - scale: float2 = 1, 0.5\n"
                            "symbols:\n"
                            "  - weights: in int[4] = randint(1, 5)\n"
                            "defines: [u]\n"
                            "constants: {WIDTH: threads * u}\n"
                            "then:\n"
                            "  - kernel: finish\n"
                            "    when: way == tree\n"
                            "    cover: grid.x\n"
                            "    args: [parts, total, again: *view]\n"
                            "zero: {buffers: [total], when: way == atomic}\n"
                            "default: {threads: 256, way: tree, u: 1}\n"
                            "verify:\n"
                            "  expect: total[0] == sum(x)\n"
                            "  rtol: 1e-5\n"
                            "  atol: 0\n"
                            "  also_at: {n: [1, 33]}\n"
                            "compiler: nvcc\n"
                            "include_dirs: [.]\n"
                            "flags: [-O3]\n"
                            "prelude: |\n"
                            "  #include <cuda_fp16.h>\n"
                            "arch: sm_90a\n"
                            "bytes: n * sizeof(T)\n"
                            "flops: n\n"
                            "counters: [gst_efficiency]\n";

int at_fixture_set_up(void **state)
{
    at_fixture *fixture = at_allocate(1, sizeof *fixture);
    fixture->directory = at_test_directory();
    fixture->gpu = (at_gpu){.major = 9, .multiprocessors = 132, .max_shared_bytes = 232448};
    at_fixture_write(fixture, "k.cu", "", 0);
    *state = fixture;
    return 0;
}

int at_fixture_tear_down(void **state)
{
    at_fixture *fixture = *state;
    at_spec_free(fixture->spec);
    at_arena_free(&fixture->arena);
    at_strings_free(&fixture->warnings);
    at_test_remove(fixture->directory);
    free(fixture);
    return 0;
}

const char *at_fixture_write(at_fixture *fixture, const char *name, const void *bytes,
                             size_t size_bytes)
{
    const char *path = at_arena_format(&fixture->arena, "%s/%s", fixture->directory, name);
    /* Truncating a file makes some file systems flush it, which would slow the fuzz tests. */
    remove(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size_bytes, file), size_bytes);
    fclose(file);
    return path;
}

at_status at_fixture_try(at_fixture *fixture, const char *text)
{
    at_spec_free(fixture->spec);
    fixture->error = (at_error){0};
    return at_spec_load(at_fixture_write(fixture, "s.yaml", text, strlen(text)),
                        &fixture->overrides, &fixture->spec, &fixture->error);
}

const at_spec *at_fixture_load(at_fixture *fixture, const char *text)
{
    assert_ok(at_fixture_try(fixture, text), &fixture->error);
    return fixture->spec;
}

at_status at_fixture_try_plan(at_fixture *fixture, const at_value *params)
{
    const at_spec *spec = fixture->spec;
    at_value *first = at_arena_allocate(&fixture->arena, spec->parameter_count, sizeof *first);
    for (size_t i = 0; i < spec->parameter_count; i++) {
        first[i] = spec->parameters[i].values[0];
    }
    return at_plan_create(&fixture->arena, spec, spec->problems[0], params ? params : first,
                          &fixture->gpu, &fixture->plan, &fixture->warnings, &fixture->error);
}

const at_plan *at_fixture_plan(at_fixture *fixture, const char *text, const at_value *params)
{
    at_fixture_load(fixture, text);
    assert_ok(at_fixture_try_plan(fixture, params), &fixture->error);
    return &fixture->plan;
}

size_t at_fixture_count(at_fixture *fixture)
{
    at_space *space = NULL;
    assert_ok(at_spec_space(fixture->spec, fixture->spec->problems[0], &fixture->gpu, &space,
                            &fixture->error),
              &fixture->error);
    const size_t count = at_space_count(space);
    at_space_free(space);
    return count;
}

void at_fixture_refuses(at_fixture *fixture, const at_bad_spec *cases, size_t count)
{
    size_t wrong = 0;
    for (const at_bad_spec *bad = cases; bad < cases + count; bad++) {
        at_status status = at_fixture_try(fixture, bad->text);
        if (status == AT_OK) {
            status = at_fixture_try_plan(fixture, NULL);
        }
        const char *place = at_arena_format(&fixture->arena, "s.yaml:%s", bad->place);
        if (status != AT_BAD_INPUT || !at_ends_with(fixture->error.place, place) ||
            !strstr(fixture->error.message, bad->message)) {
            print_error("wanted %s: ...%s...\n   got %s: %s\n", place, bad->message,
                        fixture->error.place, fixture->error.message);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}
