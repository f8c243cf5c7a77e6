// Launches every built-in kernel at awkward sizes, on allocations of exactly the size needed. Under
// the tuner, guard bands would hide small overruns from compute-sanitizer.
//
// With an argument it also overruns a buffer on purpose, to show that the sanitizer is watching.
#include <cstdio>
#include <initializer_list>

#include "gpuReduce.cu"
#include "mathKernel.cu"
#include "reduce.cu"
#include "sumMatrix.cu"
#include "sumMatrixVec.cu"

template <class T> static T *zeros(size_t count)
{
    T *values = nullptr;
    cudaMalloc(&values, count * sizeof(T));
    cudaMemset(values, 0, count * sizeof(T));
    return values;
}

static unsigned ceil_div(size_t a, size_t b)
{
    return (unsigned)((a + b - 1) / b);
}

template <int width, int items> static void add(size_t n, unsigned threads)
{
    for (unsigned blocks : {1u, ceil_div(n, threads * items * width)}) {
        sumMatrixVec<width, items>
            <<<blocks, threads>>>(zeros<float>(n), zeros<float>(n), zeros<float>(n), n);
    }
}

template <class T, Algorithm algorithm, int items> static void sum(size_t n, unsigned threads)
{
    const unsigned blocks = algorithm >= vector_atomic ? 3 : ceil_div(n, items * threads);
    Sum<T> *partials = zeros<Sum<T>>(blocks), *total = zeros<Sum<T>>(1);
    unsigned *arrived = zeros<unsigned>(1);
    reduce<T, algorithm, items><<<blocks, threads, algorithm == shared ? 8 * threads : 0>>>(
        zeros<T>(n), partials, arrived, total, n);
    finish<T><<<2, 512>>>(partials, zeros<Sum<T>>(2), arrived, total, blocks);
}

template <class T, Algorithm... algorithms> static void sums(size_t n, unsigned threads)
{
    (sum<T, algorithms, (algorithms <= interleaved ? 1 : 4)>(n, threads), ...);
}

template <class T> static void all_sums(size_t n, unsigned threads)
{
    sums<T, modulo, mask, indexed, interleaved, unrolled, shared, shuffle, vector_atomic, vector>(
        n, threads);
}

int main(int argc, char **)
{
    for (size_t n : {1, 33, 4099}) {
        for (dim3 block : {dim3(32, 32), dim3(64, 3), dim3(4, 128)}) {
            sumMatrix<<<dim3(ceil_div(n, block.x), ceil_div(37, block.y)), block>>>(
                zeros<float>(n * 37), zeros<float>(n * 37), zeros<float>(n * 37), n, 37);
        }
        for (unsigned threads : {128, 1024}) {
            const unsigned blocks = ceil_div(n, threads);
            for (auto kernel : {gpuReduce, gpuReduceFast, gpuReduceOpt}) {
                kernel<<<blocks, threads>>>(zeros<int>(n), zeros<int>(blocks), n);
            }
            for (auto kernel :
                 {mathKernel<thread_parity>, mathKernel<warp_parity>, mathKernel<predicated>}) {
                kernel<<<blocks, threads>>>(zeros<float>(n), zeros<float>(n), n);
            }
            add<1, 2>(n, threads);
            add<2, 4>(n, threads);
            add<4, 1>(n, threads);
            all_sums<int>(n, threads);
            all_sums<float>(n, threads);
        }
    }
    if (argc > 1) {
        gpuReduce<<<1, 64>>>(zeros<int>(33), zeros<int>(1), 34);
    }
    const cudaError_t launched = cudaGetLastError();
    const cudaError_t code = launched == cudaSuccess ? cudaDeviceSynchronize() : launched;
    std::puts(cudaGetErrorString(code));
    return code != cudaSuccess;
}
