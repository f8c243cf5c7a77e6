// Adds a histogram of bytes to `bins`, in two kernels: each block counts its share in shared
// memory, and then the blocks' counts are merged.
constexpr int bin_count = 256;

__global__ void count(const unsigned char *data, unsigned *partials, int n)
{
    __shared__ unsigned own[bin_count];
    for (int bin = threadIdx.x; bin < bin_count; bin += blockDim.x) {
        own[bin] = 0;
    }
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&own[data[i]], 1);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < bin_count; bin += blockDim.x) {
        partials[blockIdx.x * bin_count + bin] = own[bin];
    }
}

// Takes one thread per bin, and any number of blocks.
__global__ void merge(const unsigned *partials, unsigned *bins, int partial_count)
{
    unsigned total = 0;
    for (int partial = blockIdx.x; partial < partial_count; partial += gridDim.x) {
        total += partials[partial * bin_count + threadIdx.x];
    }
    atomicAdd(&bins[threadIdx.x], total);
}

// What the two must agree with.
__global__ void plain(const unsigned char *data, unsigned *bins, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(&bins[data[i]], 1);
    }
}
