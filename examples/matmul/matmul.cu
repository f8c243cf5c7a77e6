// c = a * b for square, row-major matrices. Each thread keeps tile_size_y by tile_size_x elements
// of c in registers, and each block stages strips of a and b in shared memory.
#ifndef block_size_x
#define block_size_x 16
#endif
#ifndef block_size_y
#define block_size_y 16
#endif
#ifndef tile_size_x
#define tile_size_x 2
#endif
#ifndef tile_size_y
#define tile_size_y 2
#endif

constexpr int threads = block_size_x * block_size_y;
constexpr int block_rows = block_size_y * tile_size_y;
constexpr int block_columns = block_size_x * tile_size_x;
constexpr int depth = 16;

// Copies the part of `matrix` that starts at (top, left), with zeros beyond the matrix's edge.
template <int rows, int columns>
__device__ void stage(float (&strip)[rows][columns], const float *matrix, int top, int left, int n)
{
    for (int i = threadIdx.y * block_size_x + threadIdx.x; i < rows * columns; i += threads) {
        const int row = top + i / columns;
        const int column = left + i % columns;
        strip[i / columns][i % columns] = row < n && column < n ? matrix[row * n + column] : 0;
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n)
{
    __shared__ float a_strip[block_rows][depth];
    __shared__ float b_strip[depth][block_columns];
    const int top = blockIdx.y * block_rows;
    const int left = blockIdx.x * block_columns;
    float sums[tile_size_y][tile_size_x] = {};

    for (int start = 0; start < n; start += depth) {
        stage(a_strip, a, top, start, n);
        stage(b_strip, b, start, left, n);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < depth; k++) {
#pragma unroll
            for (int y = 0; y < tile_size_y; y++) {
#pragma unroll
                for (int x = 0; x < tile_size_x; x++) {
                    sums[y][x] += a_strip[y * block_size_y + threadIdx.y][k] *
                                  b_strip[k][x * block_size_x + threadIdx.x];
                }
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int y = 0; y < tile_size_y; y++) {
#pragma unroll
        for (int x = 0; x < tile_size_x; x++) {
            const int row = top + y * block_size_y + threadIdx.y;
            const int column = left + x * block_size_x + threadIdx.x;
            if (row < n && column < n) {
                c[row * n + column] = sums[y][x];
            }
        }
    }
}
