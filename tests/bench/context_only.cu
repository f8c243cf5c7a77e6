// Starts the driver and creates a context, as the tuner's worker does, and nothing else.
#include <cstdlib>
#include <unistd.h>

int main()
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1);
    _exit(cudaSetDevice(0) != cudaSuccess || write(STDOUT_FILENO, "0\n", 2) != 2);
}
