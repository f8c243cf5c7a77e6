// A whole program, with host headers and a launch of its own: y = a * x + y.
#include <cstdlib>
#include <iostream>
#include <vector>

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = a * x[i] + y[i];
    }
}

static void check(cudaError_t code)
{
    if (code != cudaSuccess) {
        std::cerr << cudaGetErrorString(code) << '\n';
        std::exit(EXIT_FAILURE);
    }
}

static float *to_device(const std::vector<float> &values)
{
    float *copy = nullptr;
    check(cudaMalloc(&copy, values.size() * sizeof(float)));
    check(cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    return copy;
}

int main()
{
    const int n = 1 << 24;
    float *x = to_device(std::vector<float>(n, 1));
    float *y = to_device(std::vector<float>(n, 3));

    saxpy<<<(n + 1023) / 1024, 1024>>>(n, 2, x, y);
    check(cudaGetLastError());

    float last = 0;
    check(cudaMemcpy(&last, y + n - 1, sizeof last, cudaMemcpyDeviceToHost));
    std::cout << "2 * 1 + 3 = " << last << '\n';
    check(cudaFree(x));
    check(cudaFree(y));
}
