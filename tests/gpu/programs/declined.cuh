// Launches that cannot be captured, and that must work all the same.
#pragma once

#include <cuda.h>

#include "support.cuh"

#define ADDING_KERNEL(name)             \
    __global__ void name(float *values) \
    {                                   \
        values[thread_index()] += 1;    \
    }

ADDING_KERNEL(in_built_graph)
ADDING_KERNEL(in_recorded_graph)
ADDING_KERNEL(on_managed)
ADDING_KERNEL(on_host_mapped)
ADDING_KERNEL(on_virtual)
ADDING_KERNEL(after_the_rest)

__global__ void from_texture(cudaTextureObject_t texture, float *out)
{
    out[thread_index()] = tex1Dfetch<float>(texture, thread_index());
}

__global__ void changes_nothing(float *values)
{
    values[thread_index()] = fabsf(values[thread_index()]);
}

inline void add_one(void (*kernel)(float *), float *values)
{
    SUCCEED(cudaMemcpy(values, tabulate(COUNT, input).data(), COUNT * sizeof(float),
                       cudaMemcpyDefault));
    kernel<<<COUNT / 256, 256>>>(values);
    REQUIRE(holds(values, [](int i) { return input(i) + 1; }));
}

inline void launch_twice(cudaGraph_t graph, const float *values)
{
    cudaGraphExec_t executable;
    SUCCEED(cudaGraphInstantiate(&executable, graph, 0));
    SUCCEED(cudaGraphLaunch(executable, nullptr));
    SUCCEED(cudaGraphLaunch(executable, nullptr));
    REQUIRE(holds(values, [](int i) { return input(i) + 2; }));
}

inline void graphs()
{
    float *values = filled(input);
    void *parameters[] = {&values};
    const cudaKernelNodeParams launch = {(void *)in_built_graph, COUNT / 256, 256, 0, parameters};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    SUCCEED(cudaGraphCreate(&graph, 0));
    SUCCEED(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    launch_twice(graph, values);

    values = filled(input);
    cudaStream_t stream;
    SUCCEED(cudaStreamCreate(&stream));
    SUCCEED(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    in_recorded_graph<<<COUNT / 256, 256, 0, stream>>>(values);
    SUCCEED(cudaStreamEndCapture(stream, &graph));
    launch_twice(graph, values);
}

inline void texture()
{
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {filled(input), cudaCreateChannelDesc<float>(), COUNT * sizeof(float)};
    const cudaTextureDesc reading = {};
    cudaTextureObject_t object;
    SUCCEED(cudaCreateTextureObject(&object, &resource, &reading, nullptr));
    float *out = filled(unwritten);
    from_texture<<<COUNT / 256, 256>>>(object, out);
    REQUIRE(holds(out, input));
    SUCCEED(cudaDestroyTextureObject(object));
}

inline float *map_virtual_memory()
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const size_t size_bytes = 2 << 20;
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    SUCCEED(cuMemCreate(&memory, size_bytes, &properties, 0));
    SUCCEED(cuMemAddressReserve(&address, size_bytes, 0, 0, 0));
    SUCCEED(cuMemMap(address, size_bytes, 0, memory, 0));
    SUCCEED(cuMemSetAccess(address, size_bytes, &access, 1));
    return (float *)address;
}

inline void declined()
{
    graphs();
    texture();
    float *values = nullptr;
    SUCCEED(cudaMallocManaged(&values, COUNT * sizeof(float)));
    add_one(on_managed, values);
    SUCCEED(cudaHostAlloc(&values, COUNT * sizeof(float), cudaHostAllocMapped));
    add_one(on_host_mapped, values);
    add_one(on_virtual, map_virtual_memory());
    values = filled(input);
    changes_nothing<<<COUNT / 256, 256>>>(values);
    REQUIRE(holds(values, input));
    add_one(after_the_rest, values);
}
