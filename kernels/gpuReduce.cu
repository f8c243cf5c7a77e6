// One partial sum per block, by adding neighboured pairs in global memory. The three kernels move
// the same memory, and differ in the arithmetic that picks the working threads.
#include "pairs.cuh"

template <Pairing pairing> __device__ void reduce_in_place(int *values, int *partials, size_t n)
{
    int *const own = values + (size_t)blockIdx.x * blockDim.x;
    add_pairs<pairing>(own, own_count(n, blockDim.x));
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = own[0];
    }
}

__global__ void gpuReduce(int *values, int *partials, size_t n)
{
    reduce_in_place<BY_MODULO>(values, partials, n);
}

__global__ void gpuReduceFast(int *values, int *partials, size_t n)
{
    reduce_in_place<BY_MASK>(values, partials, n);
}

__global__ void gpuReduceOpt(int *values, int *partials, size_t n)
{
    reduce_in_place<BY_INDEX>(values, partials, n);
}
