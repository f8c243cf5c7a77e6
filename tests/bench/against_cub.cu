// Times a tuned pick beside CUB under one timer, after checking that both give the same answer.
//
//     against_cub add N WIDTH ITEMS THREADS BLOCKS             prints: ours, CUB's, a copy of N
//     floats against_cub int|float N ALGORITHM ITEMS THREADS BLOCKS   prints: ours, CUB's
#include <cmath>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <map>
#include <string>

#include "reduce.cu"
#include "sumMatrixVec.cu"
#include "timer.cuh"

struct Pick {
    size_t n;
    std::string variant; // "vector 4", "4 2"
    unsigned threads;
    unsigned blocks;
};

template <class T> static std::vector<T> fetched(const T *values, size_t count)
{
    std::vector<T> copy(count);
    must(cudaMemcpy(copy.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
}

static void agree(bool same)
{
    if (!same) {
        std::fputs("the answers differ\n", stderr);
        std::exit(1);
    }
}

static std::vector<double> time_add(const Pick &pick)
{
#define ITEMS(width) ONE(width, 1), ONE(width, 2), ONE(width, 4)
#define ONE(width, items)                               \
    {                                                   \
#width " " #items, sumMatrixVec < width, items> \
    }
    const auto kernel =
        std::map<std::string, decltype(&sumMatrixVec<1, 1>)>{ITEMS(1), ITEMS(2), ITEMS(4)}.at(
            pick.variant);
#undef ONE
    const size_t n = pick.n;
    const float *a = filled<float>(n), *b = filled<float>(n);
    float *c = filled<float>(n);
    const auto ours = [&] { kernel<<<pick.blocks, pick.threads>>>(a, b, c, n); };
    const auto cubs = [&] {
        must(cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, (int)n,
                                             cuda::std::plus<float>()));
    };
    const auto copy = [&] { must(cudaMemcpyAsync(c, a, 4 * n, cudaMemcpyDeviceToDevice)); };
    ours();
    const std::vector<float> our_answer = fetched(c, n);
    copy();
    cubs();
    agree(our_answer == fetched(c, n));
    return time_each({ours, cubs, copy}, n > 1 << 22 ? 500 : 5000);
}

template <class T> static std::vector<double> time_sum(const Pick &pick)
{
#define ONE(algorithm, items)                                \
    {                                                        \
#algorithm " " #items, reduce < T, algorithm, items> \
    }
#define BOTH(items) ONE(vector, items), ONE(vector_atomic, items)
#define TILED(items) ONE(shared, items), ONE(shuffle, items)
    const auto kernel =
        std::map<std::string, decltype(&reduce<T, vector, 4>)>{BOTH(4), BOTH(8), TILED(4), TILED(8)}
            .at(pick.variant);
    T *values = filled<T>(pick.n);
    Sum<T> *partials = filled<Sum<T>>(pick.blocks), *sums = filled<Sum<T>>(256);
    Sum<T> *totals = filled<Sum<T>>(2);
    unsigned *arrived = filled<unsigned>(1);
    must(cudaMemset(arrived, 0, sizeof *arrived));
    size_t scratch_bytes = 0;
    must(cub::DeviceReduce::Sum(nullptr, scratch_bytes, values, totals + 1, (int)pick.n));
    char *scratch = filled<char>(scratch_bytes);

    const auto is = [&](const char *prefix) { return pick.variant.rfind(prefix, 0) == 0; };
    const auto ours = [&] {
        if (is("vector_atomic")) {
            must(cudaMemsetAsync(totals, 0, sizeof *totals));
        }
        kernel<<<pick.blocks, pick.threads, is("shared") ? 8 * pick.threads : 0>>>(
            values, partials, arrived, totals, pick.n);
        if (!is("vector")) {
            finish<T><<<std::min((pick.blocks + 4095) / 4096, 256u), 512>>>(partials, sums, arrived,
                                                                            totals, pick.blocks);
        }
    };
    const auto cubs = [&] {
        must(cub::DeviceReduce::Sum(scratch, scratch_bytes, values, totals + 1, (int)pick.n));
    };
    const std::vector<double> times_us = time_each({ours, cubs}, pick.n > 1 << 26 ? 300 : 2000);
    const std::vector<Sum<T>> answers = fetched(totals, 2);
    agree(std::is_integral_v<T> ? answers[0] == answers[1]
                                : std::fabs((double)answers[0] / answers[1] - 1) < 1e-5);
    return times_us;
}

int main(int, char **argv)
{
    const std::string job = argv[1];
    const Pick pick = {std::stoull(argv[2]), std::string(argv[3]) + " " + argv[4],
                       (unsigned)std::stoul(argv[5]), (unsigned)std::stoul(argv[6])};
    for (double time_us : job == "add"   ? time_add(pick)
                          : job == "int" ? time_sum<int>(pick)
                                         : time_sum<float>(pick)) {
        std::printf("%.4f\n", time_us);
    }
}
