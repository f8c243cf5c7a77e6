/* What a generated header selects, seen from programs that include it. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/report/header_fixture.h"
#include "tests/unit/support.h"

/* show() prints the match (3 GPU, 2 architecture, 1 default, 0 none), variant, block and grid. */
#define SHOW                                                                 \
    "#include \"k_tuned.h\"\n"                                               \
    "static void show(const char *name, int arch, int sms, long long n) {\n" \
    "  const autotune_gpu gpu = {name, arch / 10, arch % 10, sms};\n"        \
    "  const k_config c = k_select(name ? &gpu : NULL, n);\n"                \
    "  printf(\"%d %d %u %u\\n\", (int)c.match, c.variant, c.block[0], c.grid[0]);\n}\n"

#define TILED                                                                             \
    "kernel: k\nproblem: {n: 1024}\ntune: {TILE: [32, 64, 128, 256, 512]}\nblock: TILE\n" \
    "grid: ceil_div(n, TILE)\nargs:\n  - x: out float[n]\nverify: {expect: 'x[i] == 0'}\n"

static void add_three_gpus(at_header_fixture *f)
{
    at_header_add_gpu(f, "H100", 90, 132);
    at_header_add_pick(f, "1024 64");
    at_header_add_pick(f, "1048576 256");
    at_header_add_pick(f, "4194304 256");
    at_header_add_gpu(f, "H100 PCIe", 90, 114);
    at_header_add_pick(f, "1024 128");
    at_header_add_gpu(f, "A100", 80, 108);
    at_header_add_pick(f, "1024 512");
}

static void takes_the_gpu_then_the_architecture_then_the_default(void **state)
{
    at_header_load(*state, "k", TILED "default: {TILE: 32}\n");
    add_three_gpus(*state);
    at_header_save(*state);
    at_header_expect(*state,
                     SHOW "int main(void) { show(\"H100\", 90, 132, 1025);"
                          "show(\"H100 PCIe\", 90, 114, 1 << 20); show(\"H200\", 90, 132, 1024);"
                          "show(\"H800\", 90, 112, 1024); show(\"A10\", 86, 72, 1024);"
                          "show(NULL, 0, 0, 1024); }",
                     "3 0 64 17\n3 0 128 8192\n2 0 64 16\n2 0 128 8\n1 0 32 32\n1 0 32 32\n");
}

static void takes_the_nearest_valid_size_on_a_log_scale(void **state)
{
    at_header_load(*state, "k", TILED "default: {TILE: 32}\nrequire: [n % TILE == 0]\n");
    add_three_gpus(*state);
    at_header_save(*state);
    at_header_expect(*state,
                     SHOW "int main(void) { const long long n[] = {32768 - 256, 32768 + 256, "
                          "1048576 + 64, 96, 7, 0, -64, 1LL << 38, 1LL << 39};"
                          "for (int i = 0; i < 9; i++) show(\"H100\", 90, 132, n[i]); }",
                     "3 0 64 508\n3 0 256 129\n3 0 64 16385\n1 0 32 3\n0 -1 0 0\n0 -1 0 0\n"
                     "0 -1 0 0\n3 0 256 1073741824\n0 -1 0 0\n");
}

static void a_size_may_be_zero(void **state)
{
    at_header_load(*state, "k",
                   "kernel: k\nproblem: {n: [0, 64]}\ntune: {t: [32, 64]}\nblock: t\ngrid: 1\n"
                   "args:\n  - x: out float[1]\ndefault: {t: 96}\n");
    at_header_add_gpu(*state, "H100", 90, 132);
    at_header_add_pick(*state, "0 32");
    at_header_add_pick(*state, "64 64");
    at_header_save(*state);
    at_header_expect(
        *state, SHOW "int main(void) { show(\"H100\", 90, 132, 0); show(\"H100\", 90, 132, 9); }",
        "3 0 32 1\n3 0 64 1\n");
}

