// Each block sums its share of the values. `threads` is the block's size, a power of two.
#pragma once

template <typename T, int threads>
__global__ void block_sum(const T *values, T *partials, unsigned n)
{
    __shared__ T sums[threads];
    T sum = 0;
    for (size_t i = blockIdx.x * threads + threadIdx.x; i < n; i += gridDim.x * threads) {
        sum += values[i];
    }
    sums[threadIdx.x] = sum;
    for (unsigned half = threads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            sums[threadIdx.x] += sums[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sums[0];
    }
}
