// One partial sum per block, by adding neighboured pairs. A bit mask picks the working threads.
#include "pairs.cuh"

__global__ void gpuReduceFast(int *values, int *partials, size_t n)
{
    int *const own = own_values(values);
    const unsigned count = own_count(n);
    for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
        if ((threadIdx.x & (2 * stride - 1)) == 0 && threadIdx.x + stride < count) {
            own[threadIdx.x] += own[threadIdx.x + stride];
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = own[0];
    }
}
