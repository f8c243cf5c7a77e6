// What the watched programs share: device arrays, checks, and block shapes that a caller can
// replace.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>
#include <vector>

#define REQUIRE(condition)                                                          \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                \
        }                                                                           \
    } while (0)
#define SUCCEED(call) REQUIRE((call) == 0)

constexpr int COUNT = 1 << 16;

__device__ inline int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Whole numbers, so that sums and products are exact, in an order without a short period.
inline float input(int i)
{
    return (float)((i + 1u) * 2654435761u >> 22);
}

inline float unwritten(int)
{
    return -1;
}

template <typename Value> std::vector<float> tabulate(int count, Value value)
{
    std::vector<float> values(count);
    for (int i = 0; i < count; i++) {
        values[i] = value(i);
    }
    return values;
}

template <typename T> T *upload(const std::vector<T> &values)
{
    T *array = nullptr;
    SUCCEED(cudaMalloc(&array, values.size() * sizeof(T)));
    SUCCEED(cudaMemcpy(array, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    SUCCEED(cudaDeviceSynchronize());
    return array;
}

template <typename Value> float *filled(Value value, int count = COUNT)
{
    return upload(tabulate(count, value));
}

inline std::vector<float> download(const float *array, int count)
{
    std::vector<float> values(count);
    SUCCEED(cudaGetLastError());
    SUCCEED(cudaDeviceSynchronize());
    SUCCEED(cudaMemcpy(values.data(), array, count * sizeof(float), cudaMemcpyDefault));
    return values;
}

template <typename Value> bool holds(const float *array, Value value, int count = COUNT)
{
    return download(array, count) == tabulate(count, value);
}

// The variable BLOCK_<kernel>=X,Y stands for a user who takes the advice.
inline dim3 block_of(const char *kernel, dim3 block)
{
    if (const char *shape = getenv((std::string("BLOCK_") + kernel).c_str())) {
        REQUIRE(sscanf(shape, "%u,%u", &block.x, &block.y) == 2);
    }
    return block;
}

inline dim3 grid_for(dim3 threads, dim3 block)
{
    return dim3((threads.x + block.x - 1) / block.x, (threads.y + block.y - 1) / block.y);
}
