// What the reductions share: the type of a sum, and adding one up over a block.
#pragma once

template <class T> struct Widened {
    using type = T;
};
template <> struct Widened<int> {
    using type = long long;
};
template <class T> using Sum = typename Widened<T>::type;

template <class S> __device__ S warp_sum(S value)
{
    for (int offset = 16; offset > 0; offset /= 2) {
        value += __shfl_down_sync(0xFFFFFFFF, value, offset);
    }
    return value;
}

// Thread 0 gets the sum. The block is a whole number of warps, and synchronises between calls.
template <class S> __device__ S block_sum(S value)
{
    __shared__ S warps[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) {
        warps[threadIdx.x / 32] = value;
    }
    __syncthreads();
    if (threadIdx.x < 32) {
        value = warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : S(0));
    }
    return value;
}

// This thread's share of all n values, read 16 bytes at a time with `items` loads in flight.
template <int items, class T> __device__ Sum<T> strided_sum(const T *__restrict__ values, size_t n)
{
    constexpr int width = 16 / sizeof(T);
    struct alignas(16) Vector {
        T lanes[width];
    };
    const size_t vectors = n / width;
    const size_t threads = (size_t)gridDim.x * blockDim.x;
    const size_t thread = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    Sum<T> sum = vectors * width + thread < n ? values[vectors * width + thread] : 0;
    for (size_t first = thread; first < vectors; first += items * threads) {
        Vector loaded[items];
        for (int item = 0; item < items; item++) {
            const size_t i = first + item * threads;
            loaded[item] = i < vectors ? reinterpret_cast<const Vector *>(values)[i] : Vector{};
        }
        for (const Vector &vector : loaded) {
            for (T lane : vector.lanes) {
                sum += lane;
            }
        }
    }
    return sum;
}

// Thread 0 brings its block's sum, and the last block to arrive adds them all up. `arrived` wraps
// back to 0, so nothing needs clearing between launches, and the order of the additions is fixed.
template <class S> __device__ void total_in_last_block(S sum, S *sums, unsigned *arrived, S *total)
{
    bool last = false;
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
        __threadfence();
        last = atomicInc(arrived, gridDim.x - 1) == gridDim.x - 1;
    }
    if (__syncthreads_or(last)) {
        sum = 0;
        for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
            sum += __ldcg(&sums[block]);
        }
        sum = block_sum(sum);
        if (threadIdx.x == 0) {
            *total = sum;
        }
    }
}

__device__ inline void atomic_add(long long *total, long long value)
{
    atomicAdd(reinterpret_cast<unsigned long long *>(total), (unsigned long long)value);
}

template <class S> __device__ void atomic_add(S *total, S value)
{
    atomicAdd(total, value);
}
