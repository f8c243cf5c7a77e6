// Kernels that are wrong at some block shapes, or that differ from themselves between runs.
#pragma once

#include <cmath>

#include "support.cuh"

constexpr int TILE = 16;
constexpr int SIDE = 32;

__global__ void transpose(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + 1];
    const int left = blockIdx.x * TILE;
    const int top = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * SIDE + left + threadIdx.x];
    __syncthreads();
    out[(left + threadIdx.y) * SIDE + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void block_sums(const float *in, float *partials)
{
    __shared__ float sums[256];
    sums[threadIdx.x] = in[thread_index()];
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            sums[threadIdx.x] += sums[threadIdx.x + half];
        }
    }
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sums[0];
    }
}

// Right with any even block that fits in the shared memory that it is given.
__global__ void swap_pairs(const float *in, float *out)
{
    extern __shared__ float staged[];
    staged[threadIdx.x] = in[thread_index()];
    __syncthreads();
    out[thread_index()] = staged[threadIdx.x ^ 1];
}

__global__ void unchecked(const float *in, float *out)
{
    out[thread_index()] = in[thread_index()];
}

inline void shapes()
{
    const float *in = filled(input);
    float *out = filled(unwritten);
    dim3 block = block_of("transpose", dim3(TILE, TILE));
    transpose<<<grid_for(dim3(SIDE, SIDE), block), block>>>(in, out);
    REQUIRE(holds(
        out, [](int i) { return input(i % SIDE * SIDE + i / SIDE); }, SIDE * SIDE));

    const auto sum_of_block = [](int index) {
        float sum = 0;
        for (int i = 0; i < 256; i++) {
            sum += input(256 * index + i);
        }
        return sum;
    };
    block = block_of("block_sums", 256);
    block_sums<<<grid_for(COUNT, block), block>>>(in, out);
    REQUIRE(holds(out, sum_of_block, COUNT / 256));

    block = block_of("swap_pairs", 64);
    swap_pairs<<<grid_for(COUNT, block), block, 64 * sizeof(float)>>>(in, out);
    REQUIRE(holds(out, [](int i) { return input(i ^ 1); }));

    const int covered = 32 * 1500;
    out = filled(unwritten);
    block = block_of("unchecked", 32);
    unchecked<<<grid_for(covered, block), block>>>(in, out);
    REQUIRE(holds(out, [&](int i) { return i < covered ? input(i) : unwritten(i); }));
}

constexpr int BINS = 256;

// Sevenths are inexact, so the order of the additions shows in the sums.
__device__ inline void add_to_bin(const float *in, float *bins)
{
    atomicAdd(&bins[thread_index() % BINS], in[thread_index()] / 7);
}

__global__ void typed_atomics(const float *in, float *bins)
{
    add_to_bin(in, bins);
}

extern "C" __global__ void untyped_atomics(const float *in, float *bins)
{
    add_to_bin(in, bins);
}

inline void atomics()
{
    const float *in = filled(input);
    for (auto kernel : {typed_atomics, untyped_atomics}) {
        float *bins = filled([](int) { return 0.0f; }, BINS);
        kernel<<<COUNT / 256, 256>>>(in, bins);
        const std::vector<float> sums = download(bins, BINS);
        for (int bin = 0; bin < BINS; bin++) {
            double sum = 0;
            for (int i = bin; i < COUNT; i += BINS) {
                sum += input(i) / 7.0;
            }
            REQUIRE(std::fabs(sums[bin] - sum) < 1e-4 * sum);
        }
    }
}
