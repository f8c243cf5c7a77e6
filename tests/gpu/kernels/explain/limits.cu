// Kernels that each have one known limit, for the explanations to find.

__device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

template <typename T> __global__ void copy(const T *in, T *out, unsigned n)
{
    const unsigned i = thread_number();
    if (i < n) {
        out[i] = in[i];
    }
}

// Stays within [0, 1], and takes 64 multiply-adds a round.
__device__ float iterate(float x, int rounds)
{
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < 64; step++) {
            x = fmaf(x, 0.9995f, 0.0005f);
        }
    }
    return x;
}

// The wasted rounds do not reach the output while `weight` is 0, which the compiler cannot know.
__global__ void multiply_add(const float *in, float *out, unsigned n, int rounds, int wasted,
                             float weight)
{
    for (unsigned i = thread_number(); i < n; i += gridDim.x * blockDim.x) {
        const float x = iterate(in[i], rounds);
        out[i] = x + weight * iterate(x, wasted);
    }
}

// Each load needs the one before it.
__global__ void chase(const int *next, int *ends, int hops)
{
    int at = thread_number();
    for (int hop = 0; hop < hops; hop++) {
        at = next[at];
    }
    ends[thread_number()] = at;
}

// Reads, past L1, a table that fits in L2. `size` is a power of two.
__global__ void read_from_l2(const float4 *table, float *out, unsigned size, int reads)
{
    float sum = 0;
    for (int read = 0; read < reads; read++) {
        const float4 four = __ldcg(&table[(thread_number() + read * 4096u) & (size - 1)]);
        sum += four.x + four.y + four.z + four.w;
    }
    out[thread_number()] = sum;
}

// All lanes of a warp read different words of one bank.
__global__ void read_one_bank(float *out, int reads)
{
    __shared__ volatile float table[32][32];
    for (unsigned i = threadIdx.x; i < 32 * 32; i += blockDim.x) {
        table[i / 32][i % 32] = i;
    }
    __syncthreads();
    float sum = 0;
    for (int read = 0; read < reads; read++) {
        sum += table[threadIdx.x % 32][read % 32];
    }
    out[thread_number()] = sum;
}

__global__ void copy_matrix(const float *in, float *out, unsigned side)
{
    const unsigned i = (blockIdx.y * blockDim.y + threadIdx.y) * side + thread_number();
    out[i] = in[i];
}

__global__ void fill_matrix(float *out, unsigned side)
{
    out[(blockIdx.y * blockDim.y + threadIdx.y) * side + thread_number()] = 1;
}

// Keeps COUNT values alive through every round.
template <int COUNT> __device__ float stir(const float *in, unsigned n, int rounds)
{
    float values[COUNT];
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        values[k] = in[thread_number() + k * n];
    }
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            values[k] = fmaf(values[k], 0.5f, 0.5f * values[(k + 1) % COUNT]);
        }
    }
    float sum = 0;
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        sum += values[k];
    }
    return sum;
}

// A branch that is never taken still costs every thread its registers.
template <int HELD>
__global__ void copy_holding(const float4 *in, float4 *out, unsigned n, int never)
{
    float4 four = in[thread_number()];
    if (never) {
        four.x = stir<HELD>(&in->x, n, never);
    }
    out[thread_number()] = four;
}

// Asking for room for more blocks leaves too few registers for the values.
template <int BLOCKS>
__global__ void __launch_bounds__(128, BLOCKS)
    stir_within(const float *in, float *out, unsigned n, int rounds)
{
    out[thread_number()] = stir<80>(in, n, rounds);
}

__global__ void copy_through_shared(const float4 *in, float4 *out)
{
    extern __shared__ float4 staged[];
    staged[threadIdx.x] = in[thread_number()];
    __syncwarp();
    out[thread_number() ^ 1] = staged[threadIdx.x ^ 1];
}

// Long-lived blocks with one load in flight per thread, so that speed follows occupancy.
__global__ void sum_in_turn(const float *in, float *out, unsigned n, int terms)
{
    float sum = 0;
#pragma unroll 1
    for (int term = 0; term < terms; term++) {
        sum += in[thread_number() + term * n];
    }
    out[thread_number()] = sum;
}

// The second read comes from DRAM again if it is `distance` away, and from the cache at 0.
__global__ void read_twice(const float4 *in, float4 *out, unsigned distance, float weight)
{
    float4 four = in[thread_number()];
    const float4 other = in[thread_number() + distance];
    four.x += weight * (other.x + other.y + other.z + other.w);
    out[thread_number()] = four;
}

// No counter that the tuner reads sees a warp sleep.
__global__ void copy_and_sleep(const float4 *in, float4 *out, unsigned sleep_ns)
{
    const float4 four = in[thread_number()];
    __nanosleep(sleep_ns);
    out[thread_number()] = four;
}
