// The softmax of each row, by one block. The row waits in dynamic shared memory between the passes,
// and the arithmetic is in float.
#include <cuda_fp16.h>

// Combines one value from each thread of the block, and gives all of them the result.
template <int threads, class Combine> __device__ float reduce(float value, Combine combine)
{
    __shared__ float warps[threads / 32];
    for (int distance = 16; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(0xFFFFFFFF, value, distance));
    }
    if (threadIdx.x % 32 == 0) {
        warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    value = warps[0];
    for (int warp = 1; warp < threads / 32; warp++) {
        value = combine(value, warps[warp]);
    }
    __syncthreads();
    return value;
}

template <class T, int threads> __global__ void softmax(const T *x, T *y, int columns)
{
    extern __shared__ __align__(16) unsigned char memory[];
    T *const row = reinterpret_cast<T *>(memory);
    x += (size_t)blockIdx.x * columns;
    y += (size_t)blockIdx.x * columns;

    float largest = x[0];
    for (int i = threadIdx.x; i < columns; i += threads) {
        row[i] = x[i];
        largest = fmaxf(largest, row[i]);
    }
    largest = reduce<threads>(largest, [](float a, float b) { return fmaxf(a, b); });

    float total = 0;
    for (int i = threadIdx.x; i < columns; i += threads) {
        total += expf(float(row[i]) - largest);
    }
    total = reduce<threads>(total, [](float a, float b) { return a + b; });

    for (int i = threadIdx.x; i < columns; i += threads) {
        y[i] = T(expf(float(row[i]) - largest) / total);
    }
}
