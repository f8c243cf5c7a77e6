// Kernels that are right only if they are launched in a particular way.
#include <cooperative_groups.h>

__global__ void number_cells(int *cells, int nx, int ny, int nz)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < nx && y < ny && z < nz) {
        cells[(z * ny + y) * nx + x] = (z * ny + y) * nx + x;
    }
}

__global__ void reverse_in_shared(const int *x, int *y, int n)
{
    extern __shared__ int held[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        held[i] = x[i];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        y[i] = held[n - 1 - i];
    }
}

__global__ void count_everyone(int *arrivals, int *seen)
{
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    if (grid.is_valid()) {
        atomicAdd(arrivals, 1);
        grid.sync();
        seen[grid.thread_rank()] = atomicAdd(arrivals, 0);
    }
}

#if __CUDA_ARCH__ >= 900 || !defined(__CUDA_ARCH__)
__global__ void ask_neighbour(int *neighbours)
{
    __shared__ int own;
    const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    own = blockIdx.x;
    cluster.sync();
    const int next = (cluster.block_rank() + 1) % cluster.num_blocks();
    neighbours[blockIdx.x] = *cluster.map_shared_rank(&own, next);
    cluster.sync();
}
#endif
