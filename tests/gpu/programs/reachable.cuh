// Kernels that are right at any block shape, and reach their data or the GPU in different ways.
#pragma once

#include <cuda.h>
#include <thread>

#include "support.cuh"

struct Arrays {
    const float *in;
    float *out;
    int count;
};

__global__ void add_matrices(const float *a, const float *b, float *c, int nx, int ny)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < nx && y < ny) {
        c[y * nx + x] = a[y * nx + x] + b[y * nx + x];
    }
}

inline void matrix()
{
    const int side = 8192;
    const auto second = [](int i) { return input(i + 7); };
    const auto sum = [&](int i) { return input(i) + second(i); };
    float *a = filled(input, side * side);
    float *b = filled(second, side * side);
    float *c = filled(unwritten, side * side);
    const dim3 block(32, 32);
    add_matrices<<<grid_for(dim3(side, side), block), block>>>(a, b, c, side, side);
    REQUIRE(holds(c, sum, side * side));
}

__global__ void by_value(Arrays arrays)
{
    const int i = thread_index();
    if (i < arrays.count) {
        arrays.out[i] = 2 * arrays.in[i];
    }
}

__global__ void by_pointer(const Arrays *arrays)
{
    const int i = thread_index();
    if (i < arrays->count) {
        arrays->out[i] += arrays->in[i];
    }
}

__constant__ float weights[4];
__device__ const float *global_input;
__device__ float global_output[1024];

__global__ void by_globals()
{
    const int i = thread_index();
    global_output[i] += weights[i % 4] * global_input[i];
}

// Each instance is a kernel of its own in the listing.
template <int tag> __global__ void accumulate(const float *in, float *out, float factor)
{
    out[thread_index()] += factor * in[thread_index()];
}

inline auto accumulated(float factor)
{
    return [=](int i) { return unwritten(i) + factor * input(i); };
}

inline void pointers()
{
    const Arrays arrays = {filled(input), filled(unwritten), COUNT};
    by_value<<<COUNT / 256, 256>>>(arrays);
    by_pointer<<<COUNT / 256, 256>>>(upload(std::vector<Arrays>{arrays}));
    REQUIRE(holds(arrays.out, [](int i) { return 3 * input(i); }));

    const float host_weights[4] = {2, 3, 5, 7};
    float *output = nullptr;
    SUCCEED(cudaMemcpyToSymbol(weights, host_weights, sizeof host_weights));
    SUCCEED(cudaMemcpyToSymbol(global_input, &arrays.in, sizeof arrays.in));
    SUCCEED(cudaGetSymbolAddress((void **)&output, global_output));
    by_globals<<<4, 256>>>();
    REQUIRE(holds(
        output, [&](int i) { return host_weights[i % 4] * input(i); }, 1024));

    cudaStream_t stream;
    float *pooled = nullptr;
    SUCCEED(cudaStreamCreate(&stream));
    SUCCEED(cudaMallocAsync(&pooled, COUNT * sizeof(float), stream));
    SUCCEED(cudaMemsetAsync(pooled, 0, COUNT * sizeof(float), stream));
    accumulate<0><<<COUNT / 256, 256, 0, stream>>>(arrays.in, pooled, 1);
    REQUIRE(holds(pooled, input));
    SUCCEED(cudaFreeAsync(pooled, stream));
}

// values[i] += amount
inline std::string adding_ptx(const std::string &name)
{
    return ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry " + name + R"((
    .param .u64 values, .param .f32 amount)
{
    .reg .u32 %block, %size, %thread;
    .reg .u64 %base, %offset;
    .reg .f32 %value, %amount;
    ld.param.u64 %base, [values];
    ld.param.f32 %amount, [amount];
    mov.u32 %block, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %thread, %block, %size, %thread;
    mul.wide.u32 %offset, %thread, 4;
    add.u64 %base, %base, %offset;
    ld.f32 %value, [%base];
    add.f32 %value, %value, %amount;
    st.f32 [%base], %value;
    ret;
})";
}

inline void launch_by_driver(const char *name, void **parameters, void **extra)
{
    CUmodule module;
    CUfunction function;
    SUCCEED(cuModuleLoadData(&module, adding_ptx(name).c_str()));
    SUCCEED(cuModuleGetFunction(&function, module, name));
    SUCCEED(cuLaunchKernel(function, COUNT / 128, 1, 1, 128, 1, 1, 0, nullptr, parameters, extra));
    SUCCEED(cuCtxSynchronize());
    SUCCEED(cuModuleUnload(module));
}

inline void driver()
{
    struct {
        float *values;
        float amount;
    } arguments = {filled(input), 5};
    size_t size_bytes = sizeof arguments.values + sizeof arguments.amount;
    void *parameters[] = {&arguments.values, &arguments.amount};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &size_bytes, CU_LAUNCH_PARAM_END};
    launch_by_driver("with_parameters", parameters, nullptr);
    launch_by_driver("with_extra", nullptr, extra);
    REQUIRE(holds(arguments.values, [](int i) { return input(i) + 10; }));
}

constexpr int ROUNDS = 50;

template <int tag> void accumulate_on_own_stream(const float *in, float *out)
{
    cudaStream_t stream;
    SUCCEED(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int round = 0; round < ROUNDS; round++) {
        accumulate<tag><<<COUNT / 256, 256, 0, stream>>>(in, out, tag);
    }
    SUCCEED(cudaGetLastError());
    SUCCEED(cudaStreamSynchronize(stream));
}

inline void threads()
{
    const float *in = filled(input);
    float *halves = filled(unwritten, 2 * COUNT);
    float *own = filled(unwritten);
    std::thread all[] = {std::thread(accumulate_on_own_stream<1>, in, halves),
                         std::thread(accumulate_on_own_stream<2>, in, halves + COUNT),
                         std::thread(accumulate_on_own_stream<3>, in, own)};
    for (std::thread &thread : all) {
        thread.join();
    }
    REQUIRE(holds(halves, accumulated(ROUNDS)));
    REQUIRE(holds(halves + COUNT, accumulated(2 * ROUNDS)));
    REQUIRE(holds(own, accumulated(3 * ROUNDS)));
}

// Three launches with blocks of 64, 128 and 256 threads, and a kernel with 8 MiB of memory.
inline void choices()
{
    const float *in = filled(input);
    float *out = filled(unwritten);
    for (int block = 64; block <= 256; block *= 2) {
        accumulate<0><<<COUNT / block, block>>>(in, out, 1);
    }
    REQUIRE(holds(out, accumulated(3)));

    const Arrays large = {filled(input, 16 * COUNT), filled(unwritten, 16 * COUNT), 16 * COUNT};
    by_value<<<large.count / 256, 256>>>(large);
    REQUIRE(holds(
        large.out, [](int i) { return 2 * input(i); }, large.count));
}
