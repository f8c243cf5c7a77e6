// An exhaustive measurement of sumMatrix that shares no code with the tuner, to judge its picks by.
//
//     reference_times SIDE ROUNDS BLOCK_X BLOCK_Y [BLOCK_X BLOCK_Y ...]
//
// Prints each shape's 10%-trimmed mean in µs, cold cache, over rounds in random order.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#include "sumMatrix.cu"

static void must(cudaError_t code)
{
    if (code != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(code));
        std::exit(1);
    }
}

__global__ void fill(float *values, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        values[i] = (unsigned)(i * i * 2654435761u >> 7) * 0x1p-32f;
    }
}

__global__ void evict(float4 *values, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        const float4 value = values[i];
        if (value.x + value.y + value.z + value.w < 0) {
            values[i].x = 0;
        }
    }
}

// Keeps the GPU busy while the host enqueues a round.
__global__ void hold(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

static float *filled(size_t count)
{
    float *values = nullptr;
    must(cudaMalloc(&values, count * sizeof(float)));
    fill<<<1024, 256>>>(values, count);
    return values;
}

int main(int argc, char **argv)
{
    const size_t side = std::atoi(argv[1]);
    const int rounds = std::atoi(argv[2]);
    std::vector<dim3> blocks;
    for (int i = 3; i + 1 < argc; i += 2) {
        blocks.emplace_back(std::atoi(argv[i]), std::atoi(argv[i + 1]));
    }
    int l2_bytes = 0;
    must(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    float *a = filled(side * side), *b = filled(side * side), *c = filled(side * side);
    float4 *other = reinterpret_cast<float4 *>(filled(l2_bytes / 2));

    std::vector<cudaEvent_t> events(2 * blocks.size());
    for (cudaEvent_t &event : events) {
        must(cudaEventCreate(&event));
    }
    std::vector<size_t> order(blocks.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<std::vector<float>> times_ms(blocks.size());
    std::mt19937 random(1);
    for (int round = 0; round < rounds; round++) {
        std::shuffle(order.begin(), order.end(), random);
        hold<<<1, 1>>>(200000);
        for (size_t shape : order) {
            const dim3 block = blocks[shape];
            const dim3 grid((side + block.x - 1) / block.x, (side + block.y - 1) / block.y);
            evict<<<1024, 256>>>(other, l2_bytes / 8);
            must(cudaEventRecord(events[2 * shape]));
            sumMatrix<<<grid, block>>>(a, b, c, side, side);
            must(cudaEventRecord(events[2 * shape + 1]));
        }
        must(cudaGetLastError());
        must(cudaDeviceSynchronize());
        for (size_t shape : order) {
            times_ms[shape].emplace_back();
            must(cudaEventElapsedTime(&times_ms[shape].back(), events[2 * shape],
                                      events[2 * shape + 1]));
        }
    }
    for (size_t shape = 0; shape < blocks.size(); shape++) {
        std::vector<float> &own = times_ms[shape];
        std::sort(own.begin(), own.end());
        const size_t cut = own.size() / 10;
        std::printf("%u %u %.4f\n", blocks[shape].x, blocks[shape].y,
                    1000 * std::accumulate(own.begin() + cut, own.end() - cut, 0.0) /
                        (own.size() - 2 * cut));
    }
}
