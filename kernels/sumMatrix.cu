// c = a + b on nx × ny floats, one thread per element. Rows are nx elements apart.
__global__ void sumMatrix(const float *a, const float *b, float *c, size_t nx, size_t ny)
{
    const size_t x = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    const size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < nx && y < ny) {
        const size_t i = y * nx + x;
        c[i] = a[i] + b[i];
    }
}
