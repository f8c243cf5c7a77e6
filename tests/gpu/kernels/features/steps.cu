// Kernels that need a second launch, or a cleared buffer.
__global__ void block_sums(const int *x, int *partials, int *total, int n, bool add_to_total)
{
    if (threadIdx.x == 0) {
        int sum = 0;
        for (int i = blockIdx.x * blockDim.x; i < min(n, (blockIdx.x + 1) * blockDim.x); i++) {
            sum += x[i];
        }
        partials[blockIdx.x] = sum;
        if (add_to_total) {
            atomicAdd(total, sum);
        }
    }
}

// Subtracts what the total held, so that running after the atomics gives a wrong one.
__global__ void finish(const int *partials, int *total, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++) {
        sum += partials[i];
    }
    *total = sum - *total;
}

// Loads nothing unless the tickets were cleared, which the counters then show.
__global__ void copy_once(int *tickets, const int *x, int *y)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (atomicAdd(&tickets[i], 1) == 0) {
        y[i] = x[i];
    }
}
