// A kernel whose parameters have names that would break CUDA's headers as macros.
#include <cuda_fp16.h>

__global__ void row_sums(const T *values, T *sums, int columns)
{
    T sum = 0;
#pragma unroll factor
    for (int column = 0; column < columns; column++) {
        sum += values[threadIdx.x * size + column];
    }
    sums[threadIdx.x] = sum * x + n;
}
