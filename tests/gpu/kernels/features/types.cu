// Kernels that hand back what they were given, in every type.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T> __global__ void reverse(const T *x, T *y, double *wide, int n, int shift)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = x[(n - 1 - i + shift) % n];
        wide[i] = double(x[i]);
    }
}

__global__ void integers(long long *seen, bool a, signed char b, unsigned char c, short d,
                         unsigned short e, int f, unsigned g, long long h, unsigned long long j)
{
    const long long values[] = {a, b, c, d, e, f, g, h, (long long)j};
    seen[threadIdx.x] = values[threadIdx.x];
}

__global__ void reals(double *seen, half a, __nv_bfloat16 b, float c, double d)
{
    const double values[] = {float(a), float(b), c, d};
    seen[threadIdx.x] = values[threadIdx.x];
}

__global__ void vectors(double *seen, uchar3 a, float4 b, half2 c, int2 d, double2 e)
{
    const double values[] = {double(a.x), double(a.y), double(a.z), b.x,         b.y, b.z, b.w,
                             float(c.x),  float(c.y),  double(d.x), double(d.y), e.x, e.y};
    seen[threadIdx.x] = values[threadIdx.x];
}

__global__ void rotate(const float4 *x, float4 *y)
{
    const float4 value = x[threadIdx.x];
    y[threadIdx.x] = make_float4(value.y, value.z, value.w, value.x);
}
