// Looks values up by index, in two ways.
__global__ void lookup(const float *table, const int *index, float *y, int n, int shift)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        y[i] = table[index[(i + shift) % n]];
    }
}

__global__ void one_by_one(const float *table, const int *index, float *y, int n)
{
    for (int i = 0; i < n; i++) {
        y[i] = table[index[i]];
    }
}