static void a_compiled_size_matches_only_exactly(void **state)
{
    at_header_load(*state, "k", TILED "default: {TILE: 32}\nconstants: [n]\n");
    add_three_gpus(*state);
    at_header_save(*state);
    at_header_expect(
        *state,
        SHOW "int main(void) { show(\"H100\", 90, 132, 1024); show(\"H100\", 90, 132, 1025); }",
        "3 0 64 16\n1 0 32 33\n");
}

static void without_results_or_a_default_nothing_is_selected(void **state)
{
    at_header_load(*state, "k", TILED "defines: [TILE]\n");
    at_header_save(*state);
    at_header_expect(*state, SHOW "int main(void) { show(\"H100\", 90, 132, 1024); }",
                     "0 -1 0 0\n");
}

static void the_order_of_results_and_sizes_leaves_no_trace(void **state)
{
    at_header_fixture *f = *state;
    at_header_load(f, "k", TILED "defines: [TILE]\n");
    add_three_gpus(f);
    char *texts[2] = {0};
    at_error error;
    assert_ok(at_header_try(f, &texts[0], &error), &error);
    at_result *first = f->results.items[0];
    f->results.items[0] = f->results.items[2];
    f->results.items[2] = first;
    const at_size_result size = first->sizes.items[0];
    first->sizes.items[0] = first->sizes.items[2];
    first->sizes.items[2] = size;
    assert_ok(at_header_try(f, &texts[1], &error), &error);
    assert_string_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

static void a_result_of_another_spec_is_refused(void **state)
{
    at_header_load(*state, "k", TILED);
    at_header_add_gpu(*state, "H100", 90, 132)->parameter_names = (const char *const[]){"WIDTH"};
    at_header_add_pick(*state, "1024 64");
    char *text = NULL;
    at_error error;
    assert_int_equal(at_header_try(*state, &text, &error), AT_BAD_INPUT);
    assert_contains(error.message, "H100 has other sizes or parameters");
}

static void save_with_macros(at_header_fixture *f)
{
    at_header_load(f, "k", TILED "default: {TILE: 32}\ndefines: [TILE]\n");
    add_three_gpus(f);
    at_header_save(f);
}

static void variants_list_each_compiled_pick_once(void **state)
{
    save_with_macros(*state);
    at_header_expect(
        *state,
        "#define TILE 7\n" SHOW "#define X(variant, tile) printf(\"%d=%d \", variant, tile);\n"
        "int main(void) { k_VARIANTS(X) printf(\"%d\\n\", TILE); show(\"A100\", 80, 108, 1); }",
        "0=32 1=128 2=256 3=64 4=512 7\n3 4 512 1\n");
}

static void selection_keeps_to_the_plain_macros(void **state)
{
    save_with_macros(*state);
    at_header_expect(*state,
                     "#define k_ARCH 900\n" SHOW
                     "int main(void) { printf(\"%d\\n\", k_TILE); show(\"H100\", 90, 132, 1024);"
                     "show(\"H100 PCIe\", 90, 114, 1024); show(\"B200\", 100, 148, 1024); }",
                     "256\n3 2 256 4\n2 2 256 4\n1 2 256 4\n");
}

static void a_fat_binary_has_one_pick_per_architecture(void **state)
{
    save_with_macros(*state);
    at_header_expect_cuda(
        *state,
        "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80 "
        "-gencode arch=compute_90,code=sm_90",
        "#define k_USE_MACROS\n" SHOW "#ifdef __CUDA_ARCH__\n"
        "static_assert(k_TILE == (__CUDA_ARCH__ == 900 ? 256 : __CUDA_ARCH__ == 800 ? 512 : 32));\n"
        "#endif\n"
        "int main(void) { show(\"H100\", 90, 132, 1024); show(\"A10\", 86, 72, 1024);"
        "show(\"T4\", 75, 40, 1024); const autotune_gpu none = autotune_gpu_query(63);"
        "printf(\"%d\\n\", (int)k_select(&none, 1024).match); }",
        "3 2 256 4\n1 4 512 2\n1 0 32 32\n1\n");
}

static void further_launches_buffers_and_attributes_are_given(void **state)
{
    at_header_load(
        *state, "k",
        "kernel: k\nproblem: {n: 4096}\ntune: {threads: [64, 128], split: [false, true]}\n"
        "block: threads\ngrid: n / threads\nshared: n * 16\ncluster: 2\n"
        "args:\n  - parts: scratch float[grid.x]\n  - total: out float[1]\n"
        "zero: {buffers: [total], when: not split}\n"
        "then:\n  - {kernel: finish, when: split, block: grid.x, grid: block.x / 8, "
        "cooperative: true, args: [parts, total]}\n"
        "default: {threads: 64, split: false}\n");
    at_header_add_gpu(*state, "H100", 90, 132)->replayed = true;
    at_header_add_pick(*state, "4096 128 1");
    at_header_save(*state);
    at_header_expect(
        *state,
        "#include \"k_tuned.h\"\nstatic void show(const autotune_gpu *gpu, long long n) {"
        "const k_config c = k_select(gpu, n); printf(\"%d %d: %zu %d %u, %zu %d, %d %u %u %d\\n\","
        "(int)c.match, c.replayed, c.shared, c.shared_opt_in, c.cluster[0], c.count.parts,"
        "c.zero.total, c.then[0].runs, c.then[0].block[0], c.then[0].grid[0], "
        "c.then[0].cooperative); }"
        "int main(void) { const autotune_gpu gpu = {\"H100\", 9, 0, 132};"
        "show(&gpu, 4096); show(NULL, 3072); show(&gpu, 1152); show(&gpu, 16384); }",
        "3 1: 65536 1 2, 32 0, 1 32 4 1\n1 0: 49152 0 2, 48 1, 0 0 0 0\n"
        "1 0: 18432 0 2, 18 1, 0 0 0 0\n0 0: 0 0 0, 0 0, 0 0 0 0\n");
}

static void words_serve_as_sizes_and_parameters(void **state)
{
    at_header_load(
        *state, "k",
        "kernel: k<T, Op>\nproblem: {T: [float, double]}\n"
        "tune: {Op: [X, 'pair<int,int>'], width: [auto, wide]}\n"
        "block: 'width == auto ? 32 : 64'\ngrid: 1\nshared: 'sizeof(T) * (Op == X ? 1 : 2)'\n"
        "args:\n  - x: out T[1]\ndefault: {Op: X, width: auto}\n");
    at_header_add_gpu(*state, "H100", 90, 132);
    at_header_add_pick(*state, "double pair<int,int> wide");
    at_header_save(*state);
    at_header_expect(
        *state,
        "#include \"k_tuned.h\"\n#define TEXT(...) #__VA_ARGS__\n#define SHOW(variant, op) "
        "puts(TEXT(op));\n"
        "int main(void) { const autotune_gpu gpu = {\"H100\", 9, 0, 132}; k_VARIANTS(SHOW)"
        "k_config c = k_select(&gpu, \"double\"); printf(\"%s %u %zu\\n\", c.params.Op, "
        "c.block[0], c.shared);"
        "c = k_select(&gpu, \"float\"); printf(\"%s %u %zu\\n\", c.params.width, c.block[0], "
        "c.shared);"
        "printf(\"%d\\n\", (int)k_select(&gpu, \"quad\").match); }",
        "X\npair<int,int>\npair<int,int> 64 16\nauto 32 4\n0\n");
}

static void bf16_gets_the_name_that_cuda_declares(void **state)
{
    at_header_load(*state, "k",
                   "kernel: k<T>\ntune: {T: [bf16, 'pair<bf162,bf16x>']}\nblock: 32\ngrid: 1\n"
                   "args:\n  - x: out float[1]\ndefault: {T: bf16}\n");
    at_header_add_gpu(*state, "H100", 90, 132);
    at_header_add_pick(*state, "pair<bf162,bf16x>");
    at_header_save(*state);
    at_header_expect(*state,
                     "#define k_ARCH 800\n#include \"k_tuned.h\"\n#define TEXT(...) #__VA_ARGS__\n"
                     "#define SHOW(variant, type) puts(TEXT(type));\n"
                     "int main(void) { k_VARIANTS(SHOW) SHOW(0, k_T) }",
                     "__nv_bfloat16\npair<__nv_bfloat162,bf16x>\n__nv_bfloat16\n");
}

static void awkward_names_work_in_headers_included_together(void **state)
{
    at_header_load(
        *state, "k",
        "kernel: k\nproblem: {sizes: 1, c: 2, class: 3, class_: 4, NULL: 5, strcmp: 6}\n"
        "tune: {int: [1], errno: [2], ok: [3], select: [4], I: [5], k_params: [6], __LINE__: [7]}\n"
        "constants: [select]\nblock: int + errno + ok + select + I + k_params + __LINE__\n"
        "grid: sizes + c + class + class_ + NULL + strcmp\nargs:\n  - new: scratch float[ok]\n  - "
        "x: out float[1]\n"
        "default: {int: 1, errno: 2, ok: 3, select: 4, I: 5, k_params: 6, __LINE__: 7}\n");
    at_header_add_gpu(*state, "a\"b\\ */ /* ?\?/ @NAME@ \n\xc3\xa9\\", 90, 1);
    at_header_add_pick(*state, "1 2 3 4 5 6 2 2 3 4 5 6 7");
    at_header_save(*state);
    at_header_load(*state, "autotune",
                   "kernel: k\nblock: 32\ngrid: 1 << 2\nargs:\n  - x: out float[1]\n");
    at_header_save(*state);
    static const char source[] =
        "#include <errno.h>\n#define I 1\n#define k_ARCH 900\n#include \"k_tuned.h\"\n"
        "#include \"autotune_tuned.h\"\n#include \"k_tuned.h\"\n"
        "int main(void) { const autotune_gpu gpu = {\"a\\\"b\\\\ */ /* ?\\?/ @NAME@ "
        "\\n\\303\\251\\\\\", 9, 0, 1};"
        "const k_config c = k_select(&gpu, 1, 2, 3, 4, 5, 6); printf(\"%d %u %u %lld %zu %d "
        "%u\\n\","
        "(int)c.match, c.block[0], c.grid[0], c.params.int_, c.count.new_, k_select_, "
        "autotune_select(&gpu).grid[0]); }";
    at_header_expect(*state, source, "3 29 21 2 3 4 4\n");
    at_header_expect_cuda(*state, "", source, "3 29 21 2 3 4 4\n");
}

static void a_word_cannot_break_out_of_a_macro(void **state)
{
    static const char *const picks[] = {"a/*", "a\n#error", "a)", "a\\", "\"a", "a;"};
    for (size_t i = 0; i < AT_COUNT(picks); i++) {
        at_header_load(*state, "k",
                       "kernel: k<T>\ntune: {T: [float]}\nblock: 1\ngrid: 1\nargs:\n  - x: out "
                       "float[1]\ndefault: {T: float}\n");
        at_header_add_gpu(*state, "H100", 90, 132);
        at_header_add_pick(*state, picks[i]);
        char *text = NULL;
        at_error error;
        assert_int_equal(at_header_try(*state, &text, &error), AT_BAD_INPUT);
        assert_contains(error.message, "cannot go into a header's macro");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        header_test(takes_the_gpu_then_the_architecture_then_the_default),
        header_test(takes_the_nearest_valid_size_on_a_log_scale),
        header_test(a_size_may_be_zero),
        header_test(a_compiled_size_matches_only_exactly),
        header_test(without_results_or_a_default_nothing_is_selected),
        header_test(the_order_of_results_and_sizes_leaves_no_trace),
        header_test(a_result_of_another_spec_is_refused),
        header_test(variants_list_each_compiled_pick_once),
        header_test(selection_keeps_to_the_plain_macros),
        header_test(a_fat_binary_has_one_pick_per_architecture),
        header_test(further_launches_buffers_and_attributes_are_given),
        header_test(words_serve_as_sizes_and_parameters),
        header_test(bf16_gets_the_name_that_cuda_declares),
        header_test(awkward_names_work_in_headers_included_together),
        header_test(a_word_cannot_break_out_of_a_macro),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
