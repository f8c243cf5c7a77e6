// The stretch of an array that one block reduces in place. The last block's may be short.
#pragma once

__device__ inline int *own_values(int *values)
{
    return values + (size_t)blockIdx.x * blockDim.x;
}

__device__ inline unsigned own_count(size_t n)
{
    const size_t left = n - (size_t)blockIdx.x * blockDim.x;
    return left < blockDim.x ? (unsigned)left : blockDim.x;
}
