/* Tuning against the results folder. */
#include "tests/unit/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "tuner/results/fingerprint.h"
#include "tuner/results/store.h"
#include "tuner/spec/recipe.h"

static const char spec_text[] = "source: k.cu\nkernel: k\nproblem: {n: [100, 200]}\n"
                                "tune:\n  threads: [32, 64, 128, 256]\n"
                                "block: threads\ngrid: ceil_div(n, threads)\n"
                                "args:\n  - x: out float[n]\n  - y: in uint8_t[4] = file(y.bin)\n"
                                "default: {threads: 256}\n";

typedef struct {
    char *root;
    at_arena arena;
    const char *checkout;
    at_overrides overrides;
    at_spec *spec;
    at_gpu gpu;
    at_store_request request;
    at_store store;
    at_result *result;
    at_error error;
} fixture;

static const char *path_of(fixture *f, const char *name)
{
    return at_arena_format(&f->arena, "%s/%s", f->checkout, name);
}

static void put(fixture *f, const char *name, const char *contents)
{
    free(at_test_write(f->checkout, name, contents));
}

static const char *contents_of(fixture *f, const char *path)
{
    at_text text = {0};
    assert_ok(at_file_read(path, 1 << 20, &text, &f->error), &f->error);
    const char *kept = at_arena_text(&f->arena, text.data);
    free(text.data);
    return kept;
}

static int set_up(void **state)
{
    fixture *f = *state = at_allocate(1, sizeof *f);
    f->root = at_test_directory();
    f->checkout = at_arena_format(&f->arena, "%s/first", f->root);
    f->gpu =
        (at_gpu){.name = "Big GPU/1", .major = 9, .multiprocessors = 132, .driver_version = 13000};
    f->request = (at_store_request){.gpu = &f->gpu, .margin = 0.01, .strategy = "exhaustive"};
    put(f, "src/k.yaml", spec_text);
    put(f, "src/k.cu", "kernel");
    put(f, "src/y.bin", "1234");
    put(f, "common/tile.cuh", "tile");
    return 0;
}

static void end_run(fixture *f)
{
    at_store_close(&f->store);
    at_result_free(f->result);
    if (f->spec) {
        at_spec_free(f->spec);
    }
    f->result = NULL;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    end_run(f);
    at_test_remove(f->root);
    at_arena_free(&f->arena);
    free(f);
    return 0;
}

/* Starts a run, with one --set or none. */
static at_status try_open(fixture *f, const char *set)
{
    end_run(f);
    at_overrides overrides = f->overrides;
    overrides.sets = &set;
    overrides.set_count = set != NULL;
    assert_ok(at_spec_load(path_of(f, "src/k.yaml"), &overrides, &f->spec, &f->error), &f->error);
    f->request.spec = f->spec;
    f->request.directory = path_of(f, "tuning");
    return at_store_open(&f->store, &f->request, &f->error);
}

static const at_need *open_run(fixture *f, const char *set)
{
    assert_ok(try_open(f, set), &f->error);
    return f->store.needs;
}

/* Stands in for the engine: 32 and 64 threads tie, the others lose. */
static void measure_size(fixture *f, const at_need *need)
{
    const at_parameter *threads = f->spec->parameters;
    at_size_result size = {.sizes = need->sizes, .space_count = threads->value_count};
    size.best = size.configs =
        at_arena_allocate(&f->result->arena, size.space_count, sizeof *size.configs);
    for (size_t i = 0; i < size.space_count && (!f->request.budget || i < f->request.budget); i++) {
        const at_value *params = &threads->values[i];
        const bool is_default = params->integer == 256;
        if (is_default || !need->settled || !need->settled(need->context, params)) {
            size.configs[size.config_count++] =
                (at_config_result){.params = params,
                                   .tied = params->integer <= 64,
                                   .is_default = is_default,
                                   .estimate = {1, 10.0 + (double)i, NAN, NAN}};
        }
    }
    AT_APPEND(f->result->sizes, size);
}

static void measure(fixture *f)
{
    at_result *result = f->result = at_result_create();
    const char *file = path_of(f, "common/tile.cuh");
    result->name = f->spec->name;
    result->gpu = f->gpu;
    result->replayed = f->request.recording != NULL;
    result->margin = f->request.margin;
    result->strategy = f->request.strategy;
    result->size_names = f->spec->size_names;
    result->parameter_names = f->spec->parameter_names;
    result->files = at_arena_copy(&result->arena, &file, 1, sizeof file);
    result->size_count = result->parameter_count = result->file_count = 1;
    for (size_t i = 0; i < f->spec->problem_count; i++) {
        if (f->store.needs[i].kind != AT_NEED_NOTHING) {
            measure_size(f, &f->store.needs[i]);
        }
    }
}

