/* A result as CSV. */
#include "tests/unit/results/example.h"

#include <stdlib.h>

#include "tuner/report/report.h"

static void assert_written(const at_result *result, const char *part)
{
    char *csv = at_report_csv(result);
    assert_contains(csv, part);
    free(csv);
}

static void has_a_header_and_a_row_per_configuration(void **state)
{
    assert_written(*state,
                   "nx,ny,block_x,block_y,status,best,tied,baseline,time_us,low_us,high_us,samples,"
                   "vs_best,throughput_gbs,gflops,achieved_occupancy,gld_throughput_gbs,"
                   "gld_efficiency,launch_block,launch_grid,shared_bytes,registers,source,partial,"
                   "reason\n8192,8192,64,3,ok,1,1,,290,289.7,290.3,40,1,2776.919,,0.77,1851,1,"
                   "64x3x1,128x2731x1,0,16,gpu,0,\n8192,8192,192,1,ok,0,1,");
    assert_written(*state, "\n8192,8192,32,32,ok,0,0,default,340.7,339.8,341.6,40,1.174828,");
}

static void text_is_quoted_and_never_a_formula(void **state)
{
    at_result *result = *state;
    result->sizes.items[0].configs[2] =
        (at_config_result){.params = (at_value[]){at_integer(-1), at_word("\t@SUM(A1)")},
                           .status = AT_CONFIG_CRASHED,
                           .reason = "=1+\"2\",\n\033[2J"};
    assert_written(result, "\n8192,8192,-1,\"' @SUM(A1)\",crashed,0,0,,,,,0,,,,,,,,,,,gpu,0,"
                           "\"'=1+\"\"2\"\",\n\uFFFD[2J\"\n");
}

static void a_users_name_does_not_repeat_a_fixed_column(void **state)
{
    at_result *result = *state;
    result->size_names = (const char *[]){"samples", "sample"};
    assert_written(result, "problem.samples,sample,block_x,");
}

static void rows_say_when_they_are_replayed_or_partial(void **state)
{
    at_result *result = *state;
    result->replayed = result->partial = true;
    assert_written(result, ",replay,1,\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {AT_EXAMPLE_TEST(has_a_header_and_a_row_per_configuration),
                                       AT_EXAMPLE_TEST(text_is_quoted_and_never_a_formula),
                                       AT_EXAMPLE_TEST(a_users_name_does_not_repeat_a_fixed_column),
                                       AT_EXAMPLE_TEST(rows_say_when_they_are_replayed_or_partial)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
