// Kernels with every kind of name. Each marks a slot of its own.
#include <cuda_fp16.h>

extern "C" __global__ void c_linkage(int *slots, int first)
{
    slots[0] = first;
}

__global__ void cpp_linkage(int *slots, int first)
{
    slots[1] = first + 1;
}

namespace outer
{
namespace inner
{
__global__ void cpp_linkage(int *slots, int first)
{
    slots[2] = first + 2;
}
} // namespace inner
} // namespace outer

static __global__ void file_local(int *slots, int first)
{
    slots[3] = first + 3;
}

namespace
{
__global__ void anonymous(int *slots, int first)
{
    slots[4] = first + 4;
}
} // namespace

template <class T, int value, bool negate> __global__ void templated(T *typed)
{
    *typed = T(negate ? -value : value);
}
