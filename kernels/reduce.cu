// The sum of n values, by nine algorithms in order of cleverness. The first seven leave one partial
// sum per block, which `finish` adds up; the last two do the whole job in one launch. Those that
// work in place (up to `unrolled`) destroy their input, and a block's sum must fit in T.
#include "pairs.cuh"
#include "reduce.cuh"

enum Algorithm {
    modulo,
    mask,
    indexed,
    interleaved,
    unrolled,      // interleaved, after each thread has added `items` values
    shared,        // the same in shared memory
    shuffle,       // the same in registers
    vector_atomic, // a vectorised grid-stride loop; blocks add to a total that was cleared
    vector         // the same, and the last block adds up the others' sums
};

// Thread 0 gets the sum of the block's `items * blockDim.x` values.
template <Algorithm algorithm, int items, class T> __device__ Sum<T> tile_sum(T *values, size_t n)
{
    T *const own = values + (size_t)blockIdx.x * blockDim.x * items;
    const unsigned count = own_count(n, blockDim.x * items);
    if constexpr (algorithm <= interleaved) {
        constexpr Pairing pairings[] = {BY_MODULO, BY_MASK, BY_INDEX, INTERLEAVED};
        add_pairs<pairings[algorithm]>(own, count);
        return own[0];
    } else {
        Sum<T> sum = 0;
        for (int item = 0; item < items; item++) {
            const unsigned i = threadIdx.x + item * blockDim.x;
            sum += i < count ? own[i] : 0;
        }
        if constexpr (algorithm == unrolled) {
            if (threadIdx.x < count) {
                own[threadIdx.x] = (T)sum;
            }
            __syncthreads();
            add_pairs<INTERLEAVED>(own, count);
            return own[0];
        } else if constexpr (algorithm == shared) {
            extern __shared__ long long memory[];
            Sum<T> *const sums = reinterpret_cast<Sum<T> *>(memory);
            sums[threadIdx.x] = sum;
            __syncthreads();
            add_pairs<INTERLEAVED>(sums, blockDim.x);
            return sums[0];
        } else {
            return block_sum(sum);
        }
    }
}

template <class T, Algorithm algorithm, int items>
__global__ void reduce(T *values, Sum<T> *partials, unsigned *arrived, Sum<T> *total, size_t n)
{
    if constexpr (algorithm == vector) {
        total_in_last_block(block_sum(strided_sum<items>(values, n)), partials, arrived, total);
    } else if constexpr (algorithm == vector_atomic) {
        const Sum<T> sum = block_sum(strided_sum<items>(values, n));
        if (threadIdx.x == 0) {
            atomic_add(total, sum);
        }
    } else {
        const Sum<T> sum = tile_sum<algorithm, items>(values, n);
        if (threadIdx.x == 0) {
            partials[blockIdx.x] = sum;
        }
    }
}

template <class T>
__global__ void finish(const Sum<T> *partials, Sum<T> *sums, unsigned *arrived, Sum<T> *total,
                       size_t count)
{
    total_in_last_block(block_sum(strided_sum<4>(partials, count)), sums, arrived, total);
}
