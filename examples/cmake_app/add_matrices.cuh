// c = a + b on nx × ny floats, one thread per element.
#pragma once

__global__ void add_matrices(const float *a, const float *b, float *c, int nx, int ny)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < nx && y < ny) {
        const size_t i = (size_t)y * nx + x;
        c[i] = a[i] + b[i];
    }
}
