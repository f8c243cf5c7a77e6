// Starts the driver and creates a context, as the tuner's worker does, and nothing else. With an
// argument, it only names the device.
#include <cstdlib>
#include <unistd.h>

int main(int argc, char **)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    cudaDeviceProp properties;
    const cudaError_t code = argc > 1 ? cudaGetDeviceProperties(&properties, 0) : cudaSetDevice(0);
    _exit(code != cudaSuccess || write(STDOUT_FILENO, "0\n", 2) != 2);
}
