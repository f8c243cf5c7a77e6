// One partial sum per block, by adding neighboured pairs. The first threads take the pairs.
#include "pairs.cuh"

__global__ void gpuReduceOpt(int *values, int *partials, size_t n)
{
    int *const own = own_values(values);
    const unsigned count = own_count(n);
    for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
        const unsigned left = 2 * stride * threadIdx.x;
        if (left + stride < count) {
            own[left] += own[left + stride];
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = own[0];
    }
}