static void tune(fixture *f, const char *set)
{
    open_run(f, set);
    measure(f);
    assert_ok(at_store_save(&f->store, f->result, &f->error), &f->error);
}

static void assert_must_tune(fixture *f, const char *set, const char *why)
{
    const at_need *need = open_run(f, set);
    assert_int_equal(need->kind, AT_NEED_TUNING);
    assert_contains(need->why, why);
    assert_null(need->settled);
}

static void a_result_is_reused_wherever_the_checkout_moves(void **state)
{
    fixture *f = *state;
    tune(f, NULL);
    assert_true(at_ends_with(f->store.stored.path, "/tuning/k/Big_GPU_1.json"));
    assert_null(strstr(contents_of(f, f->store.stored.path), f->root));
    const char *moved = at_arena_format(&f->arena, "%s/second", f->root);
    assert_int_equal(rename(f->checkout, moved), 0);
    f->checkout = moved;

    open_run(f, NULL);
    at_store_add_reused(&f->store, &f->result);
    assert_true(f->result->sizes.count == 2 && f->result->warnings.count == 0);
    const at_size_result *size = &f->result->sizes.items[1];
    assert_true(size->reused && size->best->params->integer == 32);
    assert_true(size->config_count == 3 && at_size_tried(size) == 4);
}

static void a_stale_result_says_what_changed_and_offers_its_pick(void **state)
{
    fixture *f = *state;
    static const char *const files[][2] = {{"src/k.cu", "'k.cu' changed"},
                                           {"src/y.bin", "'y.bin' changed"},
                                           {"common/tile.cuh", "'../common/tile.cuh' changed"}};
    for (size_t i = 0; i < AT_COUNT(files); i++) {
        tune(f, NULL);
        put(f, files[i][0], "edit");
        assert_must_tune(f, NULL, files[i][1]);
        assert_int_equal(f->store.needs->pick->integer, 32);
    }
    tune(f, NULL);
    f->overrides = (at_overrides){.flags = (const char *[]){"-DFAST"}, .flag_count = 1};
    assert_must_tune(f, NULL, "the flags changed from [] to [\"-DFAST\"]");
    tune(f, NULL);
    f->request.warm_cache = true;
    assert_must_tune(f, NULL, "cold cache");
    put(f, "src/k.yaml", at_arena_format(&f->arena, "%sshared: 64\n", spec_text));
    assert_must_tune(f, NULL, "the spec changed");
}

static void a_header_in_an_include_directory_may_move_on_its_own(void **state)
{
    fixture *f = *state;
    const char *directory = path_of(f, "common");
    f->overrides = (at_overrides){.include_dirs = &directory, .include_dir_count = 1};
    tune(f, NULL);
    assert_int_equal(rename(directory, path_of(f, "build")), 0);
    directory = path_of(f, "build");
    assert_int_equal(open_run(f, NULL)->kind, AT_NEED_NOTHING);
    put(f, "build/tile.cuh", "edit");
    assert_must_tune(f, NULL, "'<tile.cuh>' changed");
}

static void a_built_in_is_fingerprinted_by_its_embedded_source(void **state)
{
    fixture *f = *state;
    json_t *json = NULL;
    assert_ok(at_spec_load("sumMatrix", NULL, &f->spec, &f->error), &f->error);
    assert_ok(at_fingerprint_create(f->spec, NULL, 0, false, NULL, (struct timespec){0}, &json,
                                    &f->error),
              &f->error);
    assert_null(at_fingerprint_changes(&f->arena, json, f->spec));
    at_recipe recipe = *f->spec->recipe;
    at_spec later = *f->spec;
    recipe.unit.source_text = "edit";
    later.recipe = &recipe;
    assert_string_equal(at_fingerprint_changes(&f->arena, json, &later),
                        "the built-in kernel's source changed");
    json_decref(json);
}

static void another_driver_only_warns(void **state)
{
    fixture *f = *state;
    tune(f, NULL);
    f->gpu.driver_version = 13010;
    assert_int_equal(open_run(f, NULL)->kind, AT_NEED_NOTHING);
    at_store_add_reused(&f->store, &f->result);
    assert_contains(f->result->warnings.items[0].message, "driver for CUDA 13.0, and this is 13.1");
}

