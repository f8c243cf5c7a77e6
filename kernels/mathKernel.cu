// One two-way branch, three ways. Even elements shrink and odd ones grow, in all of them.
//
// The arms are long and made of different instructions. Otherwise the compiler would turn the
// branch into predicates or a select, and the divergence to be shown would be gone.
enum Variant { thread_parity, warp_parity, predicated };

constexpr int steps = 256;
constexpr float factor = 0.998046875f;
constexpr float increment = 0.25f;

template <Variant variant> __global__ void mathKernel(const float *x, float *y, size_t n)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (variant == warp_parity) {
        // Of each 64 elements, one warp takes the even ones and the next the odd ones.
        i = i / 64 * 64 + i % 32 * 2 + i / 32 % 2;
    }
    if (i >= n) {
        return;
    }
    const bool even = i % 2 == 0;
    float value = x[i];
    if (variant == predicated) {
        // Still a loop: without any branch, the profiler's branch efficiency is 0 out of 0.
#pragma unroll 64
        for (int step = 0; step < steps; step++) {
            // In C++ the compiler may see through this and make it a branch again.
            asm("{ .reg .pred even; setp.ne.u32 even, %1, 0;"
                "  @even mul.rn.f32 %0, %0, %2; @!even add.rn.f32 %0, %0, %3; }"
                : "+f"(value)
                : "r"((unsigned)even), "f"(factor), "f"(increment));
        }
    } else if (even) {
#pragma unroll
        for (int step = 0; step < steps; step++) {
            value *= factor;
        }
    } else {
#pragma unroll
        for (int step = 0; step < steps; step++) {
            value += increment;
        }
    }
    y[i] = value;
}
