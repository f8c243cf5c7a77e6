/* Measures how long a generated header takes to select a launch, at sizes that keep changing. */
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sumMatrix_tuned.h"

enum { CALLS = 5000, REPEATS = 400 };

/* Volatile, so that the compiler can neither foresee the GPU nor drop the answer. */
static double least_time_ns(const autotune_gpu *volatile gpu)
{
    double least_s = 0;
    unsigned random = 1;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start_s = at_now_s();
        for (int i = 0; i < CALLS; i++) {
            random = random * 1664525 + 1013904223;
            const volatile sumMatrix_config config =
                sumMatrix_select(gpu, 1 + (random >> 18), 1 + (random >> 4 & 16383));
            (void)config;
        }
        const double time_s = at_now_s() - start_s;
        least_s = repeat == 0 ? time_s : AT_MIN(least_s, time_s);
    }
    return least_s / CALLS * 1e9;
}

int main(void)
{
    const autotune_gpu tuned = {"NVIDIA Model 7", 11, 0, 107};
    const autotune_gpu sibling = {"NVIDIA Model 9", 11, 0, 90};
    const autotune_gpu stranger = {"NVIDIA Model 10", 7, 5, 40};
    printf("a tuned GPU:           %.1f ns\n", least_time_ns(&tuned));
    printf("the same architecture: %.1f ns\n", least_time_ns(&sibling));
    printf("the default:           %.1f ns\n", least_time_ns(&stranger));
    return 0;
}
