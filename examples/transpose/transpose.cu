// Transposes a matrix through a tile in shared memory, so that reads and writes both coalesce.
// A block is TILE threads wide, and of any height.
#ifndef TILE
#define TILE 32
#endif

__global__ void transpose(const float *in, float *out, int width, int height)
{
    // The extra column spreads a column of the tile over the banks.
    __shared__ float tile[TILE][TILE + 1];
    const int left = blockIdx.x * TILE;
    const int top = blockIdx.y * TILE;
    const int lane = threadIdx.x;

    for (int row = threadIdx.y; row < TILE; row += blockDim.y) {
        if (top + row < height && left + lane < width) {
            tile[row][lane] = in[(top + row) * width + left + lane];
        }
    }
    __syncthreads();
    for (int column = threadIdx.y; column < TILE; column += blockDim.y) {
        if (left + column < width && top + lane < height) {
            out[(left + column) * height + top + lane] = tile[lane][column];
        }
    }
}
