// Kernels that are right for some configurations and wrong for others.
#include <cuda_fp16.h>

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void half_written(const float *x, float *y, int n)
{
    if (INDEX < (blockDim.x == 128 ? n / 2 : n)) {
        y[INDEX] = x[INDEX];
    }
}

__global__ void doubles_in_place(float *x, int n)
{
    if (INDEX < n) {
        x[INDEX] *= 2;
    }
}

__global__ void sums_by_atomics(const float *x, float *total, int n)
{
    if (INDEX < n) {
        atomicAdd(total, x[INDEX]);
    }
}

__global__ void __launch_bounds__(128) bounded(const float *x, float *y, int n)
{
    if (INDEX < n) {
        y[INDEX] = x[INDEX];
    }
}

__global__ void all_nan(const float *x, float *y, int n)
{
    if (INDEX < n) {
        y[INDEX] = sqrtf(-1 - x[INDEX]);
    }
}

__global__ void whole_tiles_only(const float *x, float *y, int n)
{
    if (INDEX < (blockDim.x == 64 ? n : n / blockDim.x * blockDim.x)) {
        y[INDEX] = x[INDEX];
    }
}

// It has no step for 512 threads.
__global__ void short_tree(const int *x, int *partials, int n)
{
    __shared__ int values[512];
    values[threadIdx.x] = INDEX < n ? x[INDEX] : 0;
    for (unsigned stride = min(blockDim.x, 256) / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride) {
            values[threadIdx.x] += values[threadIdx.x + stride];
        }
    }
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = values[0];
    }
}

// Sums rows of 256 in half precision, 16 at a time. Order 1 goes backwards; order 2 drops a tile.
__global__ void row_sums(const __half *x, __half *y, int n, int order)
{
    if (INDEX >= n) {
        return;
    }
    __half total = 0;
    for (int step = order == 2; step < 16; step++) {
        const __half *tile = x + INDEX * 256 + (order == 1 ? 15 - step : step) * 16;
        __half part = 0;
        for (int k = 0; k < 16; k++) {
            part += tile[order == 1 ? 15 - k : k];
        }
        total += part;
    }
    y[INDEX] = total;
}

// Reads in order, and writes every eighth float. No branch diverges.
__global__ void scattered(const float *x, float *y, int n)
{
    for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) {
        y[i % (n / 8) * 8 + i / (n / 8)] = x[i];
    }
}
