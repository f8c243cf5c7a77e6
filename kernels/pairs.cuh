// Sums a block's stretch of an array in place, by adding pairs. The sum ends in own[0].
#pragma once

enum Pairing {
    BY_MODULO,  // neighbours with a doubling stride; a modulo picks the working threads
    BY_MASK,    // the same with a bit mask
    BY_INDEX,   // the same pairs, taken by the first threads
    INTERLEAVED // the first half adds the second, with a halving stride
};

// How many of the n values fall in this block's stretch of `length`. The last block's may be short.
__device__ inline unsigned own_count(size_t n, unsigned length)
{
    const size_t left = n - (size_t)blockIdx.x * length;
    return left < length ? (unsigned)left : length;
}

// The block is a power of two, and has at least `count` threads.
template <Pairing pairing, class T> __device__ void add_pairs(T *own, unsigned count)
{
    const unsigned thread = threadIdx.x;
    for (unsigned step = 1, half = blockDim.x / 2; step < blockDim.x; step *= 2, half /= 2) {
        const unsigned stride = pairing == INTERLEAVED ? half : step;
        const unsigned left = pairing == BY_INDEX ? 2 * stride * thread : thread;
        const bool works = pairing == BY_MODULO ? thread % (2 * stride) == 0
                           : pairing == BY_MASK ? (thread & (2 * stride - 1)) == 0
                                                : pairing == BY_INDEX || thread < stride;
        if (works && left + stride < count) {
            own[left] += own[left + stride];
        }
        __syncthreads();
    }
}