static void only_new_values_are_raced_against_the_finalists(void **state)
{
    fixture *f = *state;
    tune(f, NULL);
    const at_need *need = open_run(f, "threads=32,64,96,128,256");
    assert_int_equal(need->kind, AT_NEED_NEW_VALUES);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(need->settled(need->context, &f->spec->parameters->values[i]), i >= 3);
    }
    tune(f, "threads=32,64,96,128,256");
    assert_int_equal(f->result->sizes.items[0].earlier_count, 1);
    assert_int_equal(open_run(f, "threads=32,64,96,128,256")->kind, AT_NEED_NOTHING);
    assert_must_tune(f, "threads=64,128,256", "'tune', 'require' or 'default' changed");
}

static void what_a_lifted_condition_admits_is_not_taken_for_beaten(void **state)
{
    fixture *f = *state;
    put(f, "src/k.yaml", at_arena_format(&f->arena, "%srequire:\n  - threads != 128\n", spec_text));
    tune(f, NULL);
    put(f, "src/k.yaml", spec_text);
    assert_must_tune(f, NULL, "'require'");
}

static void a_result_cut_short_serves_only_a_request_that_goes_no_further(void **state)
{
    fixture *f = *state;
    f->request.budget = 2;
    tune(f, NULL);
    assert_int_equal(open_run(f, NULL)->kind, AT_NEED_NOTHING);
    assert_must_tune(f, "threads=32,64,96,128,256", "'tune'");
    f->request.budget = 0;
    assert_must_tune(f, NULL, "only 2 of 4");

    f->request.time_limit_s = 0.1;
    open_run(f, NULL);
    measure(f);
    f->result->sizes.items[0].unresolved = true;
    assert_ok(at_store_save(&f->store, f->result, &f->error), &f->error);
    assert_int_equal(open_run(f, NULL)->kind, AT_NEED_NOTHING);
    f->request.time_limit_s = 0;
    assert_must_tune(f, NULL, "unresolved");
    f->request.margin = 0.005;
    assert_must_tune(f, "n=200", "wider margin");
}

static void a_fresh_run_keeps_the_pick_and_the_same_figures_give_the_same_file(void **state)
{
    fixture *f = *state;
    tune(f, "n=200");
    tune(f, NULL);
    at_store_add_reused(&f->store, &f->result);
    assert_true(!f->result->sizes.items[0].reused && f->result->sizes.items[1].reused);
    const char *before = contents_of(f, f->store.stored.path);
    f->request.fresh = true;
    tune(f, "n=200,100");
    assert_true(f->store.needs->kind == AT_NEED_TUNING && f->store.needs->pick->integer == 32);
    assert_string_equal(contents_of(f, f->store.stored.path), before);
}

static void a_replay_neither_passes_for_a_measurement_nor_replaces_one(void **state)
{
    fixture *f = *state;
    put(f, "run.csv", "times");
    f->request.recording = path_of(f, "run.csv");
    tune(f, NULL);
    assert_contains(contents_of(f, f->store.stored.path), "\"source\": \"replay\"");
    assert_int_equal(open_run(f, NULL)->kind, AT_NEED_NOTHING);
    put(f, "run.csv", "other times");
    assert_must_tune(f, NULL, "this recording");

    f->request.recording = NULL;
    assert_must_tune(f, NULL, "only replayed");
    assert_null(f->store.needs->pick);
    tune(f, "n=100");
    assert_contains(f->result->warnings.items[0].message, "no longer holds 1 other size");
    const char *measured = contents_of(f, f->store.stored.path);
    f->request.recording = path_of(f, "run.csv");
    tune(f, NULL);
    assert_contains(f->result->warnings.items[0].message, "the replay is not stored");
    assert_string_equal(contents_of(f, f->store.stored.path), measured);
}

static void nothing_is_stored_of_a_partial_run_or_of_a_source_edited_meanwhile(void **state)
{
    fixture *f = *state;
    open_run(f, NULL);
    measure(f);
    f->result->partial = true;
    assert_ok(at_store_save(&f->store, f->result, &f->error), &f->error);
    f->result->partial = false;
    at_sleep_s(0.05); /* file times move in ticks of the kernel's clock */
    put(f, "src/k.cu", "edit");
    assert_int_equal(at_store_save(&f->store, f->result, &f->error), AT_BAD_INPUT);
    assert_contains(f->error.message, "k.cu' was changed");
    assert_false(at_file_exists(f->store.stored.path));
}

static void a_damaged_or_newer_file_is_reported_and_left_alone(void **state)
{
    fixture *f = *state;
    static const char *const cases[][2] = {{"{\n<<<<<<< HEAD\n", "not valid JSON"},
                                           {"{\"format\": 2}", "newer autotune"},
                                           {"{\"format\": 1}", "no whole result"}};
    for (size_t i = 0; i < AT_COUNT(cases); i++) {
        open_run(f, NULL);
        measure(f);
        put(f, "tuning/k/Big_GPU_1.json", cases[i][0]);
        assert_int_equal(at_store_save(&f->store, f->result, &f->error), AT_BAD_INPUT);
        assert_int_equal(try_open(f, NULL), AT_BAD_INPUT);
        assert_contains(f->error.message, cases[i][1]);
        assert_string_equal(contents_of(f, f->store.stored.path), cases[i][0]);
        assert_int_equal(remove(f->store.stored.path), 0);
    }
}

static void a_folder_that_cannot_be_written_is_found_before_tuning(void **state)
{
    fixture *f = *state;
    open_run(f, NULL);
    put(f, "tuning", "a file");
    assert_int_equal(at_store_check_writable(&f->store, &f->error), AT_SYSTEM);
    assert_int_equal(remove(f->request.directory), 0);
    assert_ok(at_store_check_writable(&f->store, &f->error), &f->error);
}

static void concurrent_writers_lose_nothing_and_leave_no_other_file(void **state)
{
    enum { WRITERS = 12 };
    fixture *f = *state;
    for (int i = 1; i <= WRITERS; i++) {
        open_run(f, at_arena_format(&f->arena, "n=%d", i));
        measure(f);
        if (fork() == 0) {
            at_sleep_s(0.1 - fmod(at_now_s(), 0.1)); /* so that they all write at once */
            _exit((int)at_store_save(&f->store, f->result, &f->error));
        }
    }
    for (int i = 0, status = -1; i < WRITERS; i++) {
        assert_true(wait(&status) > 0 && status == 0);
    }
    open_run(f, NULL);
    assert_int_equal(f->store.stored.result->sizes.count, WRITERS);
    assert_int_equal(remove(f->store.stored.path), 0);
    assert_int_equal(rmdir(path_of(f, "tuning/k")), 0);
}

static void all_gpus_load_in_order_and_stale_sizes_can_be_dropped(void **state)
{
    fixture *f = *state;
    tune(f, NULL);
    strcpy(f->gpu.name, "A GPU");
    tune(f, "threads=32,256");
    tune(f, "n=200");
    at_stored_list list;
    open_run(f, NULL);
    assert_ok(at_stored_load_all(f->request.directory, f->spec, &list, &f->error), &f->error);
    assert_int_equal(list.count, 2);
    assert_null(at_stored_gap(&list.items[1], f->spec));
    at_stored_drop_stale(&list.items[0], f->spec);
    assert_int_equal(list.items[0].result->sizes.count, 1);
    char *gap = at_stored_gap(&list.items[0], f->spec);
    assert_string_equal(gap, "n=100 has not been tuned");
    free(gap);
    at_stored_list_free(&list);
}

/* Never regenerate that file: it stands for those that users have committed. */
static void a_file_of_format_1_is_still_read(void **state)
{
    fixture *f = *state;
    put(f, "tuning/k/Big_GPU_1.json",
        contents_of(f, AT_SOURCE_DIR "/tests/data/stored_format_1.json"));
    assert_int_equal(open_run(f, NULL)[1].pick->integer, 32);
    const at_result *stored = f->store.stored.result;
    const at_size_result *size = &stored->sizes.items[1];
    assert_true(!stored->replayed && stored->gpu.major == 9 && stored->file_count == 3);
    assert_true(size->sizes->integer == 200 && at_size_tried(size) == 4 && size->configs[1].tied);
    assert_true(at_size_speedup(size, at_size_default(size)) == 1.3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_result_is_reused_wherever_the_checkout_moves),
        TEST(a_stale_result_says_what_changed_and_offers_its_pick),
        TEST(a_header_in_an_include_directory_may_move_on_its_own),
        TEST(a_built_in_is_fingerprinted_by_its_embedded_source),
        TEST(another_driver_only_warns),
        TEST(only_new_values_are_raced_against_the_finalists),
        TEST(what_a_lifted_condition_admits_is_not_taken_for_beaten),
        TEST(a_result_cut_short_serves_only_a_request_that_goes_no_further),
        TEST(a_fresh_run_keeps_the_pick_and_the_same_figures_give_the_same_file),
        TEST(a_replay_neither_passes_for_a_measurement_nor_replaces_one),
        TEST(nothing_is_stored_of_a_partial_run_or_of_a_source_edited_meanwhile),
        TEST(a_damaged_or_newer_file_is_reported_and_left_alone),
        TEST(a_folder_that_cannot_be_written_is_found_before_tuning),
        TEST(concurrent_writers_lose_nothing_and_leave_no_other_file),
        TEST(all_gpus_load_in_order_and_stale_sizes_can_be_dropped),
        TEST(a_file_of_format_1_is_still_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
